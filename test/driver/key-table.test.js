import fc from 'fast-check'
import { expect, test } from 'vitest'
import { KeyTable } from '../../src/driver/key-table.ts'

test('keys that have gone idle are neither counted, found nor saved, and do not pile up', () =>
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 4000 }), fc.integer({ min: 1, max: 50 }), (keys, stay) => {
      const table = new KeyTable(stay + 1, 'too many keys', () => false)
      const [column, expected] = [Array.from({ length: 6000 }, (_, row) => `${row % keys}`), new Map()]
      table.restore([])
      table.begin([column], [0])
      function put(row, state) {
        table.close(Object.assign(table.open(row), { state }))
        expected.set(column[row], state)
      }
      for (const row of column.keys()) {
        if (row >= stay) put(row - stay, undefined)
        put(row, row)
      }
      const states = [...expected.values()].filter((state) => state !== undefined)
      expect(table.size).toBe(states.length)
      expect(new Set(Array.from(table.live(), ({ state }) => state))).toEqual(new Set(states))
      expect([...table.save()]).toEqual([...expected].map(([key, state]) => [key, state && [state, null, 0]]))
      expect(table.entries.size).toBeLessThan(1200)
    }),
    { numRuns: 20 },
  ))
