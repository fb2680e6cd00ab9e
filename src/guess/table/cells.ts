// What a cell looks like, before anything is known of its column.
import { isNumberText } from '../values/numbers.ts'

const DATE =
  /^(\p{L}+\.?,? )?(\d{1,4}[-/. ]+(\d\d?|\p{L}{3,10})[-/., ]+\d{1,4}|\p{L}{3,10}\.? \d\d?,? \d|\d\d\p{L}{3}\d\d|\d{8}[T:_ -]\d|\d\d:\d\d:\d{4}|\d{4}[-/]\d\d$)/u
const CLOCK = /^\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]\.?m?\.?)?( ?(Z|UTC|GMT|[+-]\d\d:?\d\d))?$/i

/** A date, a time of day, or both. */
export const isTimeText = (cell: string) =>
  cell.length < 50 &&
  !/[;|\t]|:\d\d,.*[,.]/.test(cell) &&
  (DATE.test(cell) || CLOCK.test(cell)) &&
  !isNumberText(cell)

/** A number, perhaps with a unit or a flag after it, or a time. */
export const isValueText = (cell: string) =>
  /\d/.test(cell) &&
  (isNumberText(cell) || isTimeText(cell) || /^[+-]?\d+([.,]\d+ ?| |(?=[%°*]))[^\d\s,;|]{1,5}$/.test(cell))
