import type { StatefulStep, Step } from '../../../plan/plan.ts'
import { type WindowStep, windowFieldNames } from '../../../steps/window/agent.ts'
import type { Aggregation } from '../../../steps/window/aggregates/summary.ts'
import type { Sessions } from '../../../steps/window/sessions.ts'
import type { TimeWindows } from '../../../steps/window/time-windows.ts'
import { DAY } from '../../../time/civil.ts'
import { millisecondsOf } from '../expressions/times.ts'
import { UnknownStep } from '../refusals.ts'
import { Query, type Value } from '../scope.ts'
import { whole } from '../sql.ts'
import { aggregateOf, type Grouping } from './aggregates.ts'

export type AggregatingStep = StatefulStep &
  WindowStep & { readonly windows: TimeWindows | Sessions; readonly aggregation: Aggregation }

export interface WindowContext {
  /** The column that carries Flink's watermark. */
  readonly rowtime: string
  readonly since: number
  nameFor(hint: string): string
}

function interval(milliseconds: number): string {
  const [days, time] = [Math.floor(milliseconds / DAY), new Date(milliseconds).toISOString().slice(-13, -1)]
  return `INTERVAL '${days} ${time}' DAY${days > 99 ? `(${String(days).length})` : ''} TO SECOND`
}

const KNOWN_FIELDS = ['type', 'size', 'advance', 'anchor', 'gap', 'lateness', 'marksPartial']

export function isAggregating(step: Step): step is AggregatingStep {
  if (step.kind !== 'window' || !step.aggregation || step.watermark.by !== 'slowest') return false
  const { windows } = step
  const isKnown = Object.entries(windows).every(
    ([name, value]) => value === undefined || KNOWN_FIELDS.includes(name),
  )
  return isKnown && (windows.type === 'time' || windows.type === 'session')
}

/** Flink loses events from windows that it is told to offset, so its time runs this much ahead of ours instead. */
export const shiftOf = ({ windows }: AggregatingStep) =>
  windows.type === 'time' ? (windows.advance - (windows.anchor % windows.advance)) % windows.advance : 0

/** How to group the view `events` by window, and the start and the last instant of such a group. */
function groupsOf(rowtime: string, { windows }: AggregatingStep, keys: readonly string[]) {
  const time = `DESCRIPTOR(${rowtime})`
  const through = (call: string) => ({
    from: `TABLE(${call})`,
    by: 'window_start, window_end, window_time',
    start: 'window_start',
    closed: 'window_time',
  })
  if (windows.type === 'session') {
    const partition = keys.length > 0 ? ` PARTITION BY ${keys[0]}` : ''
    return through(`SESSION(TABLE events${partition}, ${time}, ${interval(windows.gap)})`)
  }
  const { size, advance } = windows
  if (advance === size) return through(`TUMBLE(TABLE events, ${time}, ${interval(size)})`)
  const lengths = `${interval(advance)}, ${interval(size)}`
  if (size % advance === 0) return through(`HOP(TABLE events, ${time}, ${lengths})`)
  // Only the older syntax takes a size that is no multiple of the advance.
  const [by, start, closed] = ['HOP', 'HOP_START', 'HOP_ROWTIME'].map(
    (name) => `${name}(${rowtime}, ${lengths})`,
  )
  return { from: 'events', by, start, closed }
}

const listed = (named: ReadonlyMap<string, string>) =>
  [...named].map(([sql, name]) => `${sql} AS ${name}`).join(',\n    ')

