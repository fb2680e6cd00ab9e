// Sources and tables that describe the same things differently.
import { expect, test } from 'vitest'
import { KEY, model, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'

const LONG_ID = property('id', 'sc:runtimeType xsd:long')
const SITE = property('site', 'sc:functionality sc:Key')

const dataSet = (name, schema) =>
  `:${name} a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "${name}" ] ; sc:format [ a sc:Csv ] ; sc:schema ( ${schema} ) .\n`

const lookup = (name, on, terms = '') =>
  property(name, `sc:lookup [ sc:table :table ; sc:on ${on} ; sc:take "${name}" ] ; ${terms}`)

test('combined keys pair up whatever their order and their types', async () => {
  const turtle = `${dataSet('p', RAW_TIME + LONG_ID + property('site') + RAW_VALUE)}
    ${dataSet('q', RAW_TIME + RAW_KEY + property('site') + RAW_VALUE)}
    :a sc:source :p ; sc:schema ( ${TIME + KEY + SITE + property('v')} ) .
    :b sc:source :q ; sc:schema ( ${TIME + SITE + KEY + property('v')} ) .
    :s sc:source :a, :b ; sc:combine [ a sc:Join ; sc:within "PT1S" ] ;
      sc:schema ( ${SITE + KEY} [ sc:runtimeName "v" ; sc:elements ( [ sc:from ( "a" "v" ) ] [ sc:from ( "b" "v" ) ] ) ] ) .`
  const { events } = await runModel(turtle, {
    p: 't,id,site,v\n2,7,north,1\n',
    q: 't,id,site,v\n1,7,north,2\n',
  })
  expect(events).toEqual([{ timestamp: 2, site: 'north', id: '7', v: [1, 2] }])
})

test.each([
  ['sc:onInvalid sc:Flag ;', '', ''],
  ['', 'sc:onInvalid sc:Flag', ''],
  ['', '', 'sc:onInvalid sc:Flag'],
])('a union flags by the range of one source (%#)', async (onSensor, onRaw, onProperty) => {
  const turtle = `${dataSet('p', RAW_TIME + RAW_VALUE)} ${dataSet('q', RAW_TIME + property('v', `sc:maxValue 5 ; ${onRaw}`))}
    :s sc:source :p, :q ; ${onSensor} sc:schema ( ${TIME + property('v', onProperty)} ) .`
  const { events } = await runModel(turtle, { p: 't,v\n1,7\n', q: 't,v\n2,7\n' })
  expect(events.map(({ invalid }) => invalid)).toEqual([[], ['v']])
})

test('a lookup goes by its keys as they are published, and by their text', async () => {
  const schema = TIME + LONG_ID + property('v') + lookup('name', '"id", "v"')
  const turtle = model({ schema }) + dataSet('table', property('id') + property('v') + property('name'))
  const { events } = await runModel(turtle, { in: 't,id,v\n1,007,2\n', table: 'id,v,name\n7,2,pump\n' })
  expect(events).toEqual([{ timestamp: 1, id: 7, v: 2, name: 'pump' }])
})

test('a looked-up value is converted from the unit in its row', async () => {
  const schema = TIME + KEY + lookup('depth', '"id"', 'sc:unit unit:M ; sc:default 0')
  const turtle = model({ schema }) + dataSet('table', RAW_KEY + property('depth', 'sc:unitFrom "unit"'))
  const files = { in: 't,id,v\n1,a,\n2,b,\n3,c,\n', table: 'id,depth,unit\na,100,ft\nb,2,km\n' }
  expect((await runModel(turtle, files)).events.map(({ depth }) => depth)).toEqual([30.48, 2000, 0])
})
