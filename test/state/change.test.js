import fs from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { withoutCredentials } from '../../src/core/credentials.ts'
import { checkState } from '../../src/index.ts'
import { serve } from '../adapters/support/http.js'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { project } from './support.js'

const number = (name, terms = '') => property(name, `sc:runtimeType xsd:double ${terms}`)
const RAW = RAW_TIME + RAW_KEY + number('v') + number('w')
const ROWS = Array.from({ length: 24 }, (_, i) => `${i * 250},${'ab'[i % 2]},${i * i},${100 + i}\n`)
const FILES = { in: `t,id,v,w\n${ROWS.join('')}` }
const SECONDS = 'sc:window [ a sc:Tumbling ; sc:size "PT2S" ]'
const SUM = 'sc:aggregate sc:Sum'
const sensor = (schema, terms = '', raw = RAW) => model({ raw, schema: TIME + KEY + schema, sensor: terms })

/** With a sensor that publishes each record of the same feed, so that a limit stops the run inside a window. */
const paced = (turtle) => `${turtle}
  :pace sc:source :raw ; sc:schema ( ${TIME + KEY + property('pace', 'sc:value true')} )
    ${turtle.includes('sc:tolerance') ? '' : '; sc:order sc:Chronological'} .`

const ownEvents = ({ events }) => events.filter(({ pace }) => !pace)

/** A folder whose run was stopped after `limit` events, and whose model is now another. */
async function stopped(before, after, limit = 5) {
  const folder = project(paced(before), FILES)
  const first = ownEvents(await folder.run({ limit }))
  folder.remodel(paced(after))
  return { ...folder, first }
}

async function changed(before, after, { limit, ...options } = {}) {
  const { first, run } = await stopped(before, after, limit)
  return [...first, ...ownEvents(await run(options))]
}

const undisturbed = async (turtle) => ownEvents(await project(paced(turtle), FILES).run())

describe('what is added carries over', () => {
  const TOLERANT = '; sc:tolerance "PT1S"'
  test.each([
    ['time windows', SECONDS, SUM],
    ['sliding windows', 'sc:window [ a sc:Sliding ; sc:size "PT2S" ; sc:advance "PT1S" ]', SUM],
    ['sessions', 'sc:window [ a sc:Session ; sc:gap "PT1S" ]', SUM],
    ['sessions that tag', 'sc:window [ a sc:Session ; sc:gap "PT1S" ]', ''],
    ['counting windows', 'sc:window [ a sc:Counting ; sc:size 4 ]', SUM],
    ['windows on a change', 'sc:window [ a sc:OnChange ; sc:on ( "id" ) ]', SUM],
    ['a delay', 'sc:delay "PT1S"', ''],
    ['an order', `sc:order sc:Chronological ${TOLERANT}`, ''],
    ['a delta', '', 'sc:delta []'],
    ['duplicates', 'sc:dedupe [ sc:within "PT1S" ; sc:on ( "id" ) ]', ''],
  ])('under %s, a property before the others leaves them as they would have been', async (_, terms, own) => {
    const [before, after] = [property('v', own), property('w', own) + property('v', own)].map((schema) =>
      sensor(schema, terms),
    )
    const [expected, withBoth] = [await undisturbed(before), await undisturbed(after)]
    const check = async (limit) => {
      const events = await changed(before, after, { limit })
      expect(events.map(({ w, ...rest }) => rest)).toEqual(expected)
      // The new value is right, or else it is null.
      for (const [i, { w = null }] of events.entries())
        expect([withBoth[i].w, null, { sum: null }]).toContainEqual(w)
    }
    await fc.assert(fc.asyncProperty(fc.integer({ min: 1, max: 23 }), check), { seed: 14, numRuns: 3 })
  })

  test.each(['a sc:Latest', 'a sc:Join ; sc:within "PT1S"'])(
    'under sc:combine [ %s ], a property of a source leaves the held events as they were',
    async (combine) => {
      const sides = property('l', 'sc:from ( "s" "v" )') + property('r', 'sc:from ( "right" "v" )')
      const [before, after] = [property('v'), property('w') + property('v')].map(
        (schema) => `${sensor(schema)}
          :right sc:source :raw ; sc:delay "PT1S" ; sc:schema ( ${TIME + KEY + property('v')} ) .
          :both sc:source :s, :right ; sc:combine [ ${combine} ] ; sc:schema ( ${KEY + sides} ) .`,
      )
      expect(await changed(before, after, { limit: 20 })).toEqual(await undisturbed(before))
    },
  )

  test('an open window knows a new plain aggregate, and no other', async () => {
    const more = `${SUM} , sc:Max , sc:TimeWeightedMean`
    const after = sensor(property('v', more) + property('w', 'sc:aggregate sc:Count'), SECONDS)
    const events = await changed(sensor(property('v', SUM), SECONDS), after)
    expect(events[0]).toMatchObject({ v: { sum: 56, max: 36, timeWeightedMean: null }, w: { count: null } })
    expect(events.slice(2)).toEqual((await undisturbed(after)).slice(2))
  })

  test('a second value of the same source does not take over the results of the first', async () => {
    const low = property('low', 'sc:from "v" ; sc:maxValue 3 ; sc:onInvalid sc:SetNull ; sc:aggregate sc:Max')
    const [before, after] = ['', low].map((more) => sensor(more + property('v', SUM), SECONDS))
    expect((await changed(before, after))[0]).toMatchObject({ v: { sum: 56 }, low: { max: null } })
  })

  test('a value that is renamed keeps its state, and a constant gets its new value', async () => {
    const before = sensor(property('v', SUM) + property('site', 'sc:value "old"'), SECONDS)
    const after = sensor(property('site', 'sc:value "new"') + property('x', `sc:from "v" ; ${SUM}`), SECONDS)
    expect(await changed(before, after)).toEqual(await undisturbed(after))
  })

  test('an alarm keeps its count beside a new one, and under another sc:for', async () => {
    const alarm = (name, duration) => property(name, `sc:alarm [ sc:when "v >= 0" ; sc:for "${duration}" ]`)
    const after = sensor(property('v') + alarm('first', 'PT3S') + alarm('high', 'PT2S'))
    const events = await changed(sensor(property('v') + alarm('high', 'PT4S')), after)
    expect(events.find(({ high }) => high).timestamp).toBe(2000)
    expect(events.find(({ first }) => first).timestamp).toBeGreaterThan(3000)
  })

  test('previous values and the latest of a source follow their names', async () => {
    const parts = (extra) => `${sensor(extra + property('v') + property('p', 'sc:previous "v"'))}
      :t sc:source :raw ; sc:schema ( ${TIME + KEY + property('w')} ) .
      :both sc:source :s , :t ; sc:combine [ a sc:Latest ] ; sc:schema ( ${property('id', 'sc:functionality sc:Key')}
        ${property('p', 'sc:from ( "s" "p" )') + property('w', 'sc:from ( "t" "w" )')} ) .`
    const after = parts(property('w') + property('q', 'sc:previous "w"'))
    expect(await changed(parts(''), after)).toEqual(await undisturbed(after))
  })
})

