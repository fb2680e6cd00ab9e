import { useState } from 'preact/hooks'
import type { Column } from '../api.ts'
import { Charts } from '../ui/charts.tsx'

export const Lines = ({ lines, empty }: { lines: string[]; empty: string }) =>
  lines.length === 0 ? (
    <p class="quiet">{empty}</p>
  ) : (
    <ol class="lines">
      {lines.map((line, i) => (
        <li key={i}>{line.replace(/,(?="[^"]*":)/g, ', ')}</li>
      ))}
    </ol>
  )

/** Numbers are read as text, so that every digit shows as it is published. */
const parseExactly = (json: string) =>
  JSON.parse(
    json.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) => (token[0] === '"' ? token : `"${token}"`)),
  )

/** The single values and lists of an event, each under its path as JSON. */
const cellsOf = (value: unknown, path: string[] = []): [string, unknown][] =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.entries(value).flatMap(([name, inner]) => cellsOf(inner, [...path, name]))
    : [[JSON.stringify(path), value]]

function shown(value: unknown, isTime = false): string {
  if (value === null || value === undefined) return '—'
  if (Array.isArray(value)) return `[${value.map((item) => shown(item)).join(', ')}]`
  if (typeof value === 'object')
    return `{${Object.entries(value)
      .map(([name, inner]) => `${name}: ${shown(inner)}`)
      .join(', ')}}`
  const time = new Date(/^-?\d+$/.test(`${value}`) ? Number(value) : `${value}`)
  return isTime && !Number.isNaN(+time)
    ? time
        .toISOString()
        .replace('T', ' ')
        .replace(/(\.000)?Z/, '')
    : `${value}`
}

function Table({ events, columns }: { events: string[]; columns: Column[] }) {
  const rows = events.map((json) => new Map(cellsOf(parseExactly(json))))
  const heads = [...new Set(rows.flatMap((row) => [...row.keys()]))].map((id) => {
    const name = JSON.parse(id).join('.')
    const { type, role, symbol } = columns.find(({ path }) => JSON.stringify(path) === id) ?? {}
    const isTime = role === 'timestamp' || type === 'dateTime' || /^window\.(start|end)$/.test(name)
    return { id, name, isTime, unit: isTime ? 'UTC' : symbol }
  })
  return (
    <div class="events">
      <table>
        <thead>
          <tr>
            {heads.map(({ id, name, unit }) => (
              <th key={id} scope="col">
                {name} {unit && <span class="quiet">({unit})</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, i) => (
            <tr key={i}>
              {heads.map(({ id, isTime }) => (
                <td key={id}>{shown(row.get(id), isTime)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

const VIEWS = { Table: 'Show as a table', Chart: 'Show as a chart', JSON: 'Show as JSON' }

export function Published({ events, columns }: { events: string[]; columns: Column[] }) {
  const [view, setView] = useState('Table')
  return (
    <section aria-label="Published">
      <div class="section-head">
        <h3>Published</h3>
        <p class="views">
          {Object.entries(VIEWS).map(([name, label]) => (
            <button
              key={name}
              type="button"
              aria-label={label}
              aria-pressed={name === view}
              onClick={() => setView(name)}
            >
              {name}
            </button>
          ))}
        </p>
      </div>
      {view === 'JSON' || events.length === 0 ? (
        <Lines lines={events} empty="No event comes of this sample." />
      ) : view === 'Chart' ? (
        <Charts columns={columns} lines={events} />
      ) : (
        <Table events={events} columns={columns} />
      )}
    </section>
  )
}
