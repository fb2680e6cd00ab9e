// Lays nested records out as columns.
import { EACH } from '../../core/format.ts'
import type { Scalar } from '../../core/schema.ts'
import { Moment } from '../../formats/avro/logical.ts'
import { childOf, digitsOf, isObject, TEXT } from '../../formats/tree/values.ts'
import type { Column, Steps } from '../survey.ts'
import { distinct } from '../tally.ts'

const DEEPEST = 12
const MOST_KEYS = 500

export function scalarOf(value: unknown): Scalar | null {
  if (typeof value === 'string') return value.trim() || null
  if (value instanceof Moment) return value.text
  const digits = digitsOf(value)
  if (digits !== undefined) return digits
  return value === undefined || typeof value === 'object' ? null : (value as Scalar)
}

/** A value's own name, or where that is just "value", the name of what holds it. */
function labelOf(path: Steps): string {
  const names = path.filter((step) => step !== EACH).map((step) => step.replace(/^@/, ''))
  return names.findLast((name) => !/^(value|#text|\$date)$/i.test(name)) ?? 'value'
}

export function columnsOf(values: readonly unknown[], isMarkup: boolean, path: Steps = []): Column[] {
  if (path.length > DEEPEST) return []
  const present = values.filter((value) => value !== null && value !== undefined)
  const [lists, objects] = [present.filter(Array.isArray), present.filter(isObject)]
  if (lists.length + objects.length === 0) {
    const reference = path.includes(EACH) ? undefined : (path as string[])
    return path.length > 0 ? [{ path, label: labelOf(path), values: values.map(scalarOf), reference }] : []
  }
  // A record is rejected for a value of another shape, so what has no usual shape is left out.
  const isUsual = ({ length }: unknown[]) =>
    isMarkup ? length > 0 : length >= present.length * (path.includes(EACH) ? 1 : 0.5)
  if (path.length > 0 && isUsual(lists)) {
    const items = (isMarkup ? present : lists).flat()
    return items.length > 0 ? columnsOf(items, isMarkup, [...path, EACH]) : []
  }
  if (path.length > 0 && !isUsual(objects)) return []

  const nodes = isMarkup
    ? values.map((value) => (typeof value === 'string' ? { [TEXT]: value } : value))
    : values
  return distinct(nodes.filter(isObject).flatMap(Object.keys))
    .filter((key) => key.trim() && !(isMarkup && /^@(xmlns|.*schemaLocation|nil$)/i.test(key)))
    .slice(0, MOST_KEYS)
    .flatMap((key) =>
      columnsOf(
        nodes.map((node) => childOf(node, key)),
        isMarkup,
        [...path, key],
      ),
    )
}
