// Each event is one pack: its sensor and key are the base name, its time the base time, and each value a record.
import { Unusable } from '../../core/errors.ts'
import { instantOf, partOf, slotsOf } from '../../core/event-schema.ts'
import type { Encoding } from '../../core/format.ts'
import { formatPath, type Leaf, leavesByPath, leavesOf, type Path, type Shape } from '../../core/schema.ts'
import { formatLocalIso } from '../../time/local-iso.ts'
import { stringifyExactly } from '../json/exact.ts'
import { senmlUnitOf } from './units.ts'

/** A time below this counts from now. */
export const FIRST_ABSOLUTE_TIME = 2 ** 28
/** The version that announces secondary units (RFC 9100). */
export const NEWEST_VERSION = 26

const escaped = (character: string) => `_x${character.codePointAt(0)?.toString(16).toUpperCase()}_`

/** A name may hold few characters. The slash is kept for between its steps. */
const nameOf = (path: Path) => path.map((step) => String(step).replace(/[^\w:.-]/gu, escaped)).join('/')

const hasUnit = ({ unit, type }: Leaf) => unit !== undefined && type !== 'dateTime' && type !== 'string'

export const senmlEncoding: Encoding = {
  mediaType: 'application/senml+json',
  terms: [],

  check: (_, { event }) =>
    leavesByPath(event)
      .filter(([leaf]) => hasUnit(leaf) && !senmlUnitOf(leaf))
      .map(([{ unit }, path]) => ({
        term: 'type',
        message: `SenML has no unit that unit:${unit} of "${formatPath(path)}" converts to. Leave that property out, or choose another format`,
      })),

  async create(_, { name, event, timeColumn, keyColumns }) {
    const units = new Map(
      leavesOf(event)
        .filter(hasUnit)
        .map((leaf) => [leaf, senmlUnitOf(leaf)]),
    )
    const bver = [...units.values()].some((unit) => unit?.isSecondary) ? NEWEST_VERSION : undefined
    const slots = slotsOf(event)
    const slotAt = (column: number) =>
      slots.find(({ shape }) => shape.kind === 'leaf' && shape.column === column)
    const [time, keys] = [slotAt(timeColumn), keyColumns.flatMap((column) => slotAt(column) ?? [])]
    const measurements = slots.filter((slot) => slot !== time && !keys.includes(slot))
    if (!time) return new Unusable('SenML needs the event time, which this sensor does not publish')

    function recordsOf(shape: Shape, value: unknown, path: Path): object[] {
      if (value === null) return []
      if (shape.kind === 'list')
        return (value as unknown[]).flatMap((item, i) => recordsOf(shape.items, item, [...path, i]))
      if (shape.kind !== 'leaf')
        return slotsOf(shape).flatMap((slot) =>
          recordsOf(slot.shape, slot.path.reduce(partOf, value), [...path, ...slot.path]),
        )
      const n = nameOf(path)
      if (shape.type === 'dateTime') return [{ n, vs: formatLocalIso(instantOf(value), shape.timeZone) }]
      if (typeof value === 'string') return [{ n, vs: value }]
      if (typeof value === 'boolean') return [{ n, vb: value }]
      const unit = units.get(shape)
      return [{ n, u: unit?.symbol, v: unit?.convert?.(Number(value)) ?? value }]
    }

    return {
      encode(values) {
        const at = (path: Path) => path.reduce<unknown>(partOf, values)
        const bt = instantOf(at(time.path)) / 1000
        if (!(bt >= FIRST_ABSOLUTE_TIME))
          return new Unusable('SenML cannot state a time before July 1978, which it would count from now')
        const base = nameOf([name, ...keys.map(({ path }) => String(at(path)))])
        // A name starts with a letter or a digit.
        const bn = `${/^[a-z\d]/i.test(base) ? '' : 'x'}${base}/`
        const [first, ...others] = measurements.flatMap(({ shape, path }) => recordsOf(shape, at(path), path))
        return Buffer.from(stringifyExactly([{ bver, bn, bt, ...first }, ...others]))
      },
    }
  },
}
