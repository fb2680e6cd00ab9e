import type { ComponentChildren } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import type { Form } from '../api.ts'
import { TextInput } from '../forms/inputs.tsx'
import { NodeForm } from '../forms/node-form.tsx'
import { pathOf, type Row } from '../model/properties.ts'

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

const Headings = ({ captions }: { captions: string[] }) => (
  <div class="cells headings" aria-hidden="true">
    {captions.map((caption) => (
      <span key={caption}>{caption}</span>
    ))}
  </div>
)

const MOST_ROWS = 50

interface TableProps {
  /** Its CSS class, which lays out the columns. */
  layout: string
  captions: string[]
  rows: Row[]
  children(row: Row): ComponentChildren
}

/** Hundreds of rows would slow down each keystroke, so a long table shows a part, and is searched. */
export function PropertyTable({ layout, captions, rows, children }: TableProps) {
  const [sought, setSought] = useState('')
  // Not at each change: a row that is being renamed, or has just been added, stays in view.
  const hidden = useMemo(() => {
    const found = rows.filter((row) => pathOf(row).toLowerCase().includes(sought.toLowerCase()))
    const shown = new Set(found.slice(0, MOST_ROWS))
    return new Set(rows.filter((row) => !shown.has(row)).map(({ node }) => node))
  }, [sought, rows[0]?.node, Math.floor(rows.length / (2 * MOST_ROWS))])
  const shown = rows.filter(({ node }) => !hidden.has(node))
  return (
    <div class={`properties ${layout}`}>
      {(shown.length < rows.length || sought) && (
        <div class="field narrow">
          <TextInput
            value={sought}
            aria-label="Find a property"
            placeholder="Find a property"
            onText={setSought}
          />
          <p class="help">
            {shown.length} of {rows.length} are shown.
          </p>
        </div>
      )}
      <Headings captions={captions} />
      <ul>{shown.map(children)}</ul>
    </div>
  )
}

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
