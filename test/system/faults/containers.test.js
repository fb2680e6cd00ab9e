import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { CLI } from '../../support/cli.js'
import { folderWith } from '../../support/folder.js'
import { model, PREFIXES } from '../../support/models.js'

/** Its program is process 1, as in a container. */
const OWN_IDS = ['-Urpf', '--kill-child']

test('a folder that process 1 of another container holds is refused, until that is killed', async ({
  skip,
}) => {
  skip(spawnSync('unshare', [...OWN_IDS, 'true']).status !== 0, 'this user may not make a namespace')
  const turtle = model({ kind: 'DataStream', sensor: 'sc:sink [ a sc:Discard ]' })
  const { root } = folderWith({ 'model.ttl': PREFIXES + turtle, in: 't,id,v\n1,a,broken\n' })
  function start() {
    const command = [process.execPath, CLI, 'run', 'model.ttl', '--state', 'state']
    const child = spawn('unshare', [...OWN_IDS, ...command], { cwd: root })
    onTestFinished(() => child.kill('SIGKILL'))
    return child
  }
  async function untilItSays({ stderr }, words) {
    let said = ''
    stderr.on('data', (more) => {
      said += more
    })
    await expect.poll(() => said, { timeout: 60_000 }).toContain(words)
  }

  const holder = start()
  await untilItSays(holder, 'rejected')
  const second = start()
  const [said, [status]] = await Promise.all([text(second.stderr), once(second, 'close')])
  expect(said).toMatch(/^error: the state folder .* is in use by a process in another container\. Stop .*\n$/)
  expect(status).toBe(1)

  holder.kill('SIGKILL')
  await once(holder, 'close')
  fs.appendFileSync(`${root}/in`, '2,a,torn\n')
  await untilItSays(start(), 'torn')
})
