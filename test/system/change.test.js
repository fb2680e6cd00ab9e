// One of three sensors is changed while its input goes on. The other two must not notice.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { startMosquitto } from '../../scripts/services/mosquitto.mjs'
import { cli, startCli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { KEY, PREFIXES, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'

const START = Math.floor(Date.now() / 60_000) * 60_000 - 600_000
const readings = (from, to) =>
  Array.from({ length: to - from }, (_, i) => from + i).map(
    (n) => `{"t":${START + n * 1000},"id":"${'ab'[n % 2]}","v":${n * n}}\n`,
  )

const sensor = (
  name,
  terms,
  v,
) => `:${name} sc:source :raw ${terms} ; sc:schema ( ${TIME + KEY + property('v', v)} ) ;
  sc:sink [ a sc:FileSink ; sc:path "${name}.jsonl" ] .\n`
const tumbling = (size) => `; sc:window [ a sc:Tumbling ; sc:size "${size}" ]`

const modelOf = (protocol, size) => `${PREFIXES}
  :raw a sc:DataStream ; sc:protocol [ ${protocol} ] ; sc:format [ a sc:Json ] ;
    sc:schema ( ${RAW_TIME + RAW_KEY + property('v', 'sc:runtimeType xsd:double')} ) .
  ${sensor('energy', tumbling('PT20S'), 'sc:delta [] ; sc:aggregate sc:Sum')}
  ${sensor('copy', '', '')}
  ${sensor('peaks', tumbling(size), 'sc:aggregate sc:Max')}`

async function overMqtt() {
  const broker = await startMosquitto()
  onTestFinished(() => broker.remove())
  const args = ['-h', '127.0.0.1', '-p', `${broker.port}`, '-q', '1', '-t', 'raw', '-l']
  return {
    protocol: `a sc:Mqtt ; sc:url "mqtt://127.0.0.1:${broker.port}" ; sc:topic "raw"`,
    // The broker keeps nothing for an adapter that has never subscribed, except a retained message.
    sendFirst: (_, [line]) => execFileSync('mosquitto_pub', [...args, '-r'], { input: line }),
    send: (_, lines) => execFileSync('mosquitto_pub', args, { input: lines.join('') }),
  }
}

const fromFile = async () => ({
  protocol: 'a sc:File ; sc:path "in.jsonl"',
  send: ({ at }, lines) => fs.appendFileSync(at('in.jsonl'), lines.join('')),
})

async function plant(createSource) {
  const { protocol, send, sendFirst = send } = await createSource()
  const folder = folderWith({ 'model.ttl': modelOf(protocol, 'PT10S'), 'in.jsonl': '' })
  const eventsOf = (name) =>
    fs.existsSync(folder.at(`${name}.jsonl`)) ? jsonLines(folder.read(`${name}.jsonl`)) : []
  const command = (name, ...more) => [name, 'model.ttl', '--state', 'state', ...more]
  sendFirst(folder, readings(0, 1))
  return {
    eventsOf,
    send: (from, to) => send(folder, readings(from, to)),
    change: (size) => folder.write('model.ttl', modelOf(protocol, size)),
    cli: (...args) => cli(command(...args), { cwd: folder.root }),
    start: (...flags) => startCli(command('run', ...flags), { cwd: folder.root }),
    hasRead: (count) => expect.poll(() => eventsOf('copy').length).toBe(count),
  }
}

async function stop(adapter) {
  adapter.child.kill('SIGTERM')
  expect((await adapter.exited).status).toBe(0)
}

test.each([
  ['an MQTT broker', overMqtt],
  ['a followed file', fromFile],
])('a sensor is changed while records wait in %s', async (_, createSource) => {
  const undisturbed = await plant(createSource)
  const whole = undisturbed.start()
  await undisturbed.hasRead(1)
  undisturbed.send(1, 62)
  await undisturbed.hasRead(62)
  await stop(whole)

  const changed = await plant(createSource)
  const first = changed.start()
  await changed.hasRead(1)
  changed.send(1, 25)
  await changed.hasRead(25)
  changed.change('PT15S')
  const forecast = await changed.cli('check')
  expect(forecast.status).toBe(2)
  expect(forecast.stderr).toMatch(
    /keep: the delta step of energy.*the window step of peaks has changed.*"PT15S"/s,
  )
  await stop(first)
  changed.send(25, 45)
  expect((await changed.cli('run')).status).toBe(2)
  const second = changed.start('--accept-changes')
  changed.send(45, 62)
  await changed.hasRead(62)
  await stop(second)

  expect(undisturbed.eventsOf('energy')).toHaveLength(6)
  for (const name of ['energy', 'copy']) expect(changed.eventsOf(name)).toEqual(undisturbed.eventsOf(name))
  const peaks = changed.eventsOf('peaks').filter(({ id }) => id === 'a')
  expect(peaks.map(({ v }) => Math.sqrt(v.max))).toEqual([8, 18, 28, 44, 58])
  expect(peaks[2].window).toMatchObject({ count: 2, partial: true })
})
