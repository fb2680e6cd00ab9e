// What `guess` takes as flags, the API takes as parameters, and the editor asks for beside the doubts.
import { parsePath } from '../core/schema.ts'
import type { Hints } from '../guess/index.ts'
import { zoneNamed } from '../time/zone.ts'
import { Refusal } from './refusal.ts'

export const HINTS = {
  timeZone: 'The zone of times that state none, such as Europe/Berlin or +02:00.',
  dateOrder: 'What comes first in 03/04/26: dmy, mdy or ymd.',
  decimalChar: 'The decimal mark: a point or a comma.',
  records: 'Where the records of JSON or XML are, such as data.rows.',
  sheet: 'The sheet of a workbook.',
}

function oneOf<Choice extends string>(name: string, given: string | undefined, choices: Choice[]) {
  if (given === undefined || choices.includes(given as Choice)) return given as Choice | undefined
  throw new Refusal(400, `${name} must be ${choices.map((each) => `"${each}"`).join(' or ')}`)
}

export function hintsIn(query: Record<string, string | undefined>): Hints {
  const { timeZone, dateOrder, decimalChar, records, sheet } = query
  if (timeZone && !zoneNamed(timeZone))
    throw new Refusal(400, `"${timeZone}" is no time zone. Give one such as Europe/Berlin or +02:00`)
  return {
    timeZone,
    dateOrder: oneOf('dateOrder', dateOrder, ['dmy', 'mdy', 'ymd']),
    decimalChar: oneOf('decimalChar', decimalChar, ['.', ',']),
    records: parsePath(records ?? ''),
    sheet,
  }
}
