// 5,000 OPC UA nodes that change once a second, beside a bare client. It needs Python 3.
import assert from 'node:assert'
import fs from 'node:fs'
import path from 'node:path'
import readline from 'node:readline'
import { setTimeout } from 'node:timers/promises'
import { NAMESPACE, startOpcUa } from '../../scripts/services/opcua.mjs'
import { inBench, whileRunning } from '../live.mjs'
import { CLI } from '../measure.mjs'

const NAMES = Array.from({ length: 5000 }, (_, i) => `n${i}`)
const TICKS = Number(process.env.TICKS ?? 20)

const modelOf = (
  url,
) => `@prefix sc: <urn:streamconnect:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
  <urn:bench#raw> a sc:DataStream ; sc:protocol [ a sc:OpcUa ; sc:url "${url}" ] ; sc:schema (
    ${NAMES.map((name) => `[ sc:runtimeName "${name}" ; sc:nodeId "nsu=${NAMESPACE};s=${name}" ; sc:runtimeType xsd:double ]`).join('\n')} ) .
  <urn:bench#plant> sc:source <urn:bench#raw> ; sc:schema ( ${NAMES.map((name) => `[ sc:runtimeName "${name}" ]`).join('\n')} ) .`

/** Waits until the last node shows this tick at the end of the file. */
async function reached(file, tick) {
  const ending = `"${NAMES.at(-1)}":${tick}}\n`
  const handle = await fs.promises.open(file)
  try {
    for (const end = Date.now() + 120_000; ; await setTimeout(50)) {
      const position = Math.max(0, (await handle.stat()).size - ending.length)
      if (`${(await handle.read(Buffer.alloc(ending.length), { position })).buffer}` === ending) return
      assert(Date.now() < end, `tick ${tick} did not arrive`)
    }
  } finally {
    await handle.close()
  }
}

/** Each node must show every tick, in order. */
async function countMissed(file, first) {
  const next = new Map(NAMES.map((name) => [name, first + 1]))
  let lines = 0
  for await (const line of readline.createInterface(fs.createReadStream(file))) {
    lines++
    const event = JSON.parse(line)
    for (const name in event) if (event[name] === next.get(name)) next.set(name, event[name] + 1)
  }
  return { lines, missed: [...next.values()].reduce((sum, tick) => sum + first + TICKS + 1 - tick, 0) }
}

export default async function opcua(cwd) {
  const server = await startOpcUa({ nodes: NAMES.map((name) => ({ name, value: 0 })) })
  fs.writeFileSync(path.join(cwd, 'model.ttl'), modelOf(server.url))

  async function follow(label, program, sharesTime) {
    const file = path.join(cwd, 'out.jsonl')
    const output = fs.openSync(file, 'w')
    const { ticks: first } = await server.command('status')
    // The bare client makes a key in its home folder.
    const env = { ...process.env, HOME: cwd, XDG_CONFIG_HOME: cwd }
    const options = { cwd, env, stdio: ['ignore', output, 'pipe', 'ipc'] }
    const { seconds, lag } = await whileRunning(program, options, async (cpu) => {
      await reached(file, first)
      const [before, started] = [await cpu(), Date.now()]
      for (let tick = 0; tick < TICKS; tick++) {
        await setTimeout(Math.max(0, started + tick * 1000 - Date.now()))
        await server.command('tick', { shared_time: sharesTime })
      }
      const written = Date.now()
      await reached(file, first + TICKS)
      return { seconds: (await cpu()) - before, lag: (Date.now() - written) / 1000 }
    })
    fs.closeSync(output)
    const { lines, missed } = await countMissed(file, first)
    const share = ((100 * seconds) / TICKS).toFixed(0)
    console.log(
      `  ${label.padEnd(14)} ${missed} missed, ${lines} lines, ${share}% of a core, the last ${lag.toFixed(1)} s late`,
    )
    return { seconds, missed }
  }

  try {
    const rows = []
    for (const [sharesTime, how] of [
      [true, 'one timestamp a scan'],
      [false, 'a timestamp each'],
    ]) {
      console.log(`  ${how}`)
      const bare = await follow(
        'bare client',
        [inBench('baselines/opcua.mjs'), server.url, NAMES.length],
        sharesTime,
      )
      const ours = await follow('streamconnect', [CLI, 'run', 'model.ttl'], sharesTime)
      rows.push({
        workload: `5,000 OPC UA nodes a second, ${how}`,
        baseline: 'bare node-opcua',
        target: 'none missed',
        measured: `${ours.missed} missed, ${(ours.seconds / bare.seconds).toFixed(1)}× its CPU`,
        holds: ours.missed === 0,
      })
    }
    return rows
  } finally {
    await server.remove()
  }
}
