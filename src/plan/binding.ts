import type { RawField } from '../core/format.ts'
import type { Leaf } from '../core/schema.ts'
import type { Cause, Settings } from '../core/settings.ts'
import { listOf, nearest, show } from '../core/text.ts'
import type { SensorProperty } from '../model/model.ts'
import type { Linear } from '../units/convert.ts'
import type { ColumnSource } from './columns.ts'

/** One value of the sensor's events, and where it comes from. */
export interface Binding {
  readonly name: string
  column: number
  /** Absent for a value that comes along inside a structure or list, and for an added timestamp. */
  readonly property?: SensorProperty
  readonly source: ColumnSource
  /** The source's leaf, if the value is taken from the source. */
  readonly from?: Leaf
  /** For a looked-up value whose unit comes with its row: the table's field of that unit, and its column here. */
  tableUnit?: { readonly field: RawField; readonly column: number }
  /** It, or a structure around it, stays out of the event. */
  isHidden?: boolean
  /** The plugin's agent that gives its value. */
  agent?: Settings
  /** For a counter: from raw counts to the values in its column. */
  calibration?: Linear
  /** For a counter whose increases are shared among windows: the column of its progress, and the factor to its unit. */
  progress?: { readonly column: number; readonly factor: number }
  /** Its value is in the unit that the sensor states, whatever its record named. */
  hasOneUnit?: boolean
  /** For a computed value: all that goes into it. */
  operands?: readonly Binding[]
  /** Where it is invalid, it has been set to null ahead of the other tests. */
  isNulled?: boolean
  /** The bounds that it takes from other values have been tested. */
  hasMetLimits?: boolean
  /** What steps have tested it for. Each column holds the reason why it is invalid, or null. */
  verdicts?: readonly { readonly column: number; readonly text: string; readonly because: readonly Cause[] }[]
  /** The terms of the steps that have yet to work on it, in their order. With none, it is known. */
  pending: readonly string[]
  /** It could not be planned, and has its finding already. */
  isBroken?: boolean
  /** As it will be published. Stages refine it. */
  leaf: Leaf
}

/** A value that has a property of its own. */
export type Described = Binding & { readonly property: SensorProperty }

/** By its name in full, or by a nested name that is unique. */
export function findByName<Named extends { name: string }>(all: readonly Named[], name: string) {
  const nested = all.filter((each) => each.name.endsWith(`.${name}`))
  return all.find((each) => each.name === name) ?? (nested.length === 1 ? nested[0] : undefined)
}

/** Says what to write in place of a name that is no single value. `summarised` were ones until a window. */
export function whyNoValue(
  name: string,
  bindings: readonly Binding[],
  summarised: readonly Binding[],
): string {
  const names = bindings.filter(({ leaf }) => leaf.depth === 0).map((binding) => binding.name)
  const many = findByName(summarised, name)
  if (many) {
    const results = names.filter((each) => each.startsWith(`${many.name}.`)).map(show)
    const advice =
      results.length > 0
        ? `Name one of its results: ${listOf(results, 'or')}`
        : `Give it a sc:aggregate, and name a result such as "${name}.last"`
    return `${show(name)} has many values in a window. ${advice}`
  }
  const isNamed = (binding: Binding) => binding.name === name || binding.name.endsWith(`.${name}`)
  if (bindings.some((binding) => binding.leaf.depth > 0 && isNamed(binding)))
    return `${show(name)} is in a list, and no single value. Take one item with sc:from`
  const meant = nearest(name, names)
  const advice = meant ? `Did you mean ${show(meant)}?` : `It has ${listOf(names.map(show))}`
  return `the sensor has no single value named ${show(name)}. ${advice}`
}

/** For a value that cannot be planned, and has its finding already. */
export function giveUp(binding: Binding): void {
  binding.isBroken = true
  binding.pending = []
}
