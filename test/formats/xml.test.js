import { expect, test } from 'vitest'
import { xmlDocuments } from '../../src/formats/xml/sample.ts'
import { model, property, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'
import { decode, outcomes } from './support/decode.js'

const like = (pattern) => expect.stringMatching(pattern)
const LOG = { records: ['log', 'r'] }

test('attributes, prefixes, lists of one, units and outer values', async () => {
  const raw =
    property('t', 'sc:parts ( "@at" )') +
    property('@site', 'sc:outer true') +
    property('owner', 'sc:outer true') +
    property('v', 'sc:unitFrom "@unit"') +
    property('tag', 'sc:items [ sc:runtimeType xsd:string ]')
  const schema =
    TIME + property('@site') + property('owner') + property('v', 'sc:unit unit:DEG_C') + property('tag')
  const input = `<?xml version="1.0" encoding="ISO-8859-15"?>
<m:log xmlns:m="urn:m" site="\xa4"><m:r at="1970-01-01T00:00:01Z"><m:v unit="F"> 212 </m:v><tag><![CDATA[a&<b>]]></tag></m:r>
<owner>Us</owner></m:log>`
  const format = 'a sc:Xml ; sc:records ( "log" "r" )'
  const { events } = await runModel(model({ format, raw, schema }), Buffer.from(input, 'latin1'))
  expect(events).toEqual([{ timestamp: 1000, '@site': '€', owner: 'Us', v: 100, tag: ['a&<b>'] }])
})

test.each([
  '<r><id>a & b</id></r>',
  '<r><v>1</x></r>',
  '<r><v>1</v>',
  '<r><v>1',
  '<r a=1/>',
  '<r><id>&nbsp;</id></r>',
  '<r><v>1</r>',
])('the broken record %s costs only itself', async (broken) => {
  const input = `<log>\n<r><v>1</v></r>\n${broken}\n<r><v>2</v></r>\n</log>`
  expect(await outcomes('Xml', input, LOG)).toEqual([1, like(/^3: /), 2])
})

test('entities are never expanded or fetched', async () => {
  const input = `<!DOCTYPE log [<!ENTITY a "1"><!ENTITY b "&a;&a;"><!ENTITY f SYSTEM "other.txt">]>
<log><r><v>&b;</v></r><r><v>&f;</v></r><r><v>&#51;</v></r></log>`
  expect(await outcomes('Xml', input, LOG)).toEqual([like(/undefined entity/), like(/undefined entity/), 3])
})

test('documents may follow one another, each the one record', async () => {
  const rows = await decode(
    'Xml',
    '<?xml version="1.0"?>\n<r><v>1</v></r>\n<?xml version="1.0"?>\n<r>\n<v>x</v></r>\n',
  )
  expect(rows).toMatchObject([{ cells: [null, null, 1] }, { line: 4, raw: '<r>\n<v>x</v></r>' }])
})

test.each([
  ['<other><r/></other>', {}, /has no "log" "r"/],
  ['<log><r><v>1', {}, /cut short/],
  ['t,v\n1,2', {}, /not XML/],
  ['<log><r><a><b/></a></r></log>', { maxDepth: 3 }, /sc:maxDepth/],
  [`<log><r><id>${'x'.repeat(99)}</id></r></log>`, { maxRecordSize: 50 }, /sc:maxRecordSize/],
])('%s is rejected', async (input, options, reason) => {
  expect(await outcomes('Xml', input, { ...LOG, ...options })).toEqual([like(reason)])
})

test('a sample that is cut short gives plain objects as far as it goes', async () => {
  expect(await xmlDocuments(Buffer.from('<log a="1"><r><v u="K">2</v></r><r><v>3</v><w'))).toEqual([
    { log: { '@a': '1', r: [{ v: { '@u': 'K', '#text': '2' } }, { v: '3' }] } },
  ])
})
