import { useState } from 'preact/hooks'
import { type Doubt, post } from '../api.ts'
import { useEditing } from '../forms/context.ts'
import { FileButton } from '../forms/file-button.tsx'
import { Select, TextInput } from '../forms/inputs.tsx'
import { ruleOf } from '../forms/node-form.tsx'
import { TermInput } from '../forms/term-input.tsx'
import { uploadFile } from '../forms/uploads.ts'
import { type Row, rowsOf } from '../model/properties.ts'
import { addRaw, discover, dropRaw, renameRaw } from '../model/raw-properties.ts'
import { has, literal, type Node, SC, setValues, stated, valuesOf } from '../model/tree.ts'
import { useLoaded } from '../ui/hooks.ts'
import { Notice } from '../ui/parts.tsx'
import { sentenceOf } from '../ui/wording.ts'
import { Cell, PropertyRow, PropertyTable } from './property-row.tsx'

const TABLES = [
  ['holdingRegister', 'Holding'],
  ['inputRegister', 'Input'],
  ['coil', 'Coil'],
  ['discreteInput', 'Discrete'],
] as const

const tableOf = (node: Node) => TABLES.find(([term]) => has(node, term))?.[0]
const holdsBits = (table: string) => table === 'coil' || table === 'discreteInput'

function calibrated(reading: string, node: Node): string {
  if (!has(node, 'scale') && !has(node, 'offset')) return reading
  const value = Number(reading) * Number(stated(node, 'scale') ?? 1) + Number(stated(node, 'offset') ?? 0)
  return `${Number(value.toPrecision(12))}`
}

function Register({ row, raw, reading }: { row: Row; raw: Node; reading?: string | null }) {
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
  const onName = (typed: string) => edit(() => renameRaw(row, typed, raw, nodes, true))
  return (
    <PropertyRow
      row={row}
      form={form}
      shown={['runtimeName', 'binaryType', 'unit', ...TABLES.map(([term]) => term)]}
      featured={['byteOrder', 'scale', 'offset', 'bit']}
      onDrop={() => edit(() => dropRaw([row], raw, nodes))}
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
      <Cell caption="Reads">
        <output aria-label={`Reading of ${name}`} aria-live="off">
          {reading === undefined ? '…' : reading === null ? 'no value' : calibrated(reading, node)}
        </output>
      </Cell>
    </PropertyRow>
  )
}

/** The draft, and the sensor in it whose device is asked. */
export type Live = { file: string; sensor: string; text: string }

/** Each value as the device has it now. None is shown under another address or type than it was read with. */
function useReadings({ file, sensor, text }: Live): Record<string, string | null> {
  const path = `preview-values?${new URLSearchParams({ file, sensor })}`
  const { value, error, isLoading } = useLoaded(
    (signal) => post<{ values?: Record<string, string | null> }>(path, text, signal),
    [path, text],
    { delay: 300, every: 2000 },
  )
  return (!error && !isLoading && value?.values) || {}
}

/** What to read from a Modbus device. */
export function Registers({ raw, live }: { raw: Node; live: Live }) {
  const { nodes, edit } = useEditing()
  const rows = rowsOf(raw, nodes).filter(({ node }) => tableOf(node))
  const readings = useReadings(live)
  const [doubts, setDoubts] = useState<Doubt[]>([])
  async function importList(file: File) {
    const found = await discover(raw, nodes, { registers: await uploadFile(file) })
    if (rows.length > 1 && !confirm(`Put the list in the place of these ${rows.length} registers?`)) return
    edit(() => {
      dropRaw(rows, raw, nodes)
      addRaw(found.rows.map(({ node }) => node).filter(tableOf), raw, nodes)
    })
    setDoubts(found.doubts)
  }
  function addNext() {
    const last = rows.at(-1)?.node
    const table = (last && tableOf(last)) ?? 'holdingRegister'
    const bits = Number(/\d+/.exec((last && stated(last, 'binaryType')) ?? '') ?? 16)
    const address = last ? Number(stated(last, table)) + Math.ceil(bits / 16) || 0 : 0
    edit(() => addRaw([{ statements: [[SC + table, literal(`${address}`)]] }], raw, nodes))
  }
  return (
    <>
      <h2>Which registers are read?</h2>
      <p class="quiet">
        Addresses count from 0, so a manual's 40001 is the holding register 0. A wrong address or type still
        gives a number, so compare what each reads with the device's own display.
      </p>
      {doubts.length > 0 && (
        <Notice tone="warning">{doubts.map(({ message }) => sentenceOf(message)).join('\n')}</Notice>
      )}
      <PropertyTable
        layout="registers"
        captions={['Name', 'Table', 'Address', 'Type', 'Unit', 'Reads']}
        rows={rows}
      >
        {(row) => <Register key={row.node} row={row} raw={raw} reading={readings[row.name]} />}
      </PropertyTable>
      <div class="unused">
        <button type="button" onClick={addNext}>
          + A register
        </button>
        <FileButton caption="Import a register list…" label="Register list" onFile={importList} />
      </div>
    </>
  )
}
