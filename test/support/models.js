export const PREFIXES = `@prefix sc: <urn:streamconnect:> . @prefix unit: <http://qudt.org/vocab/unit/> . \
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . \
@prefix schema: <http://schema.org/> . @prefix qudt: <http://qudt.org/schema/qudt/> . \
@prefix ssn-system: <http://www.w3.org/ns/ssn/systems/> . @prefix : <urn:test:> .\n`

export const property = (name, terms) =>
  `[ sc:runtimeName ${JSON.stringify(name)} ${terms ? `; ${terms} ` : ''}] `

export const RAW_TIME = property('t', 'sc:runtimeType xsd:dateTime ; sc:unit unit:MilliSEC')
export const RAW_KEY = property('id', 'sc:runtimeType xsd:string')
export const RAW_VALUE = property('v', 'sc:runtimeType xsd:double')
export const TIME = property('timestamp', 'sc:from "t" ; sc:functionality sc:Timestamp')
export const KEY = property('id', 'sc:functionality sc:Key')
export const HIDDEN_KEY = property('id', 'sc:functionality sc:Key ; sc:hidden true')

/** The raw model `:raw` and the sensor `:s`. By default a CSV data set of t, id and v in the file `in`. */
export function model({
  kind = 'DataSet',
  protocol = 'a sc:File ; sc:path "in"',
  format = 'a sc:Csv',
  raw = RAW_TIME + RAW_KEY + RAW_VALUE,
  v = '',
  schema = TIME + KEY + property('v', v),
  sensor = '',
} = {}) {
  return `:raw a sc:${kind} ; sc:protocol [ ${protocol} ] ; sc:format [ ${format} ] ; sc:schema ( ${raw} ) .
:s a sc:VirtualSensor ; sc:source :raw ; ${sensor && `${sensor} ;`} sc:schema ( ${schema} ) .\n`
}
