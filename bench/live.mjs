// What the parts with brokers share.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { text } from 'node:stream/consumers'

export const inBench = (name) => path.join(import.meta.dirname, name)

/** bench/models/wells.ttl for a stream of JSON messages. `protocol` and `sink` are Turtle. */
export const wellsFrom = (protocol, sink) =>
  fs
    .readFileSync(inBench('models/wells.ttl'), 'utf8')
    .replace('sc:DataSet', 'sc:DataStream')
    .replace('a sc:File ; sc:path "history.csv"', protocol)
    .replace('sc:Csv', 'sc:Json')
    .replace('sc:source :history ;', `$& sc:sink [ ${sink} ] ;`)

const ANSWER_WITH_USAGE = `
  process.on('message', () => process.send(process.cpuUsage()))
  process.channel.unref()`

/** Runs a Node program for as long as `work` takes. That gets a function for the program's CPU seconds so far, and its id. */
export async function whileRunning([program, ...args], options, work) {
  const execArgv = ['--import', `data:text/javascript,${encodeURIComponent(ANSWER_WITH_USAGE)}`]
  const child = fork(program, args, { execArgv, stdio: ['ignore', 'ignore', 'pipe', 'ipc'], ...options })
  const ended = Promise.all([text(child.stderr), once(child, 'exit')])
  async function cpu() {
    child.send('usage')
    const [{ user, system }] = await once(child, 'message')
    return (user + system) / 1e6
  }
  try {
    const early = ended.then(([errors]) => Promise.reject(new Error(`${program} ended early\n${errors}`)))
    return await Promise.race([work(cpu, child.pid), early])
  } finally {
    child.kill()
    await ended
  }
}
