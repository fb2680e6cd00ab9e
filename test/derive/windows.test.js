import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { createAssigner } from '../../src/time/assigners.ts'
import { model, property, RAW_KEY, RAW_TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'
import { readings } from '../windows/support.js'

const HOUR = 3_600_000
const iso = (time) => new Date(time).toISOString().slice(0, 16)

describe('calendar windows', () => {
  test.each([
    ['"P1D"', 'Europe/Berlin', '2026-03-29T12:00Z', '2026-03-28T23:00', 23, 20_541],
    ['"P1D"', 'America/Santiago', '2026-09-06T12:00Z', '2026-09-06T04:00', 23, 20_702],
    ['"P1W"', 'Europe/Berlin', '2026-10-25T22:30Z', '2026-10-18T22:00', 169, 2964],
    ['"P1M"', 'America/New_York', '2024-03-01T04:59Z', '2024-02-01T05:00', 29 * 24, 649],
    ['"P3M"', 'UTC', '1969-12-31T00:00Z', '1969-10-01T00:00', 92 * 24, -1],
    ['"P1Y"', '+02:00', '2026-12-31T22:00Z', '2026-12-31T22:00', 365 * 24, 57],
    ['"P1M" ; sc:anchor "2026-01-31T06:00"', 'UTC', '2026-03-01T00:00Z', '2026-02-28T06:00', 31 * 24, 1],
    [
      '"PT8H" ; sc:anchor "2026-10-24T06:00+02:00"',
      'Europe/Berlin',
      '2026-10-25T01:30Z',
      '2026-10-24T20:00',
      9,
      2,
    ],
    ['"PT1H"', 'Europe/Berlin', '2026-10-25T01:30Z', '2026-10-25T01:00', 1, 498_025],
    ['"PT1H"', 'Asia/Kolkata', '2026-01-01T00:00Z', '2025-12-31T23:30', 1, 490_896],
  ])('%s in %s at %s start at %s and have %d hours', async (size, zone, at, start, hours, id) => {
    const sensor = `sc:window [ a sc:Tumbling ; sc:size ${size} ; sc:timeZone "${zone}" ]`
    const { events } = await runModel(model({ sensor }), `t,id,v\n${Date.parse(at)},a,1\n`)
    expect(
      events.map(({ window }) => [iso(window.start), (window.end - window.start) / HOUR, window.id]),
    ).toEqual([[start, hours, id]])
  })

  test.each(['Europe/Berlin', 'Australia/Lord_Howe', 'America/Havana', 'Pacific/Apia'])(
    'in %s each moment is in the day that its clocks show',
    (timeZone) => {
      const days = createAssigner({ size: 24 * HOUR, advance: 24 * HOUR, anchor: 0, calendar: { timeZone } })
      const format = new Intl.DateTimeFormat('en-CA', { timeZone })
      const wrong = []
      for (let time = Date.parse('2011-01-01Z'); time < Date.parse('2012-02-01Z'); time += HOUR / 2) {
        const id = Date.parse(format.format(time)) / (24 * HOUR)
        if (days.firstId(time) !== id || days.lastId(time) !== id) wrong.push(iso(time))
      }
      expect(wrong).toEqual([])
    },
  )

  test.each([
    ['a sc:Tumbling ; sc:size "P1D" ; sc:timeZone "Berlin"', /no time zone/],
    ['a sc:Sliding ; sc:size "P1M" ; sc:advance "P1D"', /advance by months/],
    ['a sc:Tumbling ; sc:size "P1M2D"', /whole months/],
  ])('%s is refused', async (window, message) => {
    expect(await findingsOf(model({ sensor: `sc:window [ ${window} ]` }))).toEqual([
      expect.stringMatching(message),
    ])
  })
})

const averaging = (v, { unit = 'DEG', window = 'a sc:Tumbling ; sc:size "PT10S"', more = '', format } = {}) =>
  model({
    format,
    raw: RAW_TIME + RAW_KEY + property('v', `sc:unit unit:${unit}`),
    v,
    sensor: `sc:window [ ${window} ] ${more}`,
  })
const meansOf = async (turtle, rows) =>
  (await runModel(turtle, ['t,id,v', ...rows.map(([t, v]) => `${t},a,${v}`)].join('\n'))).events.map(
    ({ v }) => Object.values(v)[0],
  )

describe('sc:CircularMean', () => {
  test.each([
    [[350, 10], '', 0],
    [[-20, 700], '', 340],
    [[90, 270], '', null],
    [[359.6, 359.8], '; sc:resolution 0.1', 359.7],
    [[359, 0, 0], '; sc:resolution 1', 0],
    [[90, 180], '; sc:unit unit:REV', 0.375],
  ])('of %j %s is %s', async (values, terms, mean) => {
    expect(await meansOf(averaging(`sc:aggregate sc:CircularMean ${terms}`), [...values.entries()])).toEqual([
      mean,
    ])
  })

  test('takes only angles', async () => {
    expect(await findingsOf(averaging('sc:aggregate sc:CircularMean', { unit: 'BAR' }))).toEqual([
      expect.stringContaining('takes angles'),
    ])
  })
})

describe('sc:TimeWeightedMean', () => {
  const MEAN = 'sc:aggregate sc:TimeWeightedMean'

  test.each(['a sc:Sliding ; sc:size "PT0.02S" ; sc:advance "PT0.01S"', 'a sc:Session ; sc:gap "PT0.008S"'])(
    'is the mean over each millisecond, whatever the order of arrival, in %s',
    async (window) => {
      const holds = async (all) => {
        const rows = all.map((row, i) => ({ ...row, v: i }))
        const turtle = averaging(MEAN, { window, more: '; sc:tolerance "PT1S"', format: 'a sc:Json' })
        for (const {
          id,
          v,
          window: { start, end },
        } of (await runModel(turtle, JSON.stringify(rows))).events) {
          const own = rows.filter((row) => row.id === id).sort((a, b) => a.t - b.t)
          const from = Math.max(start, own[0].t)
          const held = Array.from({ length: end - from }, (_, i) => own.findLast(({ t }) => t <= from + i).v)
          expect(v.timeWeightedMean).toBeCloseTo(held.reduce((a, b) => a + b) / held.length, 10)
        }
      }
      await fc.assert(fc.asyncProperty(readings, holds), { numRuns: 15 })
    },
  )

  test('stays right over many values, and is null rather than wrong after one that is far out of order', async () => {
    const rows = Array.from({ length: 1000 }, (_, i) => [10 * i, i])
    const turtle = averaging(MEAN, { more: '; sc:tolerance "PT0S"' })
    expect(await meansOf(turtle, rows)).toEqual([499.5])
    expect(await meansOf(turtle, [...rows, [9505, 2950]])).toEqual([500.5])
    expect(await meansOf(turtle, [...rows, [5, 1]])).toEqual([null])
  })
})
