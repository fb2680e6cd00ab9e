// The script that a user would write in place of bench/models/csv.ttl.
import fs from 'node:fs'
import Papa from 'papaparse'

const [input, output] = process.argv.slice(2)
const out = fs.openSync(output, 'w')
const round = (value) => Math.round(value * 1000) / 1000

Papa.parse(fs.createReadStream(input, 'utf8'), {
  header: true,
  skipEmptyLines: true,
  chunk({ data }) {
    let lines = ''
    for (const row of data) {
      const temperature = round(((Number(row.temp_f) - 32) * 5) / 9)
      if (temperature > 350) continue
      const pressure = round(Number(row.pressure_psi) * 0.06894757293168362)
      const flow = round(Number(row.flow_gpm) * 3.785411784)
      const event = { timestamp: Date.parse(row.time), id: row.id, readings: { temperature, pressure, flow } }
      lines += `${JSON.stringify(event)}\n`
    }
    fs.writeSync(out, lines)
  },
})
