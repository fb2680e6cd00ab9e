// The patterns that one written time could follow. The sample's other times then choose among them.
import { monthNamed, type offsetNamed } from '../../time/names.ts'

export type DateOrder = 'dmy' | 'mdy' | 'ymd'

export interface Spelling {
  readonly timeFormat: string
  /** Given where another order could fit as well. */
  readonly order?: DateOrder
}

const OFFSET = String.raw`(?<=\d:\d\d\S* ?(?:[AP]M )?)(?:UTC|GMT)?[+−-]\d\d?(?::?\d\d)?$`
/** What a spreadsheet leaves in a column of dates, before the column of the clock. */
const IDLE_CLOCK = String.raw`0?0:00(?::00(?:\.0+)?)?(?= \d\d?:)`
const TOKEN = new RegExp(String.raw`${OFFSET}|${IDLE_CLOCK}|\d+|[ap]\.m\.|\p{L}+|.`, 'giu')
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)/i
const CLOCK = ['HH', 'mm', 'ss', 'SSS']
const ORDERS: readonly DateOrder[] = ['dmy', 'mdy', 'ymd']

const quoted = (text: string) => (/[a-z'[\]]/i.test(text) ? `'${text.replaceAll("'", "''")}'` : text)

function symbolForWord(word: string, isAfterClock: boolean, readOffset: typeof offsetNamed): string {
  if (isAfterClock && /^[ap](\.?m\.?)?$/i.test(word)) return 'a'
  if (/^(UTC|GMT)?[+−-]\d/i.test(word)) return 'XXX'
  if (word.length > 2 && !Number.isNaN(monthNamed(word))) return 'MMM'
  if (WEEKDAY.test(word)) return 'EEE'
  return isAfterClock && !Number.isNaN(readOffset(word)) ? 'z' : quoted(word)
}

/** Symbols for the numbers of a date, in each order that their widths allow. */
function dateSymbols(
  numbers: readonly string[],
  hasMonthName: boolean,
  hasClock: boolean,
): { symbols: string[]; order?: DateOrder }[] {
  const widths = numbers.map(({ length }) => length)
  if (widths[0] >= 6) {
    const year = widths[0] === 6 ? 'yy' : 'yyyy'
    const clock = { 6: '', 7: '', 8: '', 10: 'HH', 12: 'HHmm', 14: 'HHmmss', 17: 'HHmmssSSS' }[widths[0]]
    if (clock === undefined) return []
    if (widths[0] === 7) return [{ symbols: ['yyyyDDD'] }]
    const dates = { ymd: `${year}MMdd`, dmy: `ddMM${year}`, mdy: `MMdd${year}` }
    return (['ymd', 'dmy', 'mdy'] as const).map((order) => ({ symbols: [dates[order] + clock], order }))
  }
  if (widths[0] === 4 && !hasMonthName) {
    if (widths[1] === 3) return [{ symbols: ['yyyy', 'DDD'] }]
    return [{ symbols: ['yyyy', 'MM', 'dd'].slice(0, widths.length) }]
  }
  if (widths.length === 2 && widths[1] === 4 && !hasMonthName) return [{ symbols: ['MM', 'yyyy'] }]
  const hasNoYear =
    hasClock && widths.length === (hasMonthName ? 1 : 2) && widths.every((width) => width <= 2)
  if (hasNoYear && hasMonthName) return [{ symbols: ['dd'] }]
  if (hasNoYear)
    return [
      { symbols: ['dd', 'MM'], order: 'dmy' },
      { symbols: ['MM', 'dd'], order: 'mdy' },
    ]
  if (hasMonthName && widths.length === 1) return widths[0] === 4 ? [{ symbols: ['yyyy'] }] : []
  return ORDERS.flatMap((order) => {
    if (hasMonthName && order === 'mdy') return []
    const letters = [...order].filter((letter) => !hasMonthName || letter !== 'm')
    const symbols = letters.map(
      (letter, i) => ({ d: 'dd', m: 'MM' })[letter] ?? (widths[i] === 4 ? 'yyyy' : 'yy'),
    )
    return symbols.every((symbol, i) => widths[i] <= symbol.length) ? { symbols, order } : []
  })
}

export function spellingsOf(text: string, readOffset: typeof offsetNamed): Spelling[] {
  const tokens = text.length < 60 ? (text.match(TOKEN) ?? []) : []
  const numbers = tokens.flatMap((token, i) => (/^\d+$/.test(token) ? i : []))
  const startsClock = (i: number) =>
    /^\d\d?:\d\d?(?!\d|:\d{4}\b)/.test(tokens.slice(i).join('')) &&
    !/^\d{4}:(\d\d:)?$/.test(tokens.slice(0, i).join(''))
  const hour = numbers.find(startsClock)
  // Colons mark the clock wherever it stands. Without them it is what follows the date.
  const marked: number[] = []
  for (let i = hour ?? -1; numbers.includes(i) && marked.length < 4; i += 2) {
    marked.push(i)
    if (!(marked.length === 3 ? /^[.,:]$/ : /^:$/).test(tokens[i + 1] ?? '')) break
  }
  const words = tokens.map((token, i) =>
    numbers.includes(i) ? '' : symbolForWord(token, i > (hour ?? numbers[1]), readOffset),
  )
  const unmarked = numbers.filter((i) => !marked.includes(i))
  if (unmarked.length === 0) return []

  return dateSymbols(
    unmarked.map((i) => tokens[i]),
    words.includes('MMM'),
    marked.length > 1,
  ).flatMap(({ symbols, order }) => {
    const rest = unmarked.slice(symbols.length)
    if (symbols.length > unmarked.length || (rest.length > 0 && marked.length > 0)) return []
    const pieces = [...words]
    for (const [n, symbol] of symbols.entries()) pieces[unmarked[n]] = symbol
    let used = 0
    for (const i of [...marked, ...rest]) {
      const count = used === 0 ? Math.ceil(tokens[i].length / 2) : 1
      if (used + count > CLOCK.length) return []
      pieces[i] = CLOCK.slice(used, used + count).join('')
      used += count
    }
    // The dot after a short month or weekday belongs to its name.
    const timeFormat = pieces.join('').replace(/(MMM|EEE)\.(?=[ ,])/g, '$1')
    return { timeFormat: words.includes('a') ? timeFormat.replace('HH', 'hh') : timeFormat, order }
  })
}

/** The pattern for times that may leave out zeros: a fraction, the seconds and, with `isClockOptional`, midnight. */
export function loosened(timeFormat: string, isClockOptional: boolean): string {
  return timeFormat.replace(
    /('T'|[ ,_-]*)((?:HH|hh):mm)(?::ss(?:(.)SSS)?)?( ?a)?/,
    (_, before, clock, mark = '.', half = '') => {
      const loose = `${before}${clock}[:ss[${mark}SSS]]${half}`
      return isClockOptional && before ? `[${loose}]` : loose
    },
  )
}
