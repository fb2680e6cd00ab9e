// An OPC UA server by Python's asyncua. `node scripts/services/opcua.mjs [PORT]` runs one with a boiler.
import fs from 'node:fs'
import net from 'node:net'
import os from 'node:os'
import path from 'node:path'
import { json } from 'node:stream/consumers'
import { pythonWith } from './python.mjs'
import { freePort, runByHand, startService } from './service.mjs'

export const NAMESPACE = 'urn:example:plant'

export const pythonWithAsyncua = () => pythonWith(path.join(import.meta.dirname, 'opcua.requirements.txt'))

/** Starts it on loopback. opcua.py says what `config` and each `command` may hold. */
export async function startOpcUa({ port, ...config }) {
  port ??= await freePort()
  const controlPort = await freePort()
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-opcua-'))
  const file = path.join(folder, 'config.json')
  /** Takes effect at the next start. */
  const configure = (changes) =>
    fs.writeFileSync(file, JSON.stringify({ ...config, ...changes, port, controlPort }))
  configure()
  const args = [path.join(import.meta.dirname, 'opcua.py'), file]
  const service = await startService({ program: pythonWithAsyncua(), args, port: controlPort, folder })
  function command(name, given = {}) {
    const socket = net.connect(controlPort, '127.0.0.1')
    socket.write(`${JSON.stringify([name, given])}\n`)
    return json(socket)
  }
  return { ...service, port, url: `opc.tcp://127.0.0.1:${port}`, configure, command }
}

const BOILER = [
  {
    name: 'Boiler.Temperature',
    type: 'Float',
    value: 180.5,
    unit: ['FAH', '°F'],
    range: [32, 400],
    history: [],
  },
  { name: 'Boiler.Pressure', value: 4.2, unit: ['BAR', 'bar'], range: [0, 16], history: [] },
  { name: 'Boiler.Running', type: 'Boolean', value: true, history: [] },
]

await runByHand(
  import.meta.filename,
  4840,
  async (port) => (await startOpcUa({ port, nodes: BOILER, moves: true })).url,
)