describe('what changes the meaning of state is refused', () => {
  const counter = (formula, raw) =>
    sensor(property('v', 'sc:hidden true') + property('x', `sc:compute "${formula}" ; sc:delta []`), '', raw)
  const where = (id) =>
    model({
      raw: RAW,
      schema: TIME + property('v', 'sc:delta []'),
      sensor: `sc:where [ sc:from "id" ; sc:oneOf ( "${id}" ) ]`,
    })
  const alarmed = (when) => sensor(property('v') + property('x', `sc:alarm [ sc:when "${when}" ]`))
  const when = (id) => where(id).replace(/sc:from "id".*?\)/, `sc:when 'v >= 0 and id == "${id}"'`)
  const scaled = (terms) => RAW_TIME + RAW_KEY + number('v', terms)
  const summed = (terms, raw) => sensor(property('v', `${SUM} ${terms}`), SECONDS, raw)
  test.each([
    ['a formula', counter('v * 10'), counter('v * 40'), /model\.ttl:\d+:\d+: sc:compute "v \* 40"/],
    [
      "an operand's scale",
      counter('v', scaled('; sc:scale 2')),
      counter('v', scaled('; sc:scale 3')),
      'sc:scale 3',
    ],
    [
      'a scale that is taken away',
      counter('v', scaled('; sc:scale 2')),
      counter('v', scaled()),
      'no longer has sc:scale 2',
    ],
    ['the blanks in a text', counter(`v * (\\"a b\\" == id)`), counter(`v * (\\"ab\\" == id)`), 'sc:compute'],
    ["the sensor's own scale", summed('; sc:scale 2'), summed('; sc:scale 3'), 'sc:scale 3'],
    ['the condition of an alarm', alarmed('v > 1'), alarmed('v > 2'), 'sc:when "v > 2"'],
    ['the series of a formula', when('a'), when('b'), 'sc:when'],
    ['the series', where('a'), where('b'), 'sc:oneOf'],
    ['the source of a value', summed(''), summed('; sc:from "w"'), 'sc:from "w"'],
    [
      'a unit',
      summed('', scaled('; sc:unit unit:W')),
      summed('; sc:unit unit:KiloW', scaled('; sc:unit unit:W')),
      'sc:unit unit:KiloW',
    ],
    ['the size of a window', summed(''), summed('').replace('PT2S', 'PT3S'), 'sc:size "PT3S"'],
    ['the keys', summed(''), summed('').replace(KEY, ''), 'the window step of s has changed'],
    [
      'a delay',
      sensor('', 'sc:delay "PT1S"'),
      sensor('', 'sc:delay "PT2S"'),
      /holds \d records that would be lost/,
    ],
  ])('%s', async (_, before, after, message) => {
    await expect(changed(before, after)).rejects.toThrow(message)
  })

  test('a formula in the sensor that it reads', async () => {
    const chain = (formula) => `${sensor(property('v') + property('x', `sc:compute "${formula}"`))}
      :t sc:source :s ; sc:schema ( ${KEY + property('x', 'sc:delta []')} ) .`
    await expect(changed(chain('v'), chain('v * 2'))).rejects.toThrow(
      /delta step of t has changed.*"v \* 2"/s,
    )
  })

  test('but not the spacing of a formula', async () => {
    expect(await changed(counter('v*10'), counter('v * 10'))).toEqual(await undisturbed(counter('v*10')))
  })
})

