import { useState } from 'preact/hooks'
import { useEditing } from '../forms/context.ts'
import { TextInput } from '../forms/inputs.tsx'
import { type Row, rowsOf } from '../model/properties.ts'
import { addRaw, dropRaw, restoreRaw } from '../model/raw-properties.ts'
import { has, type Node, SC, stated, text } from '../model/tree.ts'

/** Every tag that a raw model has had, so that one which is unticked can be ticked again. */
const offered = new WeakMap<Node, Map<Node, Row>>()

/** The variables that were found on an OPC UA server. Only those that are ticked are read. */
export function Tags({ raw }: { raw: Node }) {
  const { nodes, edit } = useEditing()
  const [filter, setFilter] = useState('')
  const ticked = rowsOf(raw, nodes).filter(({ node }) => has(node, 'nodeId'))
  const all = offered.get(raw) ?? new Map<Node, Row>()
  offered.set(raw, all)
  for (const row of ticked) all.set(row.node, row)
  const present = new Set(ticked.map(({ node }) => node))
  const shown = [...all.values()].filter(({ name, node }) =>
    `${name} ${stated(node, 'nodeId')}`.toLowerCase().includes(filter.toLowerCase()),
  )
  const tick = (rows: Row[], isOn: boolean) =>
    edit(() => {
      for (const row of rows.filter(({ node }) => present.has(node) !== isOn))
        (isOn ? restoreRaw : dropRaw)(row, raw, nodes)
    })
  return (
    <section class="field" aria-label="Tags">
      <h2>Which tags are read?</h2>
      <TextInput value={filter} aria-label="Filter the tags" placeholder="Filter" onText={setFilter} />
      <div class="tags">
        {shown.map((row) => (
          <label key={row.node}>
            <input
              type="checkbox"
              checked={present.has(row.node)}
              onChange={() => tick([row], !present.has(row.node))}
            />
            {row.name} <span class="quiet">{stated(row.node, 'nodeId')}</span>
          </label>
        ))}
      </div>
      <p class="unused">
        <span class="quiet">
          {ticked.length} of {all.size} ticked
        </span>
        <button type="button" onClick={() => tick(shown, true)}>
          Tick those shown
        </button>
        <button type="button" onClick={() => tick(shown, false)}>
          Untick those shown
        </button>
        <button
          type="button"
          onClick={() => edit(() => addRaw(raw, nodes, [[`${SC}nodeId`, text('ns=2;s=')]]))}
        >
          + A tag by its node id
        </button>
      </p>
    </section>
  )
}
