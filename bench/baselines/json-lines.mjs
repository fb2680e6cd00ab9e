import fs from 'node:fs'
import readline from 'node:readline'
import { eventOf } from './event.mjs'

const [input, output] = process.argv.slice(2)
const out = fs.openSync(output, 'w')
let lines = ''

readline
  .createInterface({ input: fs.createReadStream(input) })
  .on('line', (line) => {
    const event = eventOf(JSON.parse(line))
    if (event) lines += `${JSON.stringify(event)}\n`
    if (lines.length < 65_536) return
    fs.writeSync(out, lines)
    lines = ''
  })
  .on('close', () => fs.writeSync(out, lines))
