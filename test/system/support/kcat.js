// kcat, as a Kafka client that shares no code with ours.
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { jsonLines } from '../../support/folder.js'

/** Of one node, or of a cluster. */
export const brokersOf = ({ port, nodes = [{ port }] }) => nodes.map((node) => `127.0.0.1:${node.port}`)

export async function kcat(kafka, args, input = '') {
  const running = promisify(execFile)('kcat', ['-b', brokersOf(kafka).join(), ...args], {
    maxBuffer: 1 << 28,
  })
  // One that reads no input may have ended already. Its status tells whether it failed.
  running.child.stdin.on('error', () => {}).end(input)
  return (await running).stdout
}

/** Every committed record of the topic so far, each with its parsed `event`. */
export async function consume(kafka, topic) {
  const records = jsonLines(
    await kcat(kafka, ['-C', '-t', topic, '-e', '-q', '-J', '-X', 'isolation.level=read_committed']),
  )
  return records.map((record) => ({ ...record, event: JSON.parse(record.payload) }))
}