/** Groups the rows of the view `events`. Gives the views that do so, and the columns of the last of them. */
export function aggregateWindows(step: AggregatingStep, columns: readonly Value[], context: WindowContext) {
  const { rowtime, nameFor } = context
  const { windows, aggregation, keying } = step
  // By expression, so that each is worked out once.
  const [inputs, gathered, items, again] = Array.from({ length: 4 }, () => new Map<string, string>())
  const nameIn = (named: Map<string, string>) => (hint: string, sql: string) => {
    if (!named.has(sql)) named.set(sql, nameFor(hint))
    return named.get(sql) as string
  }
  const input = (column: number): Value => ({
    ...columns[column],
    sql: nameIn(inputs)(columns[column].sql.slice(0, 30).replace(/_\d+$/, ''), columns[column].sql),
    origin: undefined,
  })
  const time = input(aggregation.timeColumn).sql
  const texts = keying.keyColumns.map((key) => `JSON_STRING(CAST(${columns[key].sql} AS STRING))`)
  // Flink garbles a view whose sessions are partitioned by several columns.
  const keys =
    texts.length > 1
      ? [nameIn(inputs)('key', texts.join(' || '))]
      : keying.keyColumns.map((key) => input(key).sql)
  const [gather, results] = [nameIn(gathered), new Query(nameFor)]
  const grouping: Grouping = {
    time,
    results,
    gather,
    gatherAgain: (hint, value, of) => nameIn(again)(hint, of(nameIn(items)('item', value))),
  }

  const kept = aggregation.kept.map((column) => {
    const value = input(column)
    return { ...value, sql: gather('kept', keys.includes(value.sql) ? value.sql : `MIN(${value.sql})`) }
  })
  const aggregates = aggregation.aggregated.flatMap(({ column, aggregates }) =>
    aggregates.map((aggregate) => aggregateOf(aggregate, input(column), grouping)),
  )
  const groups = groupsOf(rowtime, step, keys)
  const isSession = windows.type === 'session'
  const start = gather(
    'start',
    isSession ? `MIN(${time})` : `${millisecondsOf(groups.start)} - ${shiftOf(step)}`,
  )
  const end = isSession ? gather('end', `MAX(${time}) + ${windows.gap}`) : `(${start} + ${windows.size})`
  const fields: Record<string, Value | undefined> = {
    id: isSession
      ? undefined
      : { kind: 'whole', sql: `(${start} - ${whole(windows.anchor)}) / ${windows.advance}` },
    start: { kind: 'time', sql: start },
    end: { kind: 'time', sql: end },
    count: { kind: 'whole', sql: gather('count', 'COUNT(*)') },
    partial: { kind: 'boolean', sql: `CASE WHEN ${start} < ${whole(context.since)} THEN TRUE END` },
    revision: { kind: 'whole', sql: 'CAST(NULL AS INT)' },
  }
  const window = windowFieldNames(step).map((name) => {
    if (!fields[name]) throw new UnknownStep(name)
    return fields[name]
  })

  const grouped = (more: string) => `SELECT ${listed(gathered)}${more}
  FROM ${groups.from}
  GROUP BY ${[groups.by, ...keys].join(', ')}`
  const names = [...gathered.values()].join(', ')
  // A second pass takes each window's values apart again, and groups them by its one timestamp.
  const views: Record<string, string> =
    again.size === 0
      ? { windows: grouped('') }
      : {
          first_pass: grouped(
            `,\n    ${groups.closed} AS closed, ARRAY_AGG(ROW(${[...items.keys()].join(', ')})) AS items`,
          ),
          items: `SELECT closed, ${names}, ${[...items.values()].join(', ')}
  FROM first_pass CROSS JOIN UNNEST(items) AS item (${[...items.values()].join(', ')})`,
          windows: `SELECT ${names},\n    ${listed(again)}
  FROM TABLE(TUMBLE(TABLE items, DESCRIPTOR(closed), ${interval(1)}))
  GROUP BY window_start, window_end, ${names}`,
        }
  return {
    views: { events: `SELECT ${rowtime},\n    ${listed(inputs)}\n  FROM passed`, ...views },
    results,
    columns: [{ kind: 'time', sql: `(${end} - 1)` } as const, ...kept, ...aggregates, ...window],
  }
}
