import { useEffect, useMemo, useRef, useState } from 'preact/hooks'
import Plot from 'uplot'
import 'uplot/dist/uPlot.min.css'
import type { Column } from '../api.ts'

const COLOURS = [
  '#12939c',
  '#e07b1a',
  '#8462d6',
  '#d6457a',
  '#5a9c2a',
  '#3a7fe0',
  '#b0892a',
  '#7d8b93',
  '#c9452f',
  '#2fae7c',
]
const MOST_CHARTS = 6
const HEIGHT = 210
const NUMERIC = ['double', 'float', 'decimal', 'integer', 'int', 'long']

type Event = Record<string, unknown>

const valueAt = (event: Event, { path }: Column) =>
  path.reduce<unknown>((part, step) => (part as Event | null)?.[step], event)

/** A 24-hour clock in UTC, with the date where it changes. */
function timeLabels(_: Plot, ticks: number[]): string[] {
  const step = ticks[1] - ticks[0]
  const stamps = ticks.map((seconds) => new Date(seconds * 1000).toISOString())
  return stamps.map((stamp, i) => {
    const [date, clock] = [stamp.slice(0, 10), stamp.slice(11, step < 1 ? 21 : step < 60 ? 19 : 16)]
    return step >= 86_400 ? date : stamps[i - 1]?.startsWith(date) ? clock : `${clock}\n${date}`
  })
}

function Chart({ column, labels, data }: { column: Column; labels: string[]; data: Plot.AlignedData }) {
  const box = useRef<HTMLDivElement>(null)
  const plot = useRef<Plot>(null)
  useEffect(() => {
    const parent = box.current as HTMLDivElement
    const colour = (name: string) => () => getComputedStyle(parent).getPropertyValue(name)
    const axis = {
      stroke: colour('--quiet'),
      grid: { stroke: colour('--line'), width: 1 },
      ticks: { show: false },
    }
    const options: Plot.Options = {
      width: parent.clientWidth,
      height: HEIGHT,
      tzDate: (seconds) => Plot.tzDate(new Date(seconds * 1000), 'Etc/UTC'),
      axes: [
        { ...axis, space: 90, values: timeLabels },
        { ...axis, label: column.symbol || column.unit, labelFont: '600 12px system-ui', size: 56 },
      ],
      series: [
        {
          label: 'UTC',
          value: (_, seconds) =>
            seconds === null ? '' : new Date(seconds * 1000).toISOString().slice(0, 19).replace('T', ' '),
        },
        ...labels.map((label, i) => ({
          label,
          stroke: COLOURS[i],
          width: 1.5,
          spanGaps: true,
          value: (_: Plot, value: number | null) => value ?? '',
        })),
      ],
    }
    plot.current = new Plot(options, data, parent)
    const observer = new ResizeObserver(() =>
      plot.current?.setSize({ width: parent.clientWidth, height: HEIGHT }),
    )
    observer.observe(parent)
    return () => {
      observer.disconnect()
      plot.current?.destroy()
    }
  }, [JSON.stringify(labels), column.unit])
  useEffect(() => plot.current?.setData(data), [data])

  return (
    <figure>
      <figcaption>
        {column.name} {column.symbol && <span class="quiet">in {column.symbol}</span>}
      </figcaption>
      <div ref={box} />
    </figure>
  )
}

/** Says that some are left out, and has them found by name. */
function Finder({
  shown,
  of,
  what,
  sought,
  onSeek,
}: {
  shown: number
  of: number
  what: string
  sought: string
  onSeek(text: string): void
}) {
  if (shown === of && !sought) return null
  return (
    <p class="page-head quiet">
      The charts show {shown} of {of} {what}.
      <input
        type="search"
        class="finder"
        aria-label={`Chart these ${what}`}
        placeholder={`Chart these ${what}`}
        value={sought}
        onInput={(event) => onSeek(event.currentTarget.value)}
      />
    </p>
  )
}

/** A chart for each of the first few numbers in the events, with a line for each of the first few keys. */
export function Charts({ columns, lines }: { columns: Column[]; lines: string[] }) {
  const [sought, setSought] = useState({ key: '', value: '' })
  const holds = (text: string, part: string) => text.toLowerCase().includes(part.toLowerCase())
  const { charts, counts } = useMemo(() => {
    const time = columns.find(({ role }) => role === 'timestamp')
    const keys = columns.filter(({ role }) => role === 'key')
    const events = lines.flatMap((line) => {
      // With its timestamp hidden, an event has no place on a chart.
      if (!time) return []
      const event: Event = JSON.parse(line)
      const key = keys.map((column) => valueAt(event, column)).join(' ')
      return { event, key, at: new Date(valueAt(event, time) as number | string).getTime() / 1000 }
    })
    const devices = [...new Set(events.map(({ key }) => key))].sort()
    const labels = devices.filter((key) => holds(key, sought.key)).slice(0, COLOURS.length)
    const times = [...new Set(events.map(({ at }) => at))].sort((a, b) => a - b)
    const numbers = columns.filter(
      ({ type, role, path }) => NUMERIC.includes(type) && !role && path[0] !== 'window',
    )
    const chosen = numbers.filter(({ name }) => holds(name, sought.value)).slice(0, MOST_CHARTS)
    const charts = chosen.map((column) => {
      const series = labels.map((label) => {
        const own = new Map(
          events
            .filter(({ key }) => key === label)
            .map(({ at, event }) => [at, valueAt(event, column) as number]),
        )
        return times.map((at) => own.get(at) ?? null)
      })
      return {
        column,
        labels: labels.map((label) => label || column.name),
        data: [times, ...series] as Plot.AlignedData,
      }
    })
    return {
      charts: time ? charts : [],
      counts: { lines: labels.length, devices: devices.length, numbers: time ? numbers.length : 0 },
    }
  }, [lines, JSON.stringify(columns), sought])

  if (counts.numbers === 0) return <p class="quiet">A chart needs a published timestamp and a number.</p>
  return (
    <>
      <Finder
        shown={counts.lines}
        of={counts.devices}
        what="devices"
        sought={sought.key}
        onSeek={(key) => setSought({ ...sought, key })}
      />
      <Finder
        shown={charts.length}
        of={counts.numbers}
        what="values"
        sought={sought.value}
        onSeek={(value) => setSought({ ...sought, value })}
      />
      <div class="charts">
        {charts.map((chart) => (
          <Chart key={chart.column.name} {...chart} />
        ))}
      </div>
    </>
  )
}
