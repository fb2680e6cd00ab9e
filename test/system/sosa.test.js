import { expect, test } from 'vitest'
import { project } from '../state/support.js'
import { HIDDEN_KEY, KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { python } from './support/python.js'

const PREFIXES = `PREFIX sosa: <http://www.w3.org/ns/sosa/> PREFIX qudt: <http://qudt.org/schema/qudt/>
  PREFIX time: <http://www.w3.org/2006/time#>`
const SINK = 'sc:sink [ a sc:File ; sc:path "out" ; sc:format [ a sc:Sosa ] ]'
const RAW =
  RAW_TIME + RAW_KEY + property('v', 'sc:unit unit:DEG_F') + property('n', 'sc:runtimeType xsd:long')

async function answersTo(query, terms) {
  const folder = project(model({ raw: RAW, ...terms }), {
    in: 't,id,v,n\n-1000,a/b c,212,9007199254740993\n500,x,,\n',
  })
  await folder.run({ onEvent: undefined })
  const documents = folder.read('out').trim().split('\n')
  return (await python([['query_json_ld', { documents, query: PREFIXES + query }]]))[0]
}

test('a SPARQL query finds a value with its unit, time, sensor and feature', async () => {
  const schema =
    TIME + KEY + property('v', 'sc:unit unit:DEG_C ; sc:domainProperty :temperature') + property('n')
  const query = `SELECT ?value (datatype(?value) AS ?type) ?unit ?time ?sensor ?feature ?count WHERE {
    ?it a sosa:Observation ; sosa:observedProperty <urn:test:temperature> ; sosa:madeBySensor ?sensor ;
      sosa:hasFeatureOfInterest ?feature ; sosa:resultTime ?time ;
      sosa:hasResult [ qudt:numericValue ?value ; qudt:hasUnit ?unit ] .
    [] sosa:observedProperty <urn:test:s/property/n> ; sosa:hasSimpleResult ?count }`
  expect(await answersTo(query, { schema, sensor: SINK })).toEqual([
    [
      '100.0',
      'http://www.w3.org/2001/XMLSchema#double',
      'http://qudt.org/vocab/unit/DEG_C',
      '1969-12-31T23:59:59+00:00',
      'urn:test:s',
      'urn:test:s/key/a%2Fb%20c',
      '9007199254740993',
    ],
  ])
})

test("a window's results are observed over its interval", async () => {
  const query = `SELECT ?property ?from ?to WHERE { [] sosa:observedProperty ?property ; sosa:phenomenonTime [
    time:hasBeginning/time:inXSDDateTimeStamp ?from ; time:hasEnd/time:inXSDDateTimeStamp ?to ] }`
  const sensor = `${SINK} ; sc:window [ a sc:Tumbling ; sc:size "PT1S" ]`
  expect(await answersTo(query, { v: 'sc:aggregate sc:Mean', sensor })).toEqual([
    ['urn:test:s/property/v/mean', '1969-12-31T23:59:59.000Z', '1970-01-01T00:00:00.000Z'],
  ])
})

test('devices whose key is hidden are not named as one feature', async () => {
  const query = `SELECT ?value (BOUND(?feature) AS ?isNamed) WHERE { ?it sosa:hasResult/qudt:numericValue ?value .
    OPTIONAL { ?it sosa:hasFeatureOfInterest ?feature } }`
  const schema = TIME + HIDDEN_KEY + property('v')
  expect(await answersTo(query, { schema, sensor: SINK })).toEqual([['212.0', 'false']])
})
