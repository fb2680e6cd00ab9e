// What `guess` takes as flags, the API takes as parameters, and the editor asks for beside the doubts.
import { parsePath } from '../core/schema.ts'
import type { Doubt, Guess, Hints } from '../guess/index.ts'
import { zoneNamed } from '../time/zone.ts'
import { Refusal } from './refusal.ts'

export const HINTS = {
  timeZone: 'The zone of times that state none, such as Europe/Berlin or +02:00.',
  dateOrder: 'What comes first in 03/04/26: dmy, mdy or ymd.',
  decimalChar: 'The decimal mark: a point or a comma.',
  records: 'Where the records of JSON or XML are, such as data.rows.',
  sheet: 'The sheet of a workbook.',
}

/** Advice in terms of a flag, the hint that stands for the flag, and the advice without it. */
const ADVICE: [RegExp, keyof typeof HINTS, string][] = [
  [/give --zone, or state sc:timeZone/g, 'timeZone', 'give the time zone'],
  [/; for .* give --date-order \w+/g, 'dateOrder', '. If that is wrong, give the date order'],
  [/--date-order/g, 'dateOrder', 'the date order'],
  [/--decimal (\w+)/g, 'decimalChar', 'the $1 as the decimal mark'],
  [/Choose with --records/g, 'records', 'Give the path to the records that you want'],
  [/Choose with --sheet/g, 'sheet', 'Give the sheet that you want'],
]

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

/** Each doubt names the `hint` that would settle it, if there is one. */
export function withoutFlags({ turtle, doubts }: Guess): Guess {
  const reworded = (text: string) =>
    ADVICE.reduce((rest, [flagged, , plain]) => rest.replace(flagged, plain), text)
  const withHint = ({ line, message }: Doubt) => ({
    line,
    message: reworded(message),
    hint: ADVICE.find(([flagged]) => message.search(flagged) >= 0)?.[1],
  })
  return { turtle, doubts: doubts.map(withHint) }
}
