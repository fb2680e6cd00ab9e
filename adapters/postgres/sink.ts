// Each write is one transaction, which also notes how far the queue has come. After a crash or a lost answer, that
// note says whether the write took effect.
import {
  digestOf,
  type EventSchema,
  FatalError,
  type Parcel,
  publicUrl,
  type RefusedEvent,
  rowsOf,
  type Sink,
  type SinkContext,
  Unusable,
} from '../../src/plugin.ts'
import { explained, sqlStateOf } from '../sql/server.ts'
import type { PostgresSettings } from './columns.ts'
import { Session } from './session.ts'
import { prepareTable, type Table } from './table.ts'
import { writeEvents } from './write.ts'

const PROGRESS_TABLE = 'streamconnect_progress'
const NOT_PERMITTED = '42501'

/** `last` names the last parcel, since a run with no state, or with one from a backup, counts differently. */
interface Progress {
  readonly through: number
  readonly last: string
  /** Of that write, since nothing else would tell of them after a crash. */
  readonly refusals: readonly (readonly [sequence: number, index: number, reason: string])[]
}

const nameOf = ({ idPrefix, first, times }: Parcel) => digestOf([idPrefix, first, times.length])

export function createPostgresSink(settings: PostgresSettings, context: SinkContext): Sink {
  const { clientId, durable, schemas, clock, log } = context
  const tables = new Map<EventSchema, Table | Unusable>()
  const said = new Set<string>()
  const warn = (message: string) => void (said.has(message) || (said.add(message) && log.warn(message)))
  let session: Session | undefined

  async function prepare(on: Session, wanted: readonly EventSchema[]): Promise<void> {
    const missing = wanted.filter((schema) => !tables.has(schema))
    if (missing.length === 0) return
    await on.transaction(async () => {
      // Two adapters that start together would both make the same table.
      await on.run('SELECT pg_advisory_xact_lock(hashtext($1))', [PROGRESS_TABLE])
      const progress = on.nameOf(PROGRESS_TABLE)
      const [{ found }] = await on.run<{ found: string | null }>('SELECT to_regclass($1) AS found', [
        progress,
      ])
      if (!found) await on.run(`CREATE TABLE ${progress} (writer text PRIMARY KEY, progress json)`)
      for (const schema of missing) tables.set(schema, await prepareTable(on, schema, { warn }))
    })
  }

  async function writeParcels(on: Session, parcels: readonly Parcel[]): Promise<RefusedEvent[]> {
    const refusals: RefusedEvent[][] = []
    for (const schema of new Set(parcels.map((parcel) => rowsOf(parcel).schema))) {
      const own = parcels.filter((parcel) => rowsOf(parcel).schema === schema)
      refusals.push(await writeEvents(on, tables.get(schema) as Table | Unusable, own))
    }
    return refusals.flat()
  }

  async function writeOnce(
    on: Session,
    parcels: readonly Parcel[],
    sequence: number,
  ): Promise<RefusedEvent[]> {
    const table = on.nameOf(PROGRESS_TABLE)
    // It locks the row, and so waits for the outcome of a write whose answer was lost.
    const [row] = await on.run<{ progress: string | null }>(
      `INSERT INTO ${table} VALUES ($1) ON CONFLICT (writer) DO UPDATE SET writer = $1 RETURNING progress`,
      [clientId],
    )
    const { through = 0, last, refusals: saved = [] }: Partial<Progress> = JSON.parse(row.progress ?? '{}')
    const lastDone = parcels[through - sequence - 1]
    const done = lastDone && nameOf(lastDone) === last ? through - sequence : 0
    if (durable && done === 0 && through > sequence)
      warn(
        `${publicUrl(settings.url)} has had events that the state does not know of, as when its folder is restored from a backup. None is skipped, so those since the backup may come twice`,
      )
    const earlier = saved
      .filter(([at]) => at >= sequence && at < sequence + done)
      .map(([at, index, reason]) => ({ parcel: parcels[at - sequence], index, reason }))
    const refusals = [...earlier, ...(await writeParcels(on, parcels.slice(done)))]
    const progress: Progress = {
      through: sequence + parcels.length,
      last: nameOf(parcels[parcels.length - 1]),
      refusals: refusals.map(({ parcel, index, reason }) => [
        sequence + parcels.indexOf(parcel),
        index,
        reason,
      ]),
    }
    await on.run(`UPDATE ${table} SET progress = $2 WHERE writer = $1`, [clientId, JSON.stringify(progress)])
    return refusals
  }

  return {
    async open() {
      const on = new Session(settings, clock)
      session = on
      tables.clear()
      try {
        await on.connect()
        await prepare(on, schemas)
      } catch (error) {
        // A server that is read-only for now may be in the middle of a failover.
        throw explained(error, !sqlStateOf(error).startsWith('25'))
      }
      const misfits = [...tables.values()].filter((table) => table instanceof Unusable)
      if (misfits.length > 0) throw new FatalError(misfits.map(({ why }) => why).join('\n'))
    },

    async write(parcels, sequence) {
      const on = session as Session
      try {
        await prepare(on, [...new Set(parcels.map((parcel) => rowsOf(parcel).schema))])
        return await on.transaction(() => writeOnce(on, parcels, sequence))
      } catch (error) {
        // A table that has been dropped or altered is looked at again when the sink reopens.
        throw explained(error, sqlStateOf(error) === NOT_PERMITTED)
      }
    },

    close: async () => session?.close(),
  }
}
