// A row as a plain object, and back.
import type { AgentEvent, AgentValue } from '../../core/custom-agent.ts'
import { type Cell, leavesOf, type Shape } from '../../core/schema.ts'
import { pick } from '../structure/agent.ts'

/** `indexes` say which item of each enclosing list is meant. */
export function toPlain(shape: Shape, row: readonly Cell[], indexes: readonly number[] = []): AgentValue {
  switch (shape.kind) {
    case 'leaf':
      return pick(row[shape.column] ?? null, indexes.slice(0, shape.depth))
    case 'structure':
      return Object.fromEntries(shape.fields.map((field) => [field.name, toPlain(field.shape, row, indexes)]))
    case 'tuple':
      return shape.elements.map((element) => toPlain(element, row, indexes))
    case 'list': {
      const inside = leavesOf(shape).find(({ depth }) => depth > indexes.length)
      const items = inside && pick(row[inside.column] ?? null, indexes)
      return Array.isArray(items) ? items.map((_, i) => toPlain(shape.items, row, [...indexes, i])) : null
    }
  }
}

/** The way to a value. `null` stands for every item of a list. */
export type Route = readonly (string | number | null)[]

export function routesOf(shape: Shape, route: Route = []): [column: number, route: Route][] {
  if (shape.kind === 'leaf') return [[shape.column, route]]
  if (shape.kind === 'list') return routesOf(shape.items, [...route, null])
  if (shape.kind === 'tuple') return shape.elements.flatMap((each, i) => routesOf(each, [...route, i]))
  return shape.fields.flatMap((field) => routesOf(field.shape, [...route, field.name]))
}

/** What stands at the end of the route, unchecked. Where the route breaks off, it is missing. */
export function follow(value: unknown, [step, ...rest]: Route): unknown {
  if (step === undefined) return value ?? null
  if (step === null) return Array.isArray(value) ? value.map((item) => follow(item, rest)) : null
  const hasStep = typeof value === 'object' && value !== null && Object.hasOwn(value, step)
  return hasStep ? follow((value as AgentEvent)[step], rest) : null
}
