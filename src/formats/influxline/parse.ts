import { Unusable } from '../../core/errors.ts'
import { show } from '../../core/text.ts'

export interface Point {
  readonly measurement: string
  /** Its tags, and then its fields. */
  readonly values: readonly (readonly [name: string, value: unknown])[]
  /** How many of the values are tags. */
  readonly tags: number
  readonly time?: bigint
}

const FLOAT = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i

function fieldValue(text: string): unknown {
  if (/^-?\d{1,20}[iu]$/.test(text)) {
    const whole = BigInt(text.slice(0, -1))
    return Number.isSafeInteger(Number(whole)) ? Number(whole) : whole
  }
  if (/^(t|true|f|false)$/i.test(text)) return /^t/i.test(text)
  return FLOAT.test(text) ? Number(text) : undefined
}

export function parseLine(line: string): Point | Unusable {
  let at = 0

  /** Up to one of `stops` that has no backslash before it. Of `escapable`, the backslash is dropped. */
  function until(stops: string, escapable = stops): string {
    let text = ''
    for (; at < line.length && !stops.includes(line[at]); at++) {
      if (line[at] === '\\' && at + 1 < line.length && escapable.includes(line[at + 1])) at++
      text += line[at]
    }
    return text
  }

  const takes = (character: string) => line[at] === character && ++at > 0
  const wrong = (what: string) => new Unusable(`at character ${at + 1}, ${what}`)

  const measurement = until(', ')
  const values: [string, unknown][] = []
  while (takes(',')) {
    const name = until(', =')
    if (!name || !takes('=')) return wrong('a tag needs a name, = and a value')
    values.push([name, until(', ', ', =')])
  }
  const tags = values.length
  while (takes(' '));
  do {
    const name = until(', =')
    if (!name || !takes('=')) return wrong('a field needs a name, = and a value')
    const isText = takes('"')
    const text = isText ? until('"', '"\\') : until(', ', '')
    if (isText && !takes('"')) return wrong('a text is not closed')
    const value = isText ? text : fieldValue(text)
    if (value === undefined) return wrong(`${show(text)} is no number, truth value or text in quotes`)
    values.push([name, value])
  } while (takes(','))
  const rest = line.slice(at)
  if (rest.trim() === '') return { measurement, values, tags }
  return /^ +-?\d{1,19}\s*$/.test(rest)
    ? { measurement, values, tags, time: BigInt(rest) }
    : wrong('only a timestamp may follow')
}
