import fc from 'fast-check'
import { expect, test } from 'vitest'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'
import { stream, streamThrough } from '../windows/support.js'

const meter = (v, raw = 'sc:runtimeType xsd:double', more = {}) =>
  model({ raw: RAW_TIME + RAW_KEY + property('v', raw), v, ...more })
const csv = (readings) => `t,id,v\n${readings.map((v, i) => `${i},a,${v}\n`).join('')}`
const increases = async (turtle, readings) => (await runModel(turtle, csv(readings))).events.map(({ v }) => v)

test('the increases of a wrapping counter are what was added, to the last digit', async () => {
  const steps = fc.sample(fc.nat(65_535), 2000)
  let total = 0
  const readings = [0, ...steps].map((step) => {
    total += step
    return total % 65_536
  })
  const turtle = meter(
    'sc:unit unit:KiloW-HR ; sc:delta [ sc:rollover 65536 ]',
    'sc:unit unit:W-HR ; sc:scale 0.1 ; sc:offset 7',
  )
  expect(await increases(turtle, readings)).toEqual([null, ...steps.map((step) => step / 10_000)])
})

test.each([
  ['is rounded, not its readings', meter('sc:delta [] ; sc:resolution 1'), [0.4, 0.6, 2.2], [null, 0, 2]],
  ['has no offset', meter('sc:delta [] ; sc:unit unit:DEG_C', 'sc:unit unit:DEG_F'), [32, 41], [null, 5]],
  [
    'of 64 bits is exact',
    meter('sc:delta [ sc:rollover 18446744073709551616 ]', 'sc:runtimeType xsd:long'),
    ['9007199254740993', '9007199254740996'],
    [null, 3],
  ],
  [
    'is null where no wrap explains a fall',
    meter('sc:delta [ sc:rollover 100 ]'),
    [500, 3, 5],
    [null, null, 2],
  ],
  ['skips a glitch', meter('sc:delta [] ; sc:maxValue 50'), [100, 99_999, 104], [null, 4]],
  ['follows a new meter', meter('sc:delta [] ; sc:maxValue 50'), [100, 5000, 5003], [null, 3]],
  [
    'is not moved by a reading out of its raw range',
    meter('sc:delta []', 'sc:minValue 1'),
    [100, 0, 104],
    [null, 4],
  ],
  ['needs its reading, not a first increase', meter('sc:delta [] ; sc:required true'), [1, '', 4], [null, 3]],
])('an increase %s', async (_, turtle, readings, expected) => {
  expect(await increases(turtle, readings)).toEqual(expected)
})

test('an implausible increase can be flagged', async () => {
  const { events } = await runModel(meter('sc:delta [] ; sc:maxValue 5 ; sc:onInvalid sc:Flag'), csv([1, 9]))
  expect(events.map(({ v, invalid }) => [v, invalid])).toEqual([
    [null, []],
    [8, ['v']],
  ])
})

test('readings whose unit comes with the record are converted first', async () => {
  const turtle = meter('sc:delta [] ; sc:unit unit:KiloW-HR', 'sc:unitFrom "u"')
  const { events } = await runModel(turtle, 't,id,v,u\n1,a,900,Wh\n2,a,1.1,kWh\n')
  expect(events.map(({ v }) => v)).toEqual([null, 0.2])
})

test('a data set may come newest first', async () => {
  const { events } = await runModel(meter('sc:delta []'), 't,id,v\n3,a,9\n2,a,5\n1,a,4\n')
  expect(events.map(({ v }) => v)).toEqual([null, 1, 4])
})

test('on a stream, a reading that was overtaken is no rollover', async () => {
  const readings = [
    [1, 10],
    [3, 30],
    [2, 20],
    [4, 35],
  ].map(([t, v]) => ({ t, id: 'a', v }))
  const { events } = await streamThrough(stream({ v: 'sc:delta [ sc:rollover 65536 ]' }), [readings])
  expect(events.map(({ v }) => v)).toEqual([null, 20, null, 5])
})

const later = (source, v) => `:t sc:source ${source} ; sc:schema ( ${KEY + property('v', v)} ) .`
const WRAPPING = 'sc:delta [ sc:rollover 65536 ]'
const TENTHS = 'sc:unit unit:W-HR ; sc:scale 0.1 ; sc:offset 7'

test.each([
  ['a sensor that converts', meter('sc:unit unit:KiloW-HR', TENTHS) + later(':s', WRAPPING), 0.001],
  [
    'a combination',
    `${meter('', TENTHS)} :o sc:source :raw ; sc:schema ( ${TIME + KEY} ) .
     :t sc:source :s, :o ; sc:combine [ a sc:Join ; sc:within "PT0S" ] ;
       sc:schema ( ${KEY + property('v', `sc:from ( "s" "v" ) ; ${WRAPPING}`)} ) .`,
    1,
  ],
  [
    "a window's last value",
    meter('sc:aggregate sc:Last', TENTHS, { sensor: 'sc:window [ a sc:Counting ; sc:size 1 ]' }) +
      later(':s', `sc:from ( "v" "last" ) ; ${WRAPPING}`),
    1,
  ],
])('a rollover is in raw counts behind %s too', async (_, turtle, increase) => {
  expect(await increases(turtle, [65_530, 4])).toEqual([null, increase])
})

test('a rollover is refused where raw counts differ from event to event', async () => {
  const raw = RAW_TIME + RAW_KEY + property('a', 'sc:scale 0.1') + property('b', 'sc:scale 2')
  const sensor = 'sc:unpivot [ sc:on ( "a" "b" ) ; sc:valueName "v" ]'
  const long = model({ raw, schema: TIME + KEY + property('a') + property('b'), sensor })
  expect(await findingsOf(long + later(':s', WRAPPING))).toEqual([expect.stringContaining('earlier sensor')])
})

test.each(['Drop', 'SetNull', 'Flag'])(
  "under sc:%s, one counter's glitch costs no other its increase",
  async (policy) => {
    const schema = TIME + KEY + property('v', 'sc:delta []') + property('w', 'sc:delta [] ; sc:maxValue 5')
    const raw = RAW_TIME + RAW_KEY + property('v') + property('w')
    const turtle = model({ raw, schema, sensor: `sc:onInvalid sc:${policy}` })
    const { events } = await runModel(turtle, 't,id,v,w\n1,a,1,1\n2,a,3,99\n3,a,6,2\n')
    expect(events.reduce((sum, { v }) => sum + v, 0)).toBe(5)
    expect(events.at(-1).w).toBe(1)
  },
)
