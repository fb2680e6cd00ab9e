// A list of devices or a lookup table is mostly words, where `guess` looks for numbers and times.
import { csvRows } from '../formats/csv/sample.ts'
import type { Guess } from '../guess/index.ts'
import { SC, XSD } from '../model/rdf/namespaces.ts'

/** Whether a guess has taken some row for a title, a caption or a total, or the header for a record. */
export const leavesRowsOut = ({ turtle }: Guess) => /sc:(skip\w+|header) /.test(turtle)

/** Every column as text, if the file is a header and rows of its width. */
export function plainTable(bytes: Buffer, protocol: string): Guess | undefined {
  const [names] = [',', ';', '\t']
    .map((delimiter) => csvRows(bytes, { delimiter }).filter(({ text }) => text.trim()))
    .filter((rows) => rows.length > 1 && rows.every(({ cells }) => cells.length === rows[0].cells.length))
    .map(([header]) => header.cells.map((cell) => cell.trim()).filter(Boolean))
    .sort((a, b) => b.length - a.length)
  if (!names) return undefined
  const columns = names.map(
    (name) => `[ sc:runtimeName ${JSON.stringify(name)} ; sc:runtimeType xsd:string ]`,
  )
  return {
    turtle: `@prefix sc: <${SC}> .
@prefix xsd: <${XSD}> .
<urn:example:table> a sc:DataSet ; sc:protocol ${protocol} ; sc:format [ a sc:Csv ] ;
  sc:schema ( ${columns.join(' ')} ) .
`,
    doubts: [],
  }
}
