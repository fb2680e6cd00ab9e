import { expect, test } from 'vitest'
import { csv } from '../../src/formats/csv/decoder.ts'
import { BatchBuilder } from '../../src/formats/rows/batch-builder.ts'
import { Decoding } from '../../src/runtime/feed/decoding.ts'
import { field } from '../formats/support/decode.js'
import { KEY, model, property, RAW_KEY, RAW_VALUE, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'

const MIDNIGHT = Date.UTC(2026, 9, 25)
const minutes = (time) => (time - MIDNIGHT) / 60_000
const ROWS = ['02:00,a', '02:30,a', '02:00,b', '02:00,a', '02:00,b', '02:30,a', '03:00,a']
const MINUTES = [0, 30, 0, 60, 60, 90, 120]
const INPUT = `t,id,v\n${ROWS.map((row, i) => `2026-10-25 ${row},${i}\n`).join('')}`
const raw = property('t', 'sc:timeZone "Europe/Berlin"') + RAW_KEY + RAW_VALUE

test('each key passes through the repeated hour by itself', async () => {
  const { events } = await runModel(model({ raw }), INPUT)
  expect(events.map(({ timestamp }) => minutes(timestamp))).toEqual(MINUTES)
})

test('it is resolved before the records are put in order', async () => {
  const { events } = await runModel(model({ raw, sensor: 'sc:reduce [ ]' }), INPUT)
  expect(events.map(({ timestamp }) => minutes(timestamp))).toEqual(MINUTES.toSorted((a, b) => a - b))
})

test('a feed that starts again after any record gives the same times', async () => {
  const fields = [field('t', 'dateTime', { timeZone: 'Europe/Berlin' }), field('id', 'string')]
  async function read(checkpoint) {
    const settings = { header: true, maxRecordSize: 1000 }
    const builder = new BatchBuilder(fields, settings)
    const decoding = new Decoding(
      { keyColumns: [1], format: { type: 'Csv' }, fields },
      await csv.create(settings, fields, builder, {}),
      builder,
      checkpoint,
    )
    const chunks = [{ document: { position: {}, id: 'in' }, bytes: Buffer.from(INPUT), last: false }]
    return decoding.decode({ chunks }, 0).next().value
  }
  const first = await read({})
  for (const taken of ROWS.keys()) {
    const { batch } = await read(JSON.parse(JSON.stringify(first.progress(taken).checkpoint)))
    expect(Array.from(batch.rows, (row) => minutes(batch.columns[0][row]))).toEqual(MINUTES.slice(taken))
  }
})

test('a count since 1970 may follow a local clock', async () => {
  const time = property('t', 'sc:unit unit:SEC ; sc:localEpoch true ; sc:timeZone "Europe/Berlin"')
  const two = MIDNIGHT / 1000 + 7200
  const { events } = await runModel(
    model({ raw: time + RAW_KEY, schema: TIME + KEY }),
    `t,id\n${two},a\n${two},a\n`,
  )
  expect(events.map(({ timestamp }) => minutes(timestamp))).toEqual([0, 60])
})

test('records that sc:where skips do not move the times of those it selects', async () => {
  const sensor = 'sc:where [ sc:from "id" ; sc:oneOf ( "b" ) ]'
  const { events } = await runModel(model({ raw, sensor, schema: TIME + property('v') }), INPUT)
  expect(events.map(({ timestamp }) => minutes(timestamp))).toEqual([0, 60])
})
