import type { Discovery, SourceContext } from '../../src/plugin.ts'
import type { Column } from './database.ts'
import { Query } from './query.ts'
import { explained } from './server.ts'
import type { SqlPollSettings } from './settings.ts'
import { openDatabase } from './source.ts'

const SERIAL_NAME = /^(id|seq(uence)?|row_?id|serial)$/i

function cursorAmong(columns: readonly Column[]): Discovery {
  const serial = columns.find(({ name, kind }) => kind === 'integer' && SERIAL_NAME.test(name))
  const cursor = serial ?? columns.find(({ kind }) => kind === 'instant' || kind === 'time')
  if (!cursor)
    return {
      doubts: [
        'no column looks as if it rises, so each poll reads all rows. If one does, add sc:since [ sc:nextFrom "name" ]',
      ],
    }
  const doubt = `each poll reads the rows whose ${cursor.name} is new. It must rise as rows are added, or those below it are missed`
  return { terms: { since: { type: 'Since', nextFrom: cursor.name } }, doubts: [doubt] }
}

/** The cursor of a stream. Times, units and keys are left to the sample. */
export async function describeQuery(settings: SqlPollSettings, context: SourceContext): Promise<Discovery> {
  const database = await openDatabase(settings, context)
  try {
    await database.connect()
    const columns = await database.columnsOf(new Query(settings.query, undefined, database).empty)
    const integers = new Map(
      columns
        .filter(({ kind, isHuge }) => isHuge || kind === 'integer')
        .map(({ name, isHuge }) => [name, isHuge ? 'integer' : 'long'] as const),
    )
    return { integers, ...(settings.interval !== undefined && !settings.since && cursorAmong(columns)) }
  } catch (error) {
    throw explained(error, true)
  } finally {
    database.close()
  }
}
