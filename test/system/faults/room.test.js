import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { expect, inject, onTestFinished, test } from 'vitest'
import { startKafka } from '../../../scripts/services/kafka.mjs'
import { startCli } from '../../support/cli.js'
import { faultsBetween } from './checker.js'
import {
  deviceFor,
  gateway,
  PATIENCE,
  reading,
  readingsIn,
  readingsUpTo,
  stopAfter,
  toKafka,
} from './support.js'

const mosquitto = inject('mosquitto')
const DEDUPE = 'sc:dedupe [ sc:within "PT1H" ]'
const NOTE = 'n'.repeat(1000)

const says = (running, text) => expect.poll(() => running.stderr, PATIENCE).toMatch(text)

async function send(publish, from, to) {
  for (let v = from; v < to; v += 50)
    await Promise.all(Array.from({ length: 50 }, (_, i) => publish(reading(v + i, NOTE))))
}

const MOUNT = ['-Urm', 'sh', '-c', 'mount -t tmpfs -o size=12m none "$0" && echo && exec cat']
const canMount = spawnSync('unshare', [...MOUNT, '/tmp'], { input: '' }).status === 0

/** A file system of 12 MB in a namespace of its own, which goes with the test. */
async function smallDisk({ at }) {
  fs.mkdirSync(at('disk'))
  const holder = spawn('unshare', [...MOUNT, at('disk')])
  onTestFinished(() => holder.kill())
  await once(holder.stdout, 'data')
  const root = `/proc/${holder.pid}/root${at('disk')}`
  return {
    state: `${root}/state`,
    fill: () => expect(() => fs.writeFileSync(`${root}/ballast`, Buffer.alloc(12 << 20))).toThrow('ENOSPC'),
    free: () => fs.rmSync(`${root}/ballast`),
  }
}

/** Makes writes fail as a full disk does, where nothing may be mounted. */
function sizeLimit({ at }) {
  const limit = ({ child }, size) => execFileSync('prlimit', [`--pid=${child.pid}`, `--fsize=${size}:`])
  return {
    state: at('state'),
    fill: (running) => limit(running, fs.statSync(at('state/data.mdb')).size),
    free: (running) => limit(running, 'unlimited'),
  }
}

const DISKS = [
  ['a limit on file size', sizeLimit, '0', /cannot write to the state folder/],
  ['a full file system', smallDisk, '0', /cannot write to the state folder.*No space/],
  ["the disk's floor", smallDisk, '3MB', /sources are paused: the disk|cannot write/],
]

test.for(DISKS)(
  '%s loses nothing, even with a kill, and work resumes when there is room',
  async ([name, makeDisk, floor, warning], { skip }) => {
    skip(makeDisk === smallDisk && !canMount, 'this system lets no user mount a small file system')
    const [kafka, topic] = [inject('kafka'), name.replace(/\W/g, '-')]
    const folder = gateway(mosquitto, topic, `${DEDUPE} ; ${toKafka(kafka, topic)}`)
    const disk = await makeDisk(folder)
    const start = () =>
      startCli(['run', 'model.ttl', '--state', disk.state, '--disk-floor', floor], { cwd: folder.root })
    let running = start()
    const publish = await deviceFor(running, mosquitto, topic)
    await send(publish, 0, 50)

    disk.fill(running)
    await send(publish, 50, 1500)
    await says(running, warning)
    // Whatever it had acknowledged and not saved would now be gone.
    running.child.kill('SIGKILL')
    expect((await running.exited).status, running.stderr).toBe(null)

    running = start()
    if (makeDisk === sizeLimit) disk.fill(running)
    await says(running, warning)
    disk.free(running)
    await stopAfter(running, 1500, kafka, topic)
    expect(running.stderr).toMatch(/can be written again|there is room again/)
    expect(running.stderr.split('\n').length, running.stderr).toBeLessThan(15)
    expect(faultsBetween(readingsUpTo(1500), await readingsIn(kafka, topic))).toEqual([])
  },
)

test('at the quota sources pause, nothing is dropped, and work resumes when Kafka is back', async () => {
  const kafka = await startKafka()
  onTestFinished(() => kafka.remove())
  await kafka.stop('SIGKILL')
  const { root, at } = gateway(mosquitto, 'quota', `${DEDUPE} ; ${toKafka(kafka, 'quota')}`)
  const start = () => startCli(['run', 'model.ttl', '--state', 'state', '--quota', '200kB'], { cwd: root })
  let running = start()
  await send(await deviceFor(running, mosquitto, 'quota'), 0, 5000)
  await says(running, 'sources are paused: the outbox has reached its --quota of 200 kB')
  expect(fs.statSync(at('state/data.mdb')).size).toBeLessThan(3e6)
  running.child.kill('SIGKILL')
  await running.exited

  running = start()
  await says(running, 'sources are paused')
  await kafka.start()
  await stopAfter(running, 5000, kafka, 'quota')
  expect(faultsBetween(readingsUpTo(5000), await readingsIn(kafka, 'quota'))).toEqual([])
})
