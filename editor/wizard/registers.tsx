import { useEditing } from '../forms/context.ts'
import { Select, TextInput } from '../forms/inputs.tsx'
import { ruleOf } from '../forms/node-form.tsx'
import { TermInput } from '../forms/term-input.tsx'
import { type Row, rowsOf } from '../model/properties.ts'
import { addRaw, dropRaw, renamerOf } from '../model/raw-properties.ts'
import { has, literal, type Node, SC, setValues, stated, valuesOf } from '../model/tree.ts'
import { Cell, Headings, PropertyRow } from './property-row.tsx'

const TABLES = [
  ['holdingRegister', 'Holding'],
  ['inputRegister', 'Input'],
  ['coil', 'Coil'],
  ['discreteInput', 'Discrete'],
] as const

const tableOf = (node: Node) => TABLES.find(([term]) => has(node, term))?.[0]
const holdsBits = (table: string) => table === 'coil' || table === 'discreteInput'

function Register({ row, raw }: { row: Row; raw: Node }) {
  const { forms, nodes, edit } = useEditing()
  const form = forms[`${SC}RawProperty`]
  const { node, name } = row
  const table = tableOf(node) as string
  const input = (term: string, caption: string) => (
    <Cell caption={caption}>
      {!holdsBits(table) && (
        <TermInput node={node} rule={ruleOf(form, term)} aria-label={`${caption} of ${name}`} />
      )}
    </Cell>
  )
  const onTable = (other: string) =>
    edit(() => {
      const address = valuesOf(node, SC + table)
      for (const term of [table, ...(holdsBits(other) ? ['binaryType', 'byteOrder', 'unit', 'scale'] : [])])
        setValues(node, SC + term, [])
      setValues(node, SC + other, address)
    })
  const onName = (typed: string) =>
    typed &&
    !rowsOf(raw, nodes).some((each) => each.name === typed) &&
    edit(() => renamerOf(row, raw, nodes)(typed))
  return (
    <PropertyRow
      row={row}
      form={form}
      shown={['runtimeName', 'binaryType', 'unit', ...TABLES.map(([term]) => term)]}
      featured={['byteOrder', 'scale', 'offset', 'bit']}
      onDrop={() => edit(() => dropRaw(row, raw, nodes))}
    >
      <Cell caption="Name">
        <TextInput value={name} aria-label={`Name of register ${name}`} isLazy onText={onName} />
      </Cell>
      <Cell caption="Table">
        <Select value={table} options={[...TABLES]} aria-label={`Table of ${name}`} onChoice={onTable} />
      </Cell>
      <Cell caption="Address">
        <TextInput
          value={stated(node, table) ?? ''}
          aria-label={`Address of ${name}`}
          onText={(typed) => edit(() => setValues(node, SC + table, [literal(typed)]))}
        />
      </Cell>
      {input('binaryType', 'Type')}
      {input('unit', 'Unit')}
    </PropertyRow>
  )
}

/** What to read from a Modbus device. */
export function Registers({ raw }: { raw: Node }) {
  const { nodes, edit } = useEditing()
  const rows = rowsOf(raw, nodes).filter(({ node }) => tableOf(node))
  function addNext() {
    const last = rows.at(-1)?.node
    const table = (last && tableOf(last)) ?? 'holdingRegister'
    const bits = Number(/\d+/.exec((last && stated(last, 'binaryType')) ?? '') ?? 16)
    const address = last ? Number(stated(last, table)) + Math.ceil(bits / 16) || 0 : 0
    edit(() => addRaw(raw, nodes, [[SC + table, literal(`${address}`)]]))
  }
  return (
    <>
      <h2>Which registers are read?</h2>
      <p class="quiet">
        Addresses count from 0, so a manual's 40001 is the holding register 0. The preview reads the device at
        each change: compare its values with the device's own display.
      </p>
      <div class="properties registers">
        <Headings captions={['Name', 'Table', 'Address', 'Type', 'Unit']} />
        <ul>
          {rows.map((row) => (
            <Register key={row.node} row={row} raw={raw} />
          ))}
        </ul>
      </div>
      <p class="unused">
        <button type="button" onClick={addNext}>
          + A register
        </button>
      </p>
    </>
  )
}
