// Against pysparkplug and Mosquitto.
import { expect, onTestFinished, test } from 'vitest'
import { startMosquitto } from '../../scripts/services/mosquitto.mjs'
import { startEdgeNode } from '../../scripts/services/sparkplug.mjs'
import { cli } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { PREFIXES } from '../support/models.js'
import { running } from './support/devices.js'
import { relayTo } from './support/relay.js'

const T0 = Date.UTC(2026, 0, 1)
const heat = (value) => ({ name: 'Zone 1/Heat', type: 'FLOAT', value, unit: '°F' })
const tilt = (value) => ({ name: 'Tilt', type: 'INT16', value })

async function plantWith(devices) {
  const broker = await startMosquitto()
  onTestFinished(broker.remove)
  const node = await startEdgeNode({ brokerPort: broker.port, devices })
  onTestFinished(node.remove)
  return { broker, node, send: (device, values, more) => node.command('data', { device, values, ...more }) }
}

const modelOf = (url, terms = '') => `${PREFIXES}
:raw a sc:DataStream ; sc:protocol [ a sc:Sparkplug ; sc:url "${url}" ; sc:topic "spBv1.0/Plant/+/Line1/Oven" ; ${terms} ] ;
  sc:schema ( [ sc:runtimeName "heat" ; sc:metric "Zone 1/Heat" ] [ sc:runtimeName "Tilt" ] ) .
:s sc:source :raw ; sc:schema ( [ sc:runtimeName "heat" ] [ sc:runtimeName "Tilt" ] ) .`

test('guess and run give the values, units and times of a node that was born before', async () => {
  const others = [
    { name: 'Count', type: 'UINT64', value: '18446744073709551557' },
    { name: 'Debt', type: 'INT64', value: '-9007199254740993' },
    { name: 'Since', type: 'DATETIME', value: '2026-01-01T00:00:00+00:00' },
    { name: 'Wave', type: 'INT16_ARRAY', value: [1, -2] },
    { name: 'Doors', type: 'BOOLEAN_ARRAY', value: [true, false, true] },
    { name: 'node', type: 'STRING', value: 'north' },
  ]
  // The two use the same aliases for different metrics.
  const { broker, send } = await plantWith({
    Oven: [heat(350.1), tilt(-3), ...others],
    Kiln: [tilt(4), heat(900)],
  })
  const folder = folderWith()
  const args = ['guess', `${broker.url}/spBv1.0/Plant/+/Line1/#`, '--wait', '3', '-o', 'model.ttl']
  const guessed = await cli(args, { cwd: folder.root })
  expect(guessed.status, guessed.stderr).toBe(0)
  expect(folder.read('model.ttl')).toMatch(/"Zone 1\/Heat" ; sc:runtimeType xsd:double ; sc:unit unit:DEG_F/)

  const run = running(undefined, { folder })
  await run.ends({ device: 'Kiln' })
  expect(run.stdout).toContain(
    '"group":"Plant","node":"Line1","device":"Oven","Zone_1_Heat":350.1,"Tilt":-3,"Count":18446744073709551557,"Debt":-9007199254740993,"Since":"2026-01-01T00:00:00.000Z","Wave":[1,-2],"Doors":[true,false,true],"node_metric":"north"}',
  )
  await send('Kiln', { Tilt: -32768 }, { timestamp: T0 + 1 })
  await send('Kiln', { Tilt: 7 }, { timestamp: T0, historical: true })
  await send('Kiln', { 'Zone 1/Heat': null }, { timestamp: T0 + 2 })
  await run.ends({ timestamp: T0 + 2 })
  await run.stop()
  expect(run.events().slice(2)).toMatchObject([
    { timestamp: T0 + 1, Tilt: -32768, Zone_1_Heat: 900 },
    { timestamp: T0, Tilt: 7, Zone_1_Heat: null },
    { timestamp: T0 + 2, Tilt: -32768, Zone_1_Heat: null },
  ])
})

test('it learns what it missed in a gap, a cut socket, a black hole and restarts', async () => {
  const { broker, node, send } = await plantWith({ Oven: [heat(350), tilt(0)], Kiln: [tilt(99)] })
  const relay = await relayTo(broker.url)
  const run = running(modelOf(relay.url, 'sc:rebirthInterval "PT0.2S" ; sc:keepAlive "PT1S"'))
  await run.ends({ heat: 350, Tilt: 0 })

  await send('Oven', { Tilt: 1 }, { lost: true })
  await send('Kiln', { Tilt: 98 })
  await run.ends({ heat: 350, Tilt: 1 })
  await run.says('messages were lost')

  for (const [Tilt, fail] of [
    [2, relay.cut],
    [3, relay.swallow],
  ]) {
    const outages = run.stderr.split('is down').length
    fail()
    await send('Oven', { Tilt })
    await expect.poll(() => run.stderr.split('is down').length).toBeGreaterThan(outages)
    relay.mend()
    await run.ends({ heat: 350, Tilt })
  }

  await broker.stop('SIGKILL')
  await send('Oven', { Tilt: 4 }, { lost: true })
  await broker.start()
  await run.ends({ heat: 350, Tilt: 4 })

  await node.stop('SIGKILL')
  await node.start()
  await run.ends({ heat: 350, Tilt: 0 })
  await run.stop()
  expect(run.events().filter(({ Tilt }) => Tilt > 4)).toEqual([])
})

test("a fleet's rows read their own devices and metrics, and a delta does not count from another device", async () => {
  const { broker } = await plantWith({ Oven: [heat(350), tilt(7)], Kiln: [heat(900), tilt(99)] })
  const fleet = `${modelOf(broker.url, 'sc:rebirthInterval "PT0.2S"').replace('/Oven', '/{device}').replace('Zone 1', '{zone}')}
    :raw sc:forEach [ a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "in" ] ; sc:format [ a sc:Csv ] ;
      sc:schema ( [ sc:runtimeName "device" ] [ sc:runtimeName "zone" ] ) ] .`
  const run = running('', {
    folder: folderWith({ 'model.ttl': fleet, in: 'device,zone\nOven,Zone 1\nKiln,Zone 2\n' }),
  })
  await expect
    .poll(() => new Set(run.events().map(({ heat, Tilt }) => `${heat} ${Tilt}`)))
    .toEqual(new Set(['350 7', 'null 99']))
  await run.stop()

  const counting = modelOf(broker.url).replace(/"Tilt" \] \) \.$/, '"Tilt" ; sc:delta [] ] ) .')
  const folder = folderWith({ 'model.ttl': counting, 'kiln.ttl': counting.replace('/Oven', '/Kiln') })
  const once = (file) => cli(['run', file, '--state', 'state', '--limit', '1'], { cwd: folder.root })
  expect((await once('model.ttl')).status).toBe(0)
  expect(await once('kiln.ttl')).toMatchObject({ status: 2, stderr: expect.stringContaining('Line1/Kiln') })
})

test('with sc:rebirth false it asks for nothing, and waits for the next birth', async () => {
  const { broker, node, send } = await plantWith({ Oven: [heat(350), tilt(0)] })
  const run = running(modelOf(broker.url, 'sc:rebirth false'))
  await expect.poll(() => send('Oven', { Tilt: 1 }).then(() => run.stderr)).toContain('a birth was missed')
  expect([await node.command('requests'), run.events()]).toEqual([0, []])
  await node.stop('SIGKILL')
  await node.start()
  await run.ends({ heat: 350, Tilt: 0 })
  await run.stop()
})
