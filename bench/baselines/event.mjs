// What each plain script makes of one record, in place of bench/models/wells.ttl.
export const toThousandths = (value) => Math.round(value * 1000) / 1000

export function eventOf(row, round = toThousandths) {
  const temperature = round(((Number(row.temp_f) - 32) * 5) / 9)
  if (temperature > 350) return undefined
  const pressure = round(Number(row.pressure_psi) * 0.06894757293168362)
  const flow = round(Number(row.flow_gpm) * 3.785411784)
  return { timestamp: Date.parse(row.time), id: row.id, readings: { temperature, pressure, flow } }
}
