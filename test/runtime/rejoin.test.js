// A feed that is split and joined again runs in batches, and must give what it gives one record at a time.
import fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { Driver } from '../../src/driver/driver.ts'
import { originOf } from '../../src/formats/rows/origin-of.ts'
import { handClock } from '../support/clock.js'
import { KEY, property, RAW_KEY, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'
import { asLines, cut, cuts, live, ms, RAW, readings } from '../windows/support.js'

const STAMP = property('timestamp', 'sc:functionality sc:Timestamp')
const TOLERANCE = `sc:tolerance ${ms(9)}`
const V = property('v')
const SUMMED = property('v', 'sc:aggregate sc:Sum')
const tumbling = (size) => `sc:window [ a sc:Tumbling ; sc:size ${ms(size)} ]`
const DEPTH = property(
  'depth',
  'sc:lookup [ sc:table :sites ; sc:on "id" ; sc:take "depth" ; sc:refresh sc:OnWindowChange ]',
)

/** The terms of a branch, its values, and the path of the one that the last sensor reads. */
const branch = fc.constantFrom(
  ['', V, '"v"'],
  ['', property('v', 'sc:minValue 100'), '"v"'],
  ['', property('v', 'sc:delta []'), '"v"'],
  [`sc:order sc:Chronological ; ${TOLERANCE} ;`, V, '"v"'],
  [`sc:delay ${ms(7)} ;`, V, '"v"'],
  [`${tumbling(6)} ; ${TOLERANCE} ;`, SUMMED, '"v" "sum"'],
  [`${tumbling(8)} ;`, SUMMED, '"v" "sum"'],
  [`${tumbling(8)} ; sc:watermark sc:PerKey ;`, SUMMED, '"v" "sum"'],
  [`${tumbling(10)} ; ${TOLERANCE} ;`, V + DEPTH, '"v"'],
  [`sc:window [ a sc:Session ; sc:gap ${ms(4)} ] ;`, V, '"v"'],
  ['sc:window [ a sc:Counting ; sc:size 2 ] ;', SUMMED, '"v" "sum"'],
  ['sc:window [ a sc:Counting ; sc:size 2 ; sc:sizeFrom :sizes ] ;', SUMMED, '"v" "sum"'],
  ['sc:unpivot [ sc:on ( "v" "mode" ) ] ;', V + property('mode'), '"value"'],
)

const last = fc.constantFrom(
  'sc:combine [ a sc:Latest ]',
  `sc:combine [ a sc:Latest ] ; ${tumbling(10)}`,
  `sc:combine [ a sc:Join ; sc:within ${ms(5)} ]`,
  `sc:combine [ a sc:Join ; sc:within ${ms(5)} ] ; sc:order sc:Chronological ; ${TOLERANCE}`,
  `sc:combine [ a sc:Latest ] ; sc:window [ a sc:Counting ; sc:size 3 ; sc:sizeFrom :sizes ]`,
)

/** `:sizes` is a second last sensor, which shares the sink, unless a window reads it. */
function rejoined(kind, left, right, terms, rightFeed = ':raw') {
  const protocol = kind === 'DataSet' ? 'a sc:File ; sc:path "in"' : 'a :Hand'
  const sensor = (name, [own, values], feed = ':raw') =>
    `:${name} sc:source ${feed} ; ${own} sc:schema ( ${TIME} ${KEY} ${values} ) .`
  const side = (name, [, , path]) => property(`${name}Value`, `sc:from ( "${name}" ${path} )`)
  return `:raw a sc:${kind} ; sc:protocol [ ${protocol} ] ; sc:format [ a sc:Json ] ;
      sc:schema ( ${RAW} ${property('mode', 'sc:runtimeType xsd:int')} ) .
    :sites a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "sites" ] ; sc:format [ a sc:Csv ] ;
      sc:schema ( ${RAW_KEY} ${property('depth')} ) .
    :sizes sc:source :raw ; sc:schema ( ${TIME} ${property('mode')} ${property('size', 'sc:compute "2 * mode + 1"')} ) .
    ${sensor('left', left)} ${sensor('right', right, rightFeed)}
    :s sc:source :left, :right ; ${terms} ;
      sc:schema ( ${STAMP} ${KEY} ${side('left', left)} ${side('right', right)} ) .`
}

const sites = 'id,depth\na,1\nb,2\n'

const outcomeOf = ({ lines, letters, sensors }) => ({
  lines,
  letters: letters.map(({ sensor, kind, reason, raw }) => `${sensor} ${kind} ${reason} ${raw}`).sort(),
  sensors,
})

async function streamed(turtle, batches) {
  const running = await live(turtle, { files: { sites } })
  for (const batch of batches) await running.send(batch)
  return outcomeOf(await running.end())
}

/** Of `:s` alone, since `:sizes` may read a data set in another order, and is then a pipeline of its own. */
const replayed = async (turtle, events, options) =>
  outcomeOf(
    await runModel(turtle, { in: asLines(events), sites }, { clock: handClock(0), sensor: 's', ...options }),
  )

afterEach(() => vi.restoreAllMocks())

test('a stream gives the same in any batches as one record at a time', () =>
  fc.assert(
    fc.asyncProperty(readings, cuts, branch, branch, last, async (events, where, ...parts) => {
      const turtle = rejoined('DataStream', ...parts)
      const expected = await streamed(turtle, cut(events, new Array(events.length).fill(true)))
      expect(await streamed(turtle, cut(events, where))).toEqual(expected)
      expect(await streamed(turtle, cut(events, []))).toEqual(expected)
    }),
    { numRuns: 40 },
  ))

test('a data set gives the same as under a limit, which takes one record at a time', () =>
  fc.assert(
    fc.asyncProperty(readings, branch, branch, last, async (events, ...parts) => {
      const turtle = rejoined('DataSet', ...parts)
      expect(await replayed(turtle, events)).toEqual(await replayed(turtle, events, { limit: 1e9 }))
    }),
    { numRuns: 40 },
  ))

const OTHER = `:other a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "other" ] ; sc:format [ a sc:Json ] ;
  sc:schema ( ${RAW} ${property('mode', 'sc:runtimeType xsd:int')} ) .`

async function merged(turtle, events, others, options) {
  const files = { in: asLines(events), other: asLines(others), sites }
  return outcomeOf(await runModel(turtle + OTHER, files, { clock: handClock(0), sensor: 's', ...options }))
}

test('two data sets whose times alternate give the same as under a limit', () =>
  fc.assert(
    fc.asyncProperty(readings, readings, branch, branch, last, async (events, others, ...parts) => {
      const turtle = rejoined('DataSet', ...parts, ':other')
      expect(await merged(turtle, events, others)).toEqual(
        await merged(turtle, events, others, { limit: 1e9 }),
      )
    }),
    { numRuns: 40 },
  ))

const PLAIN = ['', V, '"v"']

test('long data sets whose times alternate go through in a few batches', async () => {
  const rows = (offset) =>
    Array.from({ length: 3000 }, (_, i) => ({ t: 2 * i + offset, id: 'a', mode: 0, v: i }))
  const turtle = rejoined('DataSet', PLAIN, PLAIN, `sc:combine [ a sc:Join ; sc:within ${ms(1)} ]`, ':other')
  const expected = await merged(turtle, rows(0), rows(1), { limit: 1e9 })
  const process = vi.spyOn(Driver.prototype, 'process')
  expect(await merged(turtle, rows(0), rows(1))).toEqual(expected)
  expect([expected.lines.length, process.mock.calls.length < 100]).toEqual([5999, true])
})

test('grids that make more events than a batch holds meet as they do one record at a time', async () => {
  const grid = (every) => [`sc:resample [ sc:every ${ms(every)} ] ;`, V, '"v"']
  const turtle = rejoined('DataStream', grid(1), grid(50), 'sc:combine [ a sc:Latest ]')
  const events = Array.from({ length: 40 }, (_, i) => ({ t: 1000 * i, id: 'a', mode: 0, v: i }))
  const ofLast = ({ lines }) => lines.filter((line) => line.includes('leftValue')).join('\n')
  const alone = await streamed(
    turtle,
    events.map((event) => [event]),
  )
  expect(ofLast(await streamed(turtle, [events])) === ofLast(alone)).toBe(true)
  expect(alone.sensors.s.published).toBeGreaterThan(39_000)
})

test.each([1000, 700])(
  'no record of another data set overtakes the sliding windows of %i keys',
  async (keys) => {
    const at = (t, id, v = 1) => ({ t, id: `k${id}`, mode: 0, v })
    const many = (t) => Array.from({ length: keys }, (_, id) => at(t, id))
    const rows = [at(0, 1), ...many(100), ...[200, 202, 204].map((t) => at(t, 1))]
    const others = [1, 201, 203, 205].map((t) => at(t, 1, t))
    const sliding = [
      `sc:window [ a sc:Sliding ; sc:size ${ms(40)} ; sc:advance ${ms(1)} ] ;`,
      SUMMED,
      '"v" "sum"',
    ]
    const terms = `sc:combine [ a sc:Latest ] ; sc:tolerance ${ms(0)}`
    const turtle = rejoined('DataSet', sliding, PLAIN, terms, ':other')
    const [together, alone] = [
      await merged(turtle, rows, others),
      await merged(turtle, rows, others, { limit: 1e9 }),
    ]
    expect(together.lines.filter((line, i) => line !== alone.lines[i])).toEqual([])
    expect(together.lines.length).toBe(alone.lines.length)
  },
)

test('windows with a tolerance after the rejoining close in the order of one record at a time', async () => {
  const rows = [
    [0, 'a'],
    [1, 'b'],
    [5, 'b'],
    [6, 'a'],
    [20, 'a'],
    [21, 'a'],
  ]
  const events = rows.map(([t, id], v) => ({ t, id, mode: 0, v }))
  const sums = `:sums sc:source :s ; ${tumbling(5)} ; sc:tolerance ${ms(3)} ;
    sc:schema ( ${STAMP} ${KEY} ${property('leftValue', 'sc:aggregate sc:Sum')} ) .`
  const turtle = rejoined('DataSet', PLAIN, PLAIN, 'sc:combine [ a sc:Latest ]') + sums
  const options = { sensor: 'sums' }
  expect(await replayed(turtle, events, options)).toEqual(
    await replayed(turtle, events, { ...options, limit: 1e9 }),
  )
})

const EVENTS = Array.from({ length: 40 }, (_, t) => ({ t, id: 'ab'[t % 2], mode: 0, v: t }))
const SUMS_AND_VALUES = rejoined(
  'DataSet',
  [`${tumbling(8)} ;`, SUMMED, '"v" "sum"'],
  ['', V, '"v"'],
  'sc:combine [ a sc:Latest ]',
)

test('the step that joins gets a whole batch at once', async () => {
  const process = vi.spyOn(Driver.prototype, 'process')
  await replayed(SUMS_AND_VALUES, EVENTS)
  expect(Math.max(...process.mock.calls.map(([{ rows }]) => rows.length))).toBeGreaterThan(EVENTS.length)
})

test('every batch is plain data: a step gives the same for a copy that has crossed a thread', async () => {
  const expected = await replayed(SUMS_AND_VALUES, EVENTS)
  const { process } = Driver.prototype
  const kinds = new Set()
  vi.spyOn(Driver.prototype, 'process').mockImplementation(function (batch) {
    const copy = structuredClone(batch)
    for (const row of batch.rows) expect(originOf(copy.origins, row)).toEqual(originOf(batch.origins, row))
    kinds.add(batch.origins.kind)
    return structuredClone(process.call(this, copy))
  })
  expect(await replayed(SUMS_AND_VALUES, EVENTS)).toEqual(expected)
  await replayed(SUMS_AND_VALUES, EVENTS.toReversed())
  expect([...kinds]).toEqual(expect.arrayContaining(['decoded', 'packed', 'picked']))
})

test('a long batch is taken in parts, with the same events, and dead letters in the order of their windows', async () => {
  const events = Array.from({ length: 2496 }, (_, t) => ({ t, id: 'a', mode: 0, v: t }))
  const sums = [`${tumbling(8)} ;`, SUMMED, '"v" "sum"']
  const turtle = rejoined('DataSet', sums, ['', V, '"v"'], 'sc:combine [ a sc:Latest ]')
  expect(await replayed(turtle, events)).toEqual(await replayed(turtle, events, { limit: 1e9 }))

  const strict = `:strict sc:source :left ; sc:schema ( ${property('n', 'sc:from ( "v" "sum" ) ; sc:maxValue 0')} ) .`
  const { letters } = await runModel(turtle + strict, { in: asLines(events), sites })
  const rejected = letters.map(({ raw }) => JSON.parse(raw).v.sum)
  expect(rejected.length).toBeGreaterThan(200)
  expect(rejected).toEqual(rejected.toSorted((a, b) => a - b))
})
