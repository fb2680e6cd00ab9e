import { spawnSync } from 'node:child_process'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { CLI } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { model, PREFIXES } from '../support/models.js'
import { decode, field } from './support/decode.js'

test.each([
  ['array', () => `[${'{},'.repeat(5_000_000)}{}]`],
  ['object', () => `{${Array.from({ length: 1_200_000 }, (_, i) => `"k${i}":1`)}}`],
])('a 15 MB record with an undescribed %s is read in a heap of 64 MB', (_, bulk) => {
  const { root } = folderWith({
    'model.ttl': PREFIXES + model({ format: 'a sc:Json' }),
    in: `{"t":1,"id":"a","bulk":${bulk()},"v":2}\n`,
  })
  const args = ['--max-old-space-size=64', CLI, 'run', 'model.ttl', '--sink', '-']
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd: root, encoding: 'utf8' })
  expect(jsonLines(stdout), stderr).toEqual([{ timestamp: 1, id: 'a', v: 2 }])
})

test('a long record gives the values that a short one gives', () => {
  const key = fc.constantFrom('a', 'b', 'c', 'x', '0', '":[')
  const { tree } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(fc.nat(9), key),
      tie('tree'),
      fc.array(tie('value'), { maxLength: 2 }),
    ),
    tree: fc.dictionary(key, tie('value'), { maxKeys: 4 }),
  }))
  const at = (path, terms) => ({ ...field(path.join('.'), 'any', terms), path })
  const fields = fc.subarray(
    [at(['a']), at(['b', 'c']), at(['b', null]), at(['c', null, 'a']), at(['p'], { parts: [['b', 0]] })],
    { minLength: 1 },
  )
  const holds = async (value, fields, isNested, indent) => {
    const read = async (blanks) => {
      const record = `{${blanks}${JSON.stringify(value, null, indent).slice(1)}`
      const options = { fields, records: isNested ? ['r'] : undefined }
      const rows = await decode('Json', [isNested ? `{"r":${record}}` : record], options)
      return rows.map(({ cells, reason }) => cells ?? reason.replace(/^(\S+).* (stands where)/, '$1 $2'))
    }
    expect(await read(' '.repeat(1 << 18))).toEqual(await read(''))
  }
  return fc.assert(fc.asyncProperty(tree, fields, fc.boolean(), fc.nat(1), holds), { numRuns: 200 })
})
