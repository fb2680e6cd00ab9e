// Each format at one size and at ten times that: time must be in proportion, and memory the same.
import assert from 'node:assert'
import fs from 'node:fs'
import path from 'node:path'
import { workbook } from '../../test/formats/support/workbook.js'
import { CLI, measure, writeLines } from '../measure.mjs'

const START = Date.UTC(2026, 0, 1)
const timeAt = (row) => START + row * 1000
const valueAt = (row) => ((row * 7919) % 10_000) / 100
const jsonAt = (row) => `{"t":${timeAt(row)},"n":"probe-${row % 50}","v":${valueAt(row)}}`
const localAt = (row) =>
  new Date(timeAt(row)).toISOString().replace(/(.{4})-(..)-(..)T(.{8}).*/, '$3.$2.$1 $4')

const lines =
  (head, lineAt, tail = '') =>
  (file, rows) => {
    writeLines(file, head, rows, lineAt)
    fs.appendFileSync(file, tail)
  }
const listed = (itemAt) => (row) => `${row ? ',' : ''}${itemAt(row)}`

const schemaWith = (time = 'sc:runtimeType xsd:dateTime ; sc:unit unit:MilliSEC') =>
  `[ sc:runtimeName "t" ; ${time} ] [ sc:runtimeName "n" ; sc:runtimeType xsd:string ]
   [ sc:runtimeName "v" ; sc:runtimeType xsd:double ]`

const FORMATS = {
  CSV: {
    format: 'a sc:Csv',
    write: lines('t,n,v', (row) => `${timeAt(row)},probe-${row % 50},${valueAt(row)}`),
  },
  'CSV, local': {
    format: 'a sc:Csv',
    schema: schemaWith('sc:timeFormat "dd.MM.yyyy HH:mm:ss" ; sc:timeZone "Europe/Berlin"'),
    write: lines(
      't;n;v',
      (row) => `${localAt(row)};probe-${row % 50};${`${valueAt(row)}`.replace('.', ',')}`,
    ),
  },
  Text: {
    format: 'a sc:Text',
    rows: 300_000,
    schema: '[ sc:runtimeName "value" ; sc:runtimeType xsd:double ]',
    published: '[ sc:runtimeName "value" ]',
    write: lines('', valueAt),
  },
  'JSON Lines': { format: 'a sc:Json', write: lines('', jsonAt) },
  'JSON document': {
    format: 'a sc:Json ; sc:records "rows"',
    write: lines('{"rows":[', listed(jsonAt), ']}'),
  },
  SenML: {
    format: 'a sc:SenML',
    schema: schemaWith('sc:runtimeType xsd:dateTime ; sc:unit unit:SEC'),
    write: lines(
      '[',
      listed((row) => `{"t":${timeAt(row) / 1000},"n":"probe","v":${valueAt(row)}}`),
      ']',
    ),
  },
  XML: {
    format: 'a sc:Xml ; sc:records ( "log" "r" )',
    write: lines(
      '<log>',
      (row) => `<r><t>${timeAt(row)}</t><n>probe</n><v>${valueAt(row)}</v></r>`,
      '</log>',
    ),
  },
  xlsx: {
    format: 'a sc:Xlsx',
    rows: 30_000,
    write(file, rows) {
      const cells = Array.from({ length: rows }, (_, row) => [timeAt(row), `probe-${row % 50}`, valueAt(row)])
      fs.writeFileSync(file, workbook({ Data: [['t', 'n', 'v'], ...cells] }))
    },
  },
}

const PUBLISHED =
  '[ sc:runtimeName "t" ; sc:functionality sc:Timestamp ] [ sc:runtimeName "n" ] [ sc:runtimeName "v" ]'

const modelOf = ({ format, schema = schemaWith(), published = PUBLISHED }) => `
@prefix sc: <urn:streamconnect:> . @prefix unit: <http://qudt.org/vocab/unit/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix : <urn:bench:> .
:raw a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "in" ] ; sc:format [ ${format} ] ; sc:schema ( ${schema} ) .
:s a sc:VirtualSensor ; sc:source :raw ; sc:schema ( ${published} ) ; sc:sink [ a sc:Discard ] .`

export default async function formats(cwd) {
  const faults = []
  for (const [name, { rows = 100_000, write, ...terms }] of Object.entries(FORMATS)) {
    fs.writeFileSync(path.join(cwd, 'model.ttl'), modelOf(terms))
    const runs = []
    for (const count of [rows, 10 * rows]) {
      write(path.join(cwd, 'in'), count)
      runs.push(await measure([CLI, 'run', 'model.ttl', '--report', 'report.json'], { cwd }))
      const { sensors } = JSON.parse(fs.readFileSync(path.join(cwd, 'report.json')))
      assert.equal(sensors.s.published, count, `${name} did not publish every record`)
    }
    const [small, large] = runs
    const figures = runs.map(({ cpu, memory }) => `${cpu.toFixed(2)} s of CPU, ${memory.toFixed(0)} MiB`)
    console.log(`  ${name.padEnd(14)} ${rows} records: ${figures[0]}; ten times as many: ${figures[1]}`)
    if (large.cpu > 11 * small.cpu) faults.push(`${name} takes more than its share of time`)
    if (large.memory > 1.35 * small.memory) faults.push(`the memory for ${name} grows with the input`)
  }
  assert(faults.length === 0, faults.join('; '))
}
