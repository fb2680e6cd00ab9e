// A measurement held against its target, and the table of them all.
export const atLeast = (target, ratio) => ({
  target: `${target}×`,
  measured: `${ratio.toFixed(2)}×`,
  holds: ratio >= target,
})

export const under = (limit, value, unit) => ({
  target: `under ${limit} ${unit}`,
  measured: `${Number(value.toPrecision(3))} ${unit}`,
  holds: value < limit,
})

/** Markdown, lined up. */
export function tableOf(results) {
  const rows = [
    ['workload', 'baseline', 'target', 'measured', ''],
    ...results.map(({ workload, baseline = '', target = '', measured, holds }) => [
      workload,
      baseline,
      target,
      measured,
      holds === false ? 'missed' : '',
    ]),
  ]
  const widths = rows[0].map((_, i) => Math.max(3, ...rows.map((row) => row[i].length)))
  const lines = rows.toSpliced(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  )
  return lines.map((cells) => `| ${cells.map((cell, i) => cell.padEnd(widths[i])).join(' | ')} |`).join('\n')
}
