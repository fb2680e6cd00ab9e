import { elapsedOn, publicUrl, type Source, type SourceContext } from '../../src/plugin.ts'
import { isPostgres } from './address.ts'
import type { Database } from './database.ts'
import { Query } from './query.ts'
import { readAll, readNew } from './reader.ts'
import { explained } from './server.ts'
import type { SqlPollSettings } from './settings.ts'

/** Only the library that the URL asks for is loaded. */
export async function openDatabase(settings: SqlPollSettings, { clock }: SourceContext): Promise<Database> {
  return isPostgres(settings)
    ? (await import('./postgres.ts')).openPostgres(settings, clock)
    : (await import('./mysql.ts')).openMysql(settings, clock)
}

export function createSqlSource(settings: SqlPollSettings, context: SourceContext): Source {
  const { finite, fields, row, clock, log } = context
  const { interval = 0 } = settings
  /** Polls keep to a grid from here. One that overruns gives up the slots it missed. */
  let due = elapsedOn(clock)
  let hasPolled = false
  const said = new Set<string>()
  function warn(message: string): void {
    if (!said.has(message)) log.warn(`${publicUrl(settings.url)}: ${message}`)
    said.add(message)
  }

  return {
    async *read({ checkpoint, signal, connected }) {
      const database = await openDatabase(settings, context)
      signal.addEventListener('abort', database.close)
      try {
        signal.throwIfAborted()
        await database.connect()
        // The slots that an outage took are gone, and this poll stands for the last of them.
        if (!finite) due += interval * Math.floor((elapsedOn(clock) - due) / interval)
        const query = new Query(settings.query, row, database)
        const reading = {
          database,
          query,
          columns: await database.columnsOf(query.empty),
          settings,
          fields,
          warn,
        }
        const saved = checkpoint as never
        const poll = settings.since ? await readNew(reading, saved) : readAll(reading, finite, saved)
        while (!signal.aborted) {
          yield* poll()
          hasPolled = true
          if (finite) return
          connected()
          due += interval * Math.max(1, Math.ceil((elapsedOn(clock) - due) / interval))
          await clock.sleep(due - elapsedOn(clock), signal)
        }
      } catch (error) {
        if (!signal.aborted) throw explained(error, !hasPolled)
      } finally {
        signal.removeEventListener('abort', database.close)
        database.close()
      }
    },
  }
}
