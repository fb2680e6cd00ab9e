// Makes an endpoint of each row of a fleet's table.

import { Unusable } from '../../core/errors.ts'
import type { Cell } from '../../core/schema.ts'
import type { Chunk, Document, Source, SourceDefinition } from '../../core/source.ts'
import { fillFromRow, placeholdersOf } from '../../core/template.ts'
import { plural } from '../../core/text.ts'
import type { FeedPlan, FleetPlan } from '../../plan/plan.ts'
import { formatIso } from '../../time/iso.ts'
import type { RunContext } from '../run-context.ts'
import type { ListedEndpoint } from './endpoints.ts'
import { type OpenFeed, RunningTable } from './table.ts'

type Row = NonNullable<ListedEndpoint['row']>

const rowOf = ({ columns }: FleetPlan, cells: readonly Cell[]): Row =>
  new Map(
    columns.map(({ name, column, isTime }) => {
      const cell = cells[column]
      return [name, cell === null ? null : isTime ? formatIso(cell as number) : String(cell)]
    }),
  )

/** `templates` are the places of the fields whose address takes a value of the row. */
function endpointOf(
  feed: FeedPlan,
  fleet: FleetPlan,
  definition: SourceDefinition,
  templates: readonly number[],
  row: Row,
): ListedEndpoint {
  const { protocol, finite, format } = feed
  const name = fleet.naming.map((column) => row.get(column) ?? '').join(', ')
  const refused = (why: string) => ({
    name,
    settings: protocol,
    refusal: `its row in ${fleet.table.feed.name} cannot be used: ${why}`,
  })
  const filling = { escapeValue: definition.escapeValue, secret: fleet.secret }
  const settings = fillFromRow(protocol, row, filling)
  if (settings instanceof Unusable) return refused(settings.why)
  const fields = [...feed.fields]
  for (const i of templates) {
    const terms = fillFromRow(fields[i].terms, row, filling)
    if (terms instanceof Unusable) return refused(terms.why)
    fields[i] = { ...fields[i], terms }
  }
  const objection = definition.check?.(settings, finite, format, fields).find(({ isWarning }) => !isWarning)
  return objection ? refused(objection.message) : { name, settings, row, fields }
}

/** All its endpoints, and again after each refresh. */
export async function* listFleet(
  feed: FeedPlan,
  fleet: FleetPlan,
  context: Pick<RunContext, 'catalogue' | 'clock' | 'log'>,
  open: OpenFeed,
  signal: AbortSignal,
): AsyncGenerator<ListedEndpoint[]> {
  const { catalogue, clock, log } = context
  const {
    refresh,
    feed: { name },
  } = fleet.table
  const table = new RunningTable(fleet.table, context, open)
  const definition = catalogue.sources[feed.protocol.type]
  const templates = feed.fields.flatMap(({ terms }, i) => (placeholdersOf(terms).length > 0 ? i : []))
  let lastRemark: string | undefined
  for (await table.refresh(signal); !signal.aborted; ) {
    const rows = [...table.rowsBy(fleet.table.keys[0]).values()].map((cells) => rowOf(fleet, cells))
    const all = rows.map((row) => endpointOf(feed, fleet, definition, templates, row))
    if (definition.isSample) return yield all.slice(0, 1)
    const byName = new Map(all.map((endpoint) => [endpoint.name, endpoint]))
    const repeated = all.filter((endpoint) => byName.get(endpoint.name) !== endpoint)
    const remark =
      all.length === 0
        ? `the table ${name} has no rows, so ${feed.name} reads nothing`
        : repeated[0] &&
          `the table ${name}: ${plural(repeated.length, 'row')} replaced by a later one for the same endpoint, such as ${repeated[0].name}`
    if (remark && remark !== lastRemark) log.warn(remark)
    lastRemark = remark
    yield [...byName.values()]
    if (typeof refresh !== 'number') return
    await clock.sleep(refresh, signal)
    if (!signal.aborted) await table.refresh(signal)
  }
}

/** The same source, whose documents also have the row's values and say which endpoint they are from. */
export function withRow(source: Source, endpoint: string, row: Row, secret: readonly string[]): Source {
  const shown = [...row].filter(([column]) => !secret.includes(column))
  const documents = new WeakMap<Document, Document>()
  function extended(chunk: Chunk): Chunk {
    const { document: own } = chunk
    const document = documents.get(own) ?? {
      ...own,
      position: { ...own.position, endpoint },
      values: new Map([...(own.values ?? []), ...shown]),
    }
    documents.set(own, document)
    // A copy would work out the bytes of a typed record.
    return Object.create(chunk, { document: { value: document } })
  }
  return {
    async *read(reading) {
      for await (const delivery of source.read(reading))
        yield Object.create(delivery, { chunks: { value: delivery.chunks.map(extended) } })
    },
  }
}
