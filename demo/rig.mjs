// A simulated oil rig on free ports of loopback: a broker, a REST probe, MQTT pumps, a Modbus meter and a CSV history.
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import net from 'node:net'
import os from 'node:os'
import path from 'node:path'
import { Aedes } from 'aedes'

const MINUTE = 60_000
const HOUR = 60 * MINUTE
/** What the probe answers when its wire is loose. The model filters it. */
const GLITCH = 999.9

const fahrenheit = (usual, time) => Number((usual + 9 * Math.sin(time / 7000) + Math.random()).toFixed(1))

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return `127.0.0.1:${server.address().port}`
}

function createProbe() {
  let polls = 0
  return http.createServer((_, response) => {
    const temp_f = ++polls % 8 === 3 ? GLITCH : fahrenheit(212, Date.now())
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify({ time: new Date().toISOString(), id: 'w1', temp_f }))
  })
}

/** Speaks just enough Modbus TCP to have its holding registers read: a temperature, and a flow in tenths. */
function createMeter() {
  return net.createServer((socket) => {
    socket.on('error', () => {})
    socket.on('data', (request) => {
      if (request.length !== 12) return socket.destroy()
      const registers = Buffer.alloc(6)
      registers.writeFloatBE(fahrenheit(176, Date.now()))
      registers.writeUInt16BE(1200 + Math.round(40 * Math.random()), 4)
      const [code, start, count] = [request[7], request.readUInt16BE(8), request.readUInt16BE(10)]
      const data = registers.subarray(2 * start, 2 * (start + count))
      const reply = code === 3 && data.length === 2 * count ? [code, data.length, ...data] : [code | 0x80, 2]
      socket.write(Buffer.from([...request.subarray(0, 5), 1 + reply.length, request[6], ...reply]))
    })
  })
}

/** The last three whole hours, a row a minute. */
function writeHistory(file) {
  const start = (Math.floor(Date.now() / HOUR) - 3) * HOUR
  const times = Array.from({ length: 180 }, (_, minute) => start + minute * MINUTE)
  const rows = times.map((time) => `${new Date(time).toISOString()},w1,${fahrenheit(205, time)}\n`)
  fs.writeFileSync(file, `Time,Well,Temp (F)\n${rows.join('')}`)
}

/** Resolves to the variables that point models/oil-rig at it. It runs until the process ends. */
export async function startRig() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-demo-'))
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }))
  const history = path.join(folder, 'history.csv')
  writeHistory(history)

  const broker = await Aedes.createBroker()
  let turn = 0
  setInterval(() => {
    const payload = String(fahrenheit(140, Date.now()))
    broker.publish({ topic: `devices/p${1 + (turn++ % 2)}/temp`, payload, qos: 1 }, () => {})
  }, 1500)

  return {
    RIG_URL: `http://${await listen(createProbe())}/probe`,
    RIG_BROKER: `mqtt://${await listen(net.createServer(broker.handle))}`,
    RIG_METER: `modbus://${await listen(createMeter())}`,
    RIG_HISTORY: history,
  }
}
