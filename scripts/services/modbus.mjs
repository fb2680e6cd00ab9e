// A Modbus server by pymodbus. `node scripts/services/modbus.mjs [PORT]` runs one with two meters.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { pythonWithDevices } from './python.mjs'
import { freePort, runByHand, startService } from './service.mjs'

/** Starts it on loopback, and on a serial line. modbus.py says what `units` holds. */
export async function startModbus({ port, units }) {
  port ??= await freePort()
  const rtuPort = await freePort()
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-modbus-'))
  const [file, line] = ['config.json', 'tty'].map((name) => path.join(folder, name))
  fs.writeFileSync(file, JSON.stringify({ port, rtuPort, line, units }))
  const args = [path.join(import.meta.dirname, 'modbus.py'), file]
  const service = await startService({ program: pythonWithDevices(), args, port, folder })
  const urls = {
    url: `modbus://127.0.0.1:${port}`,
    rtuUrl: `modbus+rtu://127.0.0.1:${rtuPort}`,
    serialUrl: `modbus+rtu://${line}`,
  }
  return { ...service, ...urls }
}

const meter = (voltage, energy) => ({
  holdingRegister: [
    [0, 'FLOAT32', voltage, 'little'],
    [2, 'UINT32', energy, 'little'],
    [4, 'INT16', -52],
  ],
})

await runByHand(import.meta.filename, 5020, async (port) => {
  const { url, serialUrl } = await startModbus({
    port,
    units: { 1: meter(230.1, 70_000), 2: meter(229.4, 81_500) },
  })
  return `${url}\n${serialUrl}`
})
