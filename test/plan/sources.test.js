// Sources and tables that describe the same things differently.
import { expect, test } from 'vitest'
import { explain } from '../../src/index.ts'
import { KEY, model, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { finish, loadModel, runModel, start } from '../support/run.js'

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

test('a term names a nested value by its own name', async () => {
  const schema =
    TIME + property('device', `sc:schema ( ${KEY + property('v')} )`) + property('before', 'sc:previous "v"')
  const { events } = await runModel(model({ schema }), 't,id,v\n1,a,5\n2,a,6\n')
  expect(events.map(({ before }) => before)).toEqual([5, 5])
})

test('a data set that is united with a stream has no late rows', async () => {
  const ticks = `:ticks a sc:DataStream ; sc:protocol [ a sc:Periodic ; sc:interval "PT0.01S" ; sc:value '{"t":9000,"v":0}' ] ;
    sc:format [ a sc:Json ] ; sc:schema ( ${RAW_TIME + RAW_VALUE} ) .`
  const turtle = `${ticks} ${dataSet('history', RAW_TIME + RAW_VALUE)}
    :s sc:source :ticks, :history ; sc:window [ a sc:Tumbling ; sc:size "PT1S" ] ;
      sc:schema ( ${TIME + property('v', 'sc:aggregate sc:Sum')} ) .`
  const loaded = await loadModel(turtle, { history: 't,v\n2000,3\n1000,2\n0,1\n' })
  const { events } = await finish(start(loaded, { limit: 1 }))
  expect(await explain(loaded)).toMatch(/by t, unless it is in that order/)
  expect(events.map(({ v }) => v.sum)).toEqual([1])
})

test.each([
  ['sc:Counting ; sc:size 2', 'sc:aggregate sc:Sum', '( "v" "sum" )'],
  ['sc:OnChange ; sc:on "v"', 'sc:aggregate sc:Sum', '( "v" "sum" )'],
  ['sc:Session ; sc:gap "PT0.001S"', '', '"v"'],
])('a data set passes through a %s into another window without being held whole', async (window, v, from) => {
  // Long rows, so that the file is many batches.
  const rows = Array.from({ length: 6000 }, (_, i) => `${i},${i % 3},${i % 2},${'x'.repeat(500)}\n`)
  const turtle = `${model({ v, sensor: `sc:window [ a ${window} ]` })}
    :totals sc:source :s ; sc:maxBuffered 2500 ; sc:window [ a sc:Tumbling ; sc:size "P1D" ] ;
      sc:schema ( ${property('total', `sc:from ${from} ; sc:aggregate sc:Sum`)} ) .`
  const { events, letters } = await runModel(turtle, `t,id,v,padding\n${rows.join('')}`)
  expect([events.map(({ total }) => total.sum), letters]).toEqual([[3000], []])
})