describe('several sources and series', () => {
  const dataSet = (name, schema) =>
    `:${name} a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "./in" ] ; sc:format [ a sc:Csv ] ; sc:schema ( ${schema} ) .`
  const INCREASE = property('v', 'sc:delta []')
  const series = (id) =>
    `:${id} sc:source :raw ; sc:where [ sc:from "id" ; sc:oneOf ( "${id}" ) ] ; sc:order sc:Chronological ;
      sc:schema ( ${TIME + property('v')} ) .`
  const reading = (sources, schema, terms = '') =>
    `${sensor('', 'sc:order sc:Chronological')} ${series('a')} ${series('b')} :t sc:source ${sources} ; ${terms} sc:schema ( ${schema} ) .`
  const side = (name, terms = '') => property('x', `sc:from ( "${name}" "v" ) ${terms}`)
  const LATEST = 'sc:combine [ a sc:Latest ] ;'
  const lookingUp = (table) =>
    sensor(property('x', `sc:lookup [ sc:table ${table} ; sc:on ( "id" ) ; sc:take "w" ] ; sc:delta []`))
  const unpivoted = (on, formula) =>
    `${sensor(
      property('v') + property('w') + property('x', `sc:compute "${formula}"`),
      `sc:unpivot [ sc:on ( ${on} ) ; sc:keyName "name" ; sc:valueName "value" ]`,
    )} :t sc:source :s ; sc:schema ( ${KEY + property('name', 'sc:functionality sc:Key') + property('value', 'sc:delta []')} ) .`

  test.each([
    [
      'another raw data model with the same fields',
      sensor(INCREASE) + dataSet('other', RAW),
      sensor(INCREASE).replace('sc:source :raw', 'sc:source :other') + dataSet('other', RAW),
      'sc:source :other',
    ],
    ['a sensor of another series', reading(':a', INCREASE), reading(':b', INCREASE), 'sc:oneOf'],
    [
      'the other side of a combination',
      reading(':a , :b', side('a', '; sc:delta []'), LATEST),
      reading(':a , :b', side('b', '; sc:delta []'), LATEST),
      'sc:from ( "b" "v" )',
    ],
    [
      'combined sources in another order',
      reading(':a , :b', side('a'), LATEST),
      reading(':b , :a', side('a'), LATEST),
      'sc:source :b',
    ],
    [
      'the sources of a union in another order',
      reading(':a , :b', INCREASE),
      reading(':b , :a', INCREASE),
      'sc:source :b',
    ],
    [
      'another table',
      lookingUp(':one') + dataSet('one', RAW),
      lookingUp(':two') + dataSet('two', RAW),
      'sc:table :two',
    ],
    ['an unpivoted formula', unpivoted('"v" "x"', 'w'), unpivoted('"v" "x"', 'w * 40'), '"w * 40"'],
  ])('%s is refused', async (_, before, after, message) => {
    await expect(changed(before, after)).rejects.toThrow(message)
  })

  test('a table with no name may move to another line', async () => {
    const turtle = lookingUp(`[ ${dataSet('', RAW).slice(1, -1)} ]`)
    expect(await changed(turtle, `\n${turtle}`)).toEqual(await undisturbed(turtle))
  })

  test('a new unpivoted value leaves the others as they would have been', async () => {
    const before = unpivoted('"v" "x"', 'w')
    const events = await changed(before, unpivoted('"w" "x" "v"', 'w'))
    const of = (some) => some.filter(({ name }) => name === 'v')
    expect(of(events)).toEqual(of(await undisturbed(before)))
  })
})

