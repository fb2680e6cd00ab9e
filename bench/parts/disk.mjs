// What a slow stream writes to the disk, which is what wears an SD card out. It reads Linux's count for the process.
import assert from 'node:assert'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout } from 'node:timers/promises'
import mqtt from 'mqtt'
import { startMosquitto } from '../../scripts/services/mosquitto.mjs'
import { eventOf } from '../baselines/event.mjs'
import { wellsFrom, whileRunning } from '../live.mjs'
import { CLI } from '../measure.mjs'
import { under } from '../targets.mjs'
import { asJson, createWells } from '../wells.mjs'

const PER_SECOND = 10
/** In seconds. The first are not counted. */
const [SETTLING, TIMED] = [15, Number(process.env.SECONDS_TIMED ?? 60)]
const DEVICES = 10

const writtenBy = (pid) => Number(fs.readFileSync(`/proc/${pid}/io`, 'utf8').match(/^write_bytes: (\d+)/m)[1])

/** Messages that each become an event. */
function* messages() {
  const cellsAt = createWells()
  for (let row = 0; ; row++) {
    const message = asJson(cellsAt(row).with(1, `well-${row % DEVICES}`))
    if (eventOf(JSON.parse(message))) yield message
  }
}

/** In GB. `files` is how many are followed, or 0 for MQTT. */
async function writtenInADay(cwd, url, name, { files = 0, flags = [] }) {
  const folder = path.join(cwd, name)
  const at = (topic) => `a sc:Mqtt ; sc:url "${url}" ; sc:topic "${name}/${topic}"`
  const fileAt = (index) => path.join(folder, `${index % files}.jsonl`)
  const all = messages()
  const client = await mqtt.connectAsync(url)
  let [sent, received] = [0, 0]
  function send() {
    const { value } = all.next()
    if (files) fs.appendFileSync(fileAt(sent), `${value}\n`)
    else client.publish(`${name}/in`, value, { qos: 1, retain: sent === 0 })
    sent++
  }
  async function sendFor(seconds) {
    const [start, first] = [performance.now(), sent]
    while (sent < first + seconds * PER_SECOND) {
      send()
      await setTimeout(start + ((sent - first) * 1000) / PER_SECOND - performance.now())
    }
  }
  async function allArrived() {
    for (const end = Date.now() + 60_000; received < sent; await setTimeout(100))
      assert(Date.now() < end, `${sent - received} events are missing`)
  }
  client.on('message', () => received++)
  await client.subscribeAsync(`${name}/out`, { qos: 1 })
  fs.mkdirSync(folder)
  fs.writeFileSync(
    path.join(folder, 'model.ttl'),
    wellsFrom(files ? 'a sc:File ; sc:path "*.jsonl"' : at('in'), at('out')),
  )
  do send()
  while (sent < files)

  return whileRunning([CLI, 'run', 'model.ttl', ...flags], { cwd: folder }, async (_, pid) => {
    await allArrived()
    await sendFor(SETTLING)
    const before = writtenBy(pid)
    await sendFor(TIMED)
    const bytes = writtenBy(pid) - before
    await allArrived()
    assert.equal(received, sent)
    assert(bytes > 0, 'this file system does not count writes. Point TMPDIR at a disk')
    return (bytes * 86_400) / TIMED / 1e9
  }).finally(() => client.end(true))
}

export default async function disk(cwd) {
  const { url, remove } = await startMosquitto()
  const cases = {
    mqtt: {},
    interval: { flags: ['--commit-interval', '5s'] },
    file: { files: 1 },
    folder: { files: 1000 },
  }
  const [plain, waiting, file, folder] = await Promise.all(
    Object.entries(cases).map(([name, terms]) => writtenInADay(cwd, url, name, terms)),
  ).finally(remove)
  return [
    { workload: 'written in a day, 10 events a second, MQTT to MQTT', ...under(8, plain, 'GB') },
    { workload: 'the same with --commit-interval 5s', ...under(1, waiting, 'GB') },
    {
      workload: 'the same from a followed folder of 1,000 files',
      baseline: `one file: ${file.toFixed(1)} GB`,
      ...under(1.1, folder / file, '×'),
    },
  ]
}
