// A Sparkplug B edge node by pysparkplug. `node scripts/services/sparkplug.mjs [PORT]` runs one, with Mosquitto.
import fs from 'node:fs'
import net from 'node:net'
import os from 'node:os'
import path from 'node:path'
import { json } from 'node:stream/consumers'
import { startMosquitto } from './mosquitto.mjs'
import { pythonWithDevices } from './python.mjs'
import { freePort, runByHand, startService } from './service.mjs'

/** sparkplug.py says what `config` and each `command` may hold. */
export async function startEdgeNode(config) {
  const port = await freePort()
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-sparkplug-'))
  const file = path.join(folder, 'config.json')
  fs.writeFileSync(file, JSON.stringify({ group: 'Plant', node: 'Line1', ...config, controlPort: port }))
  const args = [path.join(import.meta.dirname, 'sparkplug.py'), file]
  const service = await startService({ program: pythonWithDevices(), args, port, folder })
  function command(name, given = {}) {
    const socket = net.connect(port, '127.0.0.1')
    socket.write(`${JSON.stringify([name, given])}\n`)
    return json(socket)
  }
  return { ...service, command }
}

const oven = (value) => [
  { name: 'Temperature', type: 'FLOAT', value, unit: '°C' },
  { name: 'Running', type: 'BOOLEAN', value: true },
]

await runByHand(import.meta.filename, 1883, async (port) => {
  const { url } = await startMosquitto({ port })
  await startEdgeNode({ brokerPort: port, devices: { Oven1: oven(180.5), Oven2: oven(212) }, moves: true })
  return `${url}/spBv1.0/Plant/#`
})
