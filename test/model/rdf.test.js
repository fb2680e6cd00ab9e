import { once } from 'node:events'
import http from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { decodeFile } from '../../src/core/encoding.ts'
import { check, load } from '../../src/index.ts'
import { folderWith } from '../support/folder.js'
import { model, property, RAW_KEY, RAW_TIME } from '../support/models.js'
import { finish, runModel, start } from '../support/run.js'

const iri = (id) => ({ '@id': id })
const CONTEXT = { sc: 'urn:streamconnect:', unit: 'http://qudt.org/vocab/unit/' }
const schemaIn = (unit) => ({ '@list': [{ 'sc:runtimeName': 'v', 'sc:unit': iri(unit) }] })
const jsonLd = (sensor = {}, context = CONTEXT) =>
  JSON.stringify({
    '@context': context,
    '@graph': [
      {
        '@id': 'urn:test:raw',
        '@type': 'sc:DataSet',
        'sc:protocol': { '@type': 'sc:File', 'sc:path': 'in' },
        'sc:format': { '@type': 'sc:Csv' },
        'sc:schema': schemaIn('unit:DEG_F'),
      },
      {
        '@id': 'urn:test:s',
        'sc:source': iri('urn:test:raw'),
        'sc:schema': schemaIn('unit:DEG_C'),
        ...sensor,
      },
    ],
  })

const xmlSchemaIn = (unit) => `<sc:schema rdf:parseType="Collection"><rdf:Description>
  <sc:runtimeName>v</sc:runtimeName><sc:unit rdf:resource="&unit;${unit}"/></rdf:Description></sc:schema>`
const rdfXml = (entity = '"http://qudt.org/vocab/unit/"') => `<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [ <!ENTITY unit ${entity}> ]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:sc="urn:streamconnect:">
  <sc:DataSet rdf:about="urn:test:raw">
    <sc:protocol><sc:File><sc:path>in</sc:path></sc:File></sc:protocol>
    <sc:format><sc:Csv/></sc:format>${xmlSchemaIn('DEG_F')}
  </sc:DataSet>
  <sc:VirtualSensor rdf:about="urn:test:s"><sc:source rdf:resource="urn:test:raw"/>${xmlSchemaIn('DEG_C')}</sc:VirtualSensor>
</rdf:RDF>`

const messagesOf = async (file, text) => (await check({ file, text })).map(({ message }) => message)

test.each([
  ['m.jsonld', jsonLd()],
  ['m.rdf', rdfXml()],
])('%s runs', async (file, text) => {
  const { events } = await finish(start(await load(folderWith({ [file]: text, in: 'v\n212\n' }).at(file))))
  expect(events).toMatchObject([{ v: 100 }])
})

test('a JSON-LD key that no context defines is a finding', async () => {
  expect(await messagesOf('m.jsonld', jsonLd({ reduce: {} }))).toEqual([expect.stringContaining('"reduce"')])
})

test('neither a remote context nor an external entity is fetched', async () => {
  let requests = 0
  const server = http.createServer((_, response) => response.end(`${requests++}`)).listen(0, '127.0.0.1')
  onTestFinished(() => server.close())
  await once(server, 'listening')
  const url = `http://127.0.0.1:${server.address().port}/`
  for (const context of [
    url,
    [CONTEXT, url],
    { '@import': url },
    { x: { '@id': 'urn:x', '@context': url } },
  ]) {
    expect(await messagesOf('m.jsonld', jsonLd({}, context))).toEqual([
      expect.stringContaining('never fetched'),
    ])
  }
  expect(await messagesOf('m.rdf', rdfXml(`SYSTEM "${url}"`))).toEqual([expect.stringContaining('&unit;')])
  expect(requests).toBe(0)
})

const valuesOf = async (turtle, values) =>
  (await runModel(turtle, `t,id,v\n${values.map((v) => `1,a,${v}\n`).join('')}`)).events.map(({ v }) => v)

test("a user's own subclasses and subproperties work", async () => {
  const own =
    ':Export rdfs:subClassOf sc:Csv . :limit rdfs:subPropertyOf :most . :most rdfs:subPropertyOf sc:maxValue .'
  expect(await valuesOf(own + model({ format: 'a :Export', v: ':limit 5' }), [5, 6])).toEqual([5])
})

test('an SSN measurement range filters in its own unit, and an operating range does not', async () => {
  const range = (kind, min, max) =>
    `[ a ssn-system:${kind}, schema:PropertyValue ; schema:minValue ${min} ; schema:maxValue ${max} ; schema:unitCode unit:DEG_C ]`
  const v = `qudt:hasUnit unit:K ; ssn-system:hasOperatingRange ${range('OperatingRange', 0, 1)} ;
    ssn-system:hasSystemCapability [ ssn-system:inCondition ${range('Condition', 0, 1)} ;
      ssn-system:hasSystemProperty ${range('MeasurementRange', -40, 80)} ]`
  const raw = RAW_TIME + RAW_KEY + property('v', 'sc:unit unit:DEG_F')
  expect(await valuesOf(model({ raw, v }), [-41, -40, 176, 177])).toEqual([233.15, 353.15])
})

test('a model in Windows-1252 keeps the signs that Latin-1 lacks', () => {
  expect(decodeFile(Buffer.from('"\x80 \x89 \x96 \xb0C"', 'latin1'))).toBe('"€ ‰ – °C"')
})
