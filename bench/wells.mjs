// The input of the workloads: readings of oil wells.
import { seededRandom, writeLines } from './measure.mjs'

export const ROWS = Number(process.env.ROWS ?? 2_000_000)
export const KEYS = 100
export const HEADER = 'time,id,temp_f,pressure_psi,flow_gpm'

/** Gives the cells of each row. Each well reports every two seconds, and about one row in a hundred is too hot. */
export function createWells() {
  const random = seededRandom()
  const reading = (least, most) => (least + random() * (most - least)).toFixed(2)
  return (row) => [
    new Date(Date.UTC(2026, 0, 1) + row * 20).toISOString(),
    `well-${row % KEYS}`,
    reading(60, 668),
    reading(500, 5000),
    reading(0, 900),
  ]
}

export const asJson = ([time, id, temperature, pressure, flow]) =>
  `{"time":"${time}","id":"${id}","temp_f":${temperature},"pressure_psi":${pressure},"flow_gpm":${flow}}`

export function writeCsv(file, rows = ROWS) {
  const cellsAt = createWells()
  writeLines(file, HEADER, rows, (row) => cellsAt(row).join())
}

export function writeJsonLines(file, rows = ROWS) {
  const cellsAt = createWells()
  writeLines(file, '', rows, (row) => asJson(cellsAt(row)))
}
