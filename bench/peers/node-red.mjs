// bench/models/wells.ttl as a flow of Node-RED's own nodes, in a runtime with no editor and no port.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { eventOf } from '../baselines/event.mjs'

const [home, input, output, events] = process.argv.slice(2)
const RED = createRequire(path.join(home, 'index.js'))('node-red')

const nodes = [
  { type: 'inject', once: true, onceDelay: 0.01, props: [] },
  { type: 'file in', filename: path.resolve(input), filenameType: 'str', format: 'lines' },
  { type: 'csv', sep: ',', hdrin: true, multi: 'one', ret: '\\n', temp: '', skip: '0', strings: true },
  {
    type: 'function',
    func: "msg.payload = global.get('eventOf')(msg.payload); return msg.payload && msg",
    outputs: 1,
  },
  { type: 'json', action: 'str' },
  {
    type: 'file',
    filename: path.resolve(output),
    filenameType: 'str',
    appendNewline: true,
    overwriteFile: 'false',
  },
  { type: 'function', func: "global.get('written')()", outputs: 0 },
]
const flow = nodes.map((node, i) => ({
  ...node,
  id: `n${i}`,
  z: 'flow',
  wires: nodes[i + 1] ? [[`n${i + 1}`]] : [],
}))
fs.rmSync(output, { force: true })
fs.writeFileSync('flows.json', JSON.stringify([{ id: 'flow', type: 'tab' }, ...flow]))

let left = Number(events)
RED.init({
  userDir: process.cwd(),
  flowFile: 'flows.json',
  httpAdminRoot: false,
  httpNodeRoot: false,
  telemetry: { enabled: false, updateNotification: false },
  functionGlobalContext: { eventOf, written: () => --left === 0 && process.exit() },
})
await RED.start()
