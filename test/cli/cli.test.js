import { once } from 'node:events'
import { expect, test } from 'vitest'
import { cli, startCli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { model, PREFIXES } from '../support/models.js'

const files = () =>
  folderWith({
    'm.ttl': PREFIXES + model({ v: 'sc:maxValue 5' }),
    'bad.ttl': PREFIXES + model({ v: 'sc:maxVaule 5' }),
    'glob.ttl': PREFIXES + model({ protocol: 'a sc:File ; sc:path "**/*.csv"' }),
    in: 't,id,v\n1,a,1\n2,a,9\n3,a,x\n4,a,2\n',
    'lacking.csv': 't,id\n1,a\n',
    'rejected.csv': 't,id,v\nx,a,1\n',
    'expected.jsonl': '{"timestamp":1,"id":"a","v":7}\n',
  })

test.each([
  ['check m.ttl', 0, /^ok/],
  ['check bad.ttl', 2, /^bad.ttl:3:\d+: /],
  ['run bad.ttl', 2, /^bad.ttl:3:\d+: /],
  ['run nothing.ttl', 2, /no model file/],
  ['rnu m.ttl', 2, /Did you mean run/],
  ['run m.ttl --limit many', 2, /--limit/],
  ['run m.ttl --from yesterday', 2, /--from/],
  ['run m.ttl --sensor z', 2, /z/],
  ['run m.ttl --sink in', 2, /both read and written/],
  ['run glob.ttl --sink rejected.csv', 2, /among the input files/],
  ['run glob.ttl --sink rejected.csv --state new', 2, /among the input files/],
  ['run m.ttl --report in', 2, /both read and written/],
  ['run m.ttl --sink out --dead-letters out', 2, /written twice/],
  ['run m.ttl --report .', 2, /is a folder/],
  ['run m.ttl --sink ftp://a/b', 2, /--sink takes/],
  ['run m.ttl --sink blob9://x', 2, /no sink knows the scheme blob9/],
  ['run m.ttl --sink kafka://127.0.0.1:1/', 2, /--sink takes kafka:\/\/host:port\/topic, not/],
  ['run m.ttl --sink postgres://127.0.0.1:1/a?b=c', 2, /^the only parameter/],
  ['check m.ttl --state mistyped', 0, /warning: mistyped holds no state/],
  ['run m.ttl --input nothing.csv', 1, /nothing.csv/],
  ['run m.ttl --input lacking.csv', 1, /"v"/],
  ['run m.ttl --input rejected.csv', 1, /rejected/],
  ['test m.ttl', 1, /event 1 differs/],
  ['units convert 1 M SEC', 2, /does not convert/],
])('%s ends with %i', async (command, expected, message) => {
  const { status, stdout, stderr } = await cli(command.split(' '), { cwd: files().root })
  expect([status, stdout], stderr).toEqual([expected, ''])
  expect(stderr).toMatch(message)
  expect(stderr).not.toMatch(/^\s+at |a fault in streamconnect/m)
})

test.each(['', 'run', 'check', 'explain', 'test', 'describe', 'units'])(
  '%s --help has an example',
  async (command) => {
    const { status, stdout } = await cli([command, '--help'].filter(Boolean))
    expect(status).toBe(0)
    expect(stdout).toMatch(/Examples?:\n {2}streamconnect /)
  },
)

test('a negative value is no option', async () => {
  expect((await cli(['units', 'convert', '-40', 'DEG_F', 'DEG_C'])).stdout).toBe('-40\n')
})

test('events, dead letters and the report account for every record', async () => {
  const folder = files()
  const { status, stdout, stderr } = await cli('run m.ttl --dead-letters d --report r'.split(' '), {
    cwd: folder.root,
  })
  expect([status, jsonLines(stdout).map(({ v }) => v)]).toEqual([0, [1, 2]])
  expect(
    jsonLines(folder.read('d'))
      .map(({ kind, position }) => `${kind} ${position.line}`)
      .sort(),
  ).toEqual(['filtered 3', 'rejected 4'])
  expect(JSON.parse(folder.read('r')).sensors.s).toMatchObject({
    read: 4,
    rejected: 1,
    filtered: 1,
    passed: 2,
  })
  expect(stderr).toContain('s: 4 read, 1 rejected, 1 filtered, 2 published')
})

test.each([
  ['its reader goes, as under head', (child) => child.stdout.destroy()],
  ['SIGINT', (child) => child.kill('SIGINT')],
  ['SIGTERM', (child) => child.kill('SIGTERM')],
])('an endless run ends with 0 and a summary: %s', async (_, end) => {
  const running = startCli(['run', 'm.ttl', '--loop'], { cwd: files().root })
  await once(running.child.stdout, 'data')
  end(running.child)
  const { status, stderr } = await running.exited
  expect(status, stderr).toBe(0)
  expect(stderr).toMatch(/s: [\d,]+ read/)
  expect(stderr).not.toContain('error')
})

test('test --update records the events, and names the records that it dropped', async () => {
  const folder = files()
  const { status, stderr } = await cli(['test', 'm.ttl', '--update'], { cwd: folder.root })
  expect(status).toBe(0)
  expect(stderr).toMatch(/rejected at in:4: v: "x" is not a number/)
  expect(folder.read('expected.jsonl')).toContain('{"timestamp":4,"id":"a","v":2}')
})
