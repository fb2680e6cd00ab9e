import { guess, load } from '../../src/index.ts'
import { folderWith } from '../support/folder.js'
import { finish, start } from '../support/run.js'

/** Guesses the model of a file and runs it unchanged. `times` are in ISO 8601, and `said` is all the doubts. */
export async function guessAndRun(content, options = {}, source = 'in') {
  const folder = folderWith(
    typeof content === 'string' || Buffer.isBuffer(content) ? { in: content } : content,
  )
  const { turtle, doubts } = await guess(folder.at(source), options)
  folder.write('model.ttl', turtle)
  const { events, letters, lines: json } = await finish(start(await load(folder.at('model.ttl'))))
  return {
    turtle,
    doubts,
    events,
    letters,
    json,
    said: doubts.map(({ message }) => message).join('\n'),
    times: events.map(({ timestamp }) => new Date(timestamp).toISOString().replace(/(:00)?\.000Z/, '')),
    column: (name) => events.map((event) => event[name]),
    keys: [...turtle.matchAll(/runtimeName "([^"]+)"[^\]]*sc:Key/g)].map((match) => match[1]),
    units: [...turtle.matchAll(/ unit:([A-Z][\w-]*) [;\]]/g)].map((match) => match[1]),
  }
}

export const lines = (...rows) => `${rows.join('\n')}\n`

/** A table of one column of these values, a minute apart. */
export const series = (name, values, delimiter = ',') =>
  lines(
    `time${delimiter}${name}`,
    ...values.map((value, i) => `2026-01-01T00:${String(i).padStart(2, '0')}:00Z${delimiter}${value}`),
  )
