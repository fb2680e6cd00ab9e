// Times of day such as 00:15-00:30, whose end could pass for an offset from UTC.
import type { Column } from '../survey.ts'
import { distinct, spread } from '../tally.ts'

const SLOT = /(?:^|[ T])(\d\d?):(\d\d) ?[-–] ?(\d\d?):(\d\d)$/
const MINUTES_A_DAY = 1440

/** Takes all but the slot's end. */
export const SLOT_START = '^(.*[0-9]:[0-9]{2}) ?[-–]'

/** A slot's end moves with its start, and an offset does not. */
export function holdsSlots({ values }: Column): boolean {
  const texts = distinct(spread(values, 200)).map(String)
  const slots = texts.flatMap((text) => {
    const [, hour, minute, endHour, endMinute] = SLOT.exec(text)?.map(Number) ?? []
    const start = hour * 60 + minute
    const length = (endHour * 60 + endMinute - start + MINUTES_A_DAY) % MINUTES_A_DAY
    return hour === undefined ? [] : { start, length }
  })
  const [starts, lengths] = [
    distinct(slots.map(({ start }) => start)),
    distinct(slots.map(({ length }) => length)),
  ]
  return slots.length > texts.length * 0.8 && lengths.length <= starts.length / 2
}
