import fs from 'node:fs'
import Papa from 'papaparse'
import { eventOf, toThousandths } from './event.mjs'

const [input, output, digits] = process.argv.slice(2)
const out = fs.openSync(output, 'w')
const round = digits === 'all' ? (value) => value : toThousandths

Papa.parse(fs.createReadStream(input, 'utf8'), {
  header: true,
  skipEmptyLines: true,
  chunk({ data }) {
    let lines = ''
    for (const row of data) {
      const event = eventOf(row, round)
      if (event) lines += `${JSON.stringify(event)}\n`
    }
    fs.writeSync(out, lines)
  },
})
