// Each event is one point: its keys are the tags, and its other values the fields.
import { Unusable } from '../../core/errors.ts'
import { type EventSchema, type Slot, slotsOf, valueAt } from '../../core/event-schema.ts'
import type { Encoding } from '../../core/format.ts'
import { isInteger } from '../../core/schema.ts'
import type { Settings } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import { ByteWriter } from '../json/byte-writer.ts'
import { textOf } from '../json/encoder.ts'
import { stringifyExactly } from '../json/exact.ts'
import { isIsoTime } from '../json/stringify.ts'

export interface InfluxLineSettings extends Settings {
  readonly measurement?: string
}

/** In milliseconds, what 64 bits of nanoseconds reach on either side of 1970. */
const LATEST = 9_223_372_036_854
/** A backslash cannot be escaped in a name, so none may stand where it would escape something. */
const UNWRITABLE = /^$|[\p{Cc}\p{Surrogate}]|\\([\\ ,="]|$)/u

const escaped = (name: string) => name.replace(/[ ,=]/g, '\\$&')
const nameOf = ({ path }: Slot) => path.join('_')

function rolesOf({ event, timeColumn, keyColumns }: EventSchema) {
  const slots = slotsOf(event).map((slot, at) => ({ ...slot, at, name: escaped(nameOf(slot)) }))
  const isIn =
    (columns: readonly number[]) =>
    ({ shape }: Slot) =>
      shape.kind === 'leaf' && columns.includes(shape.column)
  const [time, tags] = [slots.find(isIn([timeColumn])), slots.filter(isIn(keyColumns))]
  return { time, tags, fields: slots.filter((slot) => slot !== time && !tags.includes(slot)) }
}

function quoted(text: string): string | Unusable {
  if (/[\n\r\p{Surrogate}]/u.test(text))
    return new Unusable('has a line end or half of a character, which line protocol cannot hold')
  return `"${text.replace(/["\\]/g, '\\$&')}"`
}

/** The model fixes its type, so that a whole double does not make its field one of integers. */
function fieldOf({ shape }: Slot, value: unknown): string | Unusable {
  if (shape.kind === 'list') return quoted(stringifyExactly(value))
  if (typeof value === 'string' || isIsoTime(shape)) return quoted(textOf(shape, value as string) as string)
  if (!isInteger(shape.type) && shape.type !== 'dateTime' && typeof value !== 'bigint') return `${value}`
  const whole = BigInt(value as number)
  return BigInt.asIntN(64, whole) === whole ? `${whole}i` : new Unusable('is too large for 64 bits')
}

/** Writes events in InfluxDB's line protocol. */
export const influxEncoding: Encoding<InfluxLineSettings> = {
  mediaType: 'text/plain; charset=utf-8',
  terms: ['measurement'],

  check({ measurement }, schema) {
    const { time, tags, fields } = rolesOf(schema)
    const [table, names] = [measurement ?? schema.name, [...tags, ...fields].map(nameOf)]
    const problems = [
      ...[table, ...names]
        .filter((name) => UNWRITABLE.test(name))
        .map((name) => `line protocol cannot hold the name ${show(name)}. Rename it`),
      ...names
        .filter((name, i) => names.indexOf(name) < i)
        .map((name) => `two values would both be the field ${show(name)}. Rename one`),
      ...(table.startsWith('#')
        ? ['a line that starts with # is a comment. Set another sc:measurement']
        : []),
      ...(names.includes('time')
        ? ['InfluxDB keeps the name "time" for the timestamp. Rename that property']
        : []),
      ...(tags.length < schema.keyColumns.length
        ? [
            'a hidden key is no tag, so the points of different devices would overwrite one another. Publish it',
          ]
        : []),
      ...(time && fields.length > 0 ? [] : ['a point needs the event time, and a value besides the keys']),
    ]
    return problems.map((message) => ({ term: 'measurement', message }))
  },

  async create({ measurement }, schema, medium) {
    const { time, tags, fields } = rolesOf(schema)
    if (!time) return new Unusable('a point needs the event time, which this sensor does not publish')
    const start = (measurement ?? schema.name).replace(/[ ,]/g, '\\$&')
    const out = new ByteWriter()

    function lineOf(cellAt: (at: number) => unknown, timestamp: number): string | Unusable {
      if (Math.abs(timestamp) > LATEST) return new Unusable('InfluxDB takes times from 1677 to 2262')
      let [line, separator] = [start, ' ']
      for (const tag of tags) {
        const text = tag.shape.kind === 'leaf' ? (textOf(tag.shape, cellAt(tag.at) as string) ?? '') : ''
        if (UNWRITABLE.test(text))
          return new Unusable(`${nameOf(tag)} is ${show(text)}, which cannot be a tag`)
        line += `,${tag.name}=${escaped(text)}`
      }
      for (const field of fields) {
        const value = cellAt(field.at)
        const text = value === null ? undefined : fieldOf(field, value)
        if (text instanceof Unusable) return new Unusable(`${nameOf(field)} ${text.why}`)
        if (text === undefined) continue
        line += `${separator}${field.name}=${text}`
        separator = ','
      }
      if (separator === ' ') return new Unusable('all its values are missing, and a point needs one')
      return `${line} ${timestamp === 0 ? 0 : `${timestamp}000000`}${medium === 'file' ? '\n' : ''}`
    }

    return {
      encodeRows({ columns, count }, refuse) {
        const ends = new Uint32Array(count)
        let end = 0
        for (let row = 0; row < count; row++) {
          const line = lineOf((at) => valueAt(columns[at], row), columns[time.at][row] as number)
          if (typeof line === 'string') end = out.text(end, line)
          else refuse(row, line.why)
          ends[row] = end
        }
        return { bytes: Buffer.from(out.upTo(end)), ends }
      },
    }
  },
}
