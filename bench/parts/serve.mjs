// What it costs `serve` to come back with 1,000 sensors, each in a file of its own with state. It needs Mosquitto.
import assert from 'node:assert'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout } from 'node:timers/promises'
import mqtt from 'mqtt'
import { startMosquitto } from '../../scripts/services/mosquitto.mjs'
import { freePort } from '../../scripts/services/service.mjs'
import { CLI } from '../measure.mjs'
import { under } from '../targets.mjs'

const NAMES = Array.from({ length: Number(process.env.SENSORS ?? 1000) }, (_, i) => `s${i}`)
const TICKS_PER_SECOND = 100

const modelOf = (
  name,
  broker,
) => `@prefix sc: <urn:streamconnect:> . @prefix unit: <http://qudt.org/vocab/unit/> .
  @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix : <urn:bench#> .
  :${name}-raw a sc:DataStream ; sc:protocol [ a sc:Mqtt ; sc:url "${broker}" ; sc:topic "in/${name}" ] ;
    sc:format [ a sc:Json ] ;
    sc:schema ( [ sc:runtimeName "id" ; sc:runtimeType xsd:string ] [ sc:runtimeName "wh" ; sc:unit unit:W-HR ] ) .
  :${name} sc:source :${name}-raw ; sc:sink [ a sc:Mqtt ; sc:url "${broker}" ; sc:topic "out/${name}" ] ;
    sc:schema ( [ sc:runtimeName "id" ; sc:functionality sc:Key ]
      [ sc:runtimeName "kwh" ; sc:from "wh" ; sc:unit unit:KiloW-HR ; sc:delta [] ] ) .`

/** The CPU seconds of a process and of its children that have ended, and its peak in MiB. */
function usageOf(pid) {
  const ticks = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15)
  const [, peak] = /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))
  return { cpu: ticks.reduce((sum, each) => sum + Number(each), 0) / TICKS_PER_SECOND, memory: peak / 1024 }
}

/** Serves the folder until `isDone`, and asks for /healthz all the while. Then it is killed. */
async function serveUntil(cwd, port, isDone) {
  const child = spawn(process.execPath, [CLI, 'serve', '.', '--port', `${port}`], { cwd, stdio: 'ignore' })
  let slowest = 0
  try {
    for (const end = Date.now() + 300_000; !isDone(); await setTimeout(50)) {
      assert(Date.now() < end && child.exitCode === null, 'not every sensor has published')
      const asked = performance.now()
      await fetch(`http://127.0.0.1:${port}/healthz`).catch(() => {})
      slowest = Math.max(slowest, performance.now() - asked)
    }
    await setTimeout(1000)
    return { ...usageOf(child.pid), slowest }
  } finally {
    child.kill('SIGKILL')
    await once(child, 'exit')
  }
}

export default async function serve(cwd) {
  const { url, remove } = await startMosquitto()
  const port = await freePort()
  const client = await mqtt.connectAsync(url)
  const increases = new Map()
  client.on('message', (topic, payload) => increases.set(topic, JSON.parse(payload).kwh))
  const send = async (wh, retain) => {
    for (const name of NAMES)
      await client.publishAsync(`in/${name}`, JSON.stringify({ id: 'a', wh }), { qos: 1, retain })
  }
  try {
    await client.subscribeAsync('out/#')
    for (const name of NAMES) fs.writeFileSync(path.join(cwd, `${name}.ttl`), modelOf(name, url))
    await send(1000, true)
    await serveUntil(cwd, port, () => increases.size === NAMES.length)
    // Each sensor proves that it runs, and with its state, by the increase since before the kill.
    await send(3000, false)
    const { cpu, memory, slowest } = await serveUntil(cwd, port, () =>
      [...increases.values()].every((kwh) => kwh === 2),
    )
    const what = `serve, restart of ${NAMES.length} sensors`
    return [
      { workload: `${what}: CPU`, ...under(20, cpu, 's') },
      { workload: `${what}: memory`, ...under(600, memory, 'MiB') },
      { workload: `${what}: slowest answer`, ...under(2000, slowest, 'ms') },
    ]
  } finally {
    await client.endAsync(true)
    await remove()
  }
}