describe('two steps of one kind', () => {
  const late =
    property('v') + property('p', 'sc:previous "v"') + property('x', 'sc:compute "p" ; sc:delta []')
  const [one, two] = [sensor(late), sensor(late + property('w', 'sc:delta []'))]
  const increases = (events) => events.map(({ x }) => x)

  test('a new one before it leaves the other its state', async () => {
    const events = await changed(one, two)
    expect(increases(events)).toEqual(increases(await undisturbed(one)))
    expect(events.at(-1).w).toBe(2)
  })

  test('so does one that is removed, which is accepted once', async () => {
    const { first, run } = await stopped(two, one)
    await expect(run()).rejects.toThrow('is gone')
    const second = ownEvents(await run({ limit: 4, dropRemoved: true }))
    const events = [...first, ...second, ...ownEvents(await run())]
    expect(increases(events)).toEqual(increases(await undisturbed(one)))
  })
})

describe('acceptChanges', () => {
  const before = sensor(property('v', `sc:delta [] ; ${SUM}`), SECONDS)
  const after = before.replace('PT2S', 'PT3S')

  test('drops the window, marks its first one partial, and lets the delta go on', async () => {
    const events = (await changed(before, after, { acceptChanges: true })).filter(({ id }) => id === 'a')
    expect(events.map(({ v, window }) => [v.sum, window.partial])).toEqual([
      [10 * 10 - 4 * 4, true],
      [22 * 22 - 10 * 10, undefined],
    ])
  })

  test('is needed once, and the window is still partial after another restart', async () => {
    const { run } = await stopped(before, after)
    await run({ limit: 2, acceptChanges: true })
    expect(ownEvents(await run())[0].window.partial).toBe(true)
  })

  test('does nothing where nothing has changed', async () => {
    expect(await changed(before, before, { acceptChanges: true })).toEqual(await undisturbed(before))
  })

  test('does not read records a second time', async () => {
    await expect(changed(before, before, { acceptChanges: true, from: 1 })).rejects.toThrow('a second time')
  })

  test('is foretold by checkState, which alters nothing', async () => {
    const { run, load, state } = await stopped(before, after)
    const saved = fs.readFileSync(`${state}/data.mdb`)
    const { changes, refusal } = checkState(await load(), { state })
    expect(changes.map(({ name, outcome }) => `${name}: ${outcome}`)).toEqual([
      'the input raw: kept',
      'the delta step of s: kept',
      'the window step of s: changed',
    ])
    await expect(run()).rejects.toThrow(refusal.message)
    expect(checkState(await load(), { state, acceptChanges: true }).refusal).toBeUndefined()
    expect(fs.readFileSync(`${state}/data.mdb`).equals(saved)).toBe(true)
  })
})

test.each([
  ['https://u:p@h/x?api_key=1&signal=flow', 'https://h/x?api_key=&signal=flow'],
  ['https://h/x?keys=flow&X-Amz-Signature=1&key=2', 'https://h/x?keys=flow&X-Amz-Signature=&key='],
  ['{"tag": "flow", "accessToken": "1"}', '{"tag": "flow", "accessToken": ""}'],
  ['password=1&passes=2', 'password=&passes=2'],
])('of %s, a position depends on %s', (text, rest) => {
  expect(withoutCredentials(text)).toBe(rest)
})

test.each([
  ['signal=flow&token=a', null],
  ['signal=pressure&token=b', 9000],
])(
  'a counter that was polled with signal=pressure&token=a, and then with %s, gives %s',
  async (query, increase) => {
    const { url, requests } = await serve(() => ({ t: requests.length, id: 'a', v: 9000 * requests.length }))
    const polled = (query) =>
      model({
        kind: 'DataStream',
        protocol: `a sc:HttpPoll ; sc:url "${url}/?${query}" ; sc:interval "PT1H"`,
        format: 'a sc:Json',
        schema: TIME + KEY + property('v', 'sc:delta []'),
      })
    const { run, remodel } = project(polled('signal=pressure&token=a'))
    await run({ limit: 1 })
    remodel(polled(query))
    expect((await run({ limit: 1, acceptChanges: true })).events).toMatchObject([{ v: increase }])
  },
)
