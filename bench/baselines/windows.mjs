import fs from 'node:fs'
import Papa from 'papaparse'

const [input, output] = process.argv.slice(2)
const out = fs.openSync(output, 'w')
const wells = new Map()
let minute

function publish() {
  const [start, end] = [minute * 60_000, (minute + 1) * 60_000]
  let lines = ''
  for (const [id, { sum, min, max, count }] of wells) {
    const temperature = { mean: sum / count, min, max }
    lines += `${JSON.stringify({ timestamp: end - 1, id, temperature, window: { id: minute, start, end, count } })}\n`
  }
  fs.writeSync(out, lines)
  wells.clear()
}

Papa.parse(fs.createReadStream(input, 'utf8'), {
  header: true,
  skipEmptyLines: true,
  chunk({ data }) {
    for (const row of data) {
      const now = Math.floor(Date.parse(row.time) / 60_000)
      if (now !== minute) publish()
      minute = now
      const value = Number(row.temp_f)
      let well = wells.get(row.id)
      if (!well) {
        well = { sum: 0, min: value, max: value, count: 0 }
        wells.set(row.id, well)
      }
      well.sum += value
      well.min = Math.min(well.min, value)
      well.max = Math.max(well.max, value)
      well.count++
    }
  },
  complete: publish,
})
