import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import type { Form } from '../api.ts'
import { NodeForm } from '../forms/node-form.tsx'
import type { Row } from '../model/properties.ts'

interface Props {
  row: Row
  form: Form
  /** The terms that have a cell in the row. */
  shown: string[]
  featured: string[]
  children: ComponentChildren
  /** Under the cells: always, and only among the further options. */
  below?: ComponentChildren
  further?: ComponentChildren
  onDrop?(): void
}

/** A cell's caption is the table's heading, until the screen is too narrow for a table. */
export const Cell = ({ caption, children }: { caption: string; children: ComponentChildren }) => (
  <div class="cell" data-caption={caption}>
    {children}
  </div>
)

export const Headings = ({ captions }: { captions: string[] }) => (
  <div class="cells headings" aria-hidden="true">
    {captions.map((caption) => (
      <span key={caption}>{caption}</span>
    ))}
  </div>
)

export function PropertyRow({ row, form, shown, featured, children, below, further, onDrop }: Props) {
  const [isOpen, setOpen] = useState(false)
  return (
    <li class={isOpen ? 'open' : ''}>
      <div class="cells">
        {children}
        <div class="row-actions">
          <button
            type="button"
            class="icon"
            aria-label={`More about ${row.name}`}
            title="More"
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          >
            ⋯
          </button>
          {onDrop && (
            <button type="button" class="icon" aria-label={`Drop ${row.name}`} title="Drop" onClick={onDrop}>
              ✕
            </button>
          )}
        </div>
      </div>
      {below}
      {isOpen && further}
      {isOpen && <NodeForm node={row.node} form={form} except={shown} featured={featured} />}
    </li>
  )
}
