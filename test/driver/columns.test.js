import fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { identityReader } from '../../src/core/batch.ts'
import { Driver } from '../../src/driver/driver.ts'
import { KeyTable } from '../../src/driver/key-table.ts'
import { KEY, model, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'

const raw = RAW_TIME + RAW_KEY + RAW_VALUE + property('w', 'sc:runtimeType xsd:double')
const ROWS = `t,id,v,w\n${Array.from({ length: 1200 }, (_, t) => `${t},${'ab'[t % 2]},${t >> 2},${t % 7 || ''}\n`).join('')}`

afterEach(() => vi.restoreAllMocks())

/** The largest batch that a stateful step took, and what it gave for that. */
async function passage(v, sensor = '', w = '') {
  const process = vi.spyOn(Driver.prototype, 'process')
  await runModel(model({ raw, schema: TIME + KEY + property('v', v) + property('w', w), sensor }), ROWS)
  const sizes = process.mock.calls.map(([{ rows }]) => rows.length)
  const at = sizes.indexOf(Math.max(...sizes))
  return [process.mock.calls[at][0], process.mock.results[at].value]
}

const isTyped = (column) => column instanceof Float64Array

test('a step shares the columns that it only passes on', async () => {
  const [input, output] = await passage('sc:delta []')
  expect(output.columns.map((column, i) => column === input.columns[i])).toEqual([true, true, false, true])
  expect(output.columns.map(isTyped)).toEqual([true, false, true, true])
})

test("a window's results are typed columns", async () => {
  const [, output] = await passage(
    'sc:aggregate sc:Mean',
    'sc:window [ a sc:Tumbling ; sc:size "PT0.01S" ]',
    'sc:aggregate sc:Max',
  )
  expect(output.columns.slice(0, 4).map(isTyped)).toEqual([true, false, true, true])
})

test("the decoder's codes for a key reach the driver", async () => {
  const [{ columns }] = await passage('sc:delta []')
  expect([...columns[1].codes.subarray(1100, 1104)]).toEqual([1, 2, 1, 2])
})

test('a key is found by its text, whatever the codes say', () => {
  const cell = fc.constantFrom('a', 'b', '7', 7, 7n, 7.5, 4103, null, true)
  const rows = fc.array(fc.record({ cells: fc.tuple(cell, cell), code: fc.nat(2), isKept: fc.boolean() }))
  const holds = (batches, keys) => {
    const table = new KeyTable(Infinity, '', () => false)
    for (const batch of batches) {
      const codes = Uint32Array.from(batch, ({ code }) => code)
      const columns = [0, 1].map((i) =>
        Object.assign(
          batch.map(({ cells }) => cells[i]),
          { codes },
        ),
      )
      table.begin(columns, keys)
      for (const [row, { isKept }] of batch.entries()) {
        const key = identityReader(columns, keys)(row)
        const known = table.find(key)
        const entry = table.open(row)
        expect(entry).toMatchObject({ key, state: known?.state })
        expect(table.find(key)).toBe(entry)
        entry.state = isKept ? row : undefined
        table.close(entry)
      }
    }
  }
  fc.assert(fc.property(fc.array(rows), fc.constantFrom([], [0], [0, 1]), holds))
})
