// A plain table of readings, and a model that publishes it as it is.
import path from 'node:path'
import { seededRandom, writeLines } from './measure.mjs'

const NUMBERS = ['temperature', 'pressure', 'flow']

export const TABLE_MODEL = `@prefix sc: <urn:streamconnect:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix : <urn:bench#> .
  :time sc:runtimeName "time" ; sc:runtimeType xsd:dateTime ; sc:functionality sc:Timestamp .
  :id sc:runtimeName "id" ; sc:runtimeType xsd:string ; sc:functionality sc:Key .
  ${NUMBERS.map((name) => `:${name} sc:runtimeName "${name}" ; sc:runtimeType xsd:double .`).join('\n')}
  :raw a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "in.csv" ] ; sc:format [ a sc:Csv ] ;
    sc:schema ( :time :id :${NUMBERS.join(' :')} ) .
  :ours sc:source :raw ; sc:schema ( :time :id :${NUMBERS.join(' :')} ) .`

export function writeTable(cwd, rows) {
  const random = seededRandom()
  const lineAt = (i) =>
    [
      new Date(1767225600000 + 10 * i).toISOString(),
      `w${i % 100}`,
      ...NUMBERS.map(() => (500 * random()).toFixed(2)),
    ].join()
  writeLines(path.join(cwd, 'in.csv'), `time,id,${NUMBERS}`, rows, lineAt)
}
