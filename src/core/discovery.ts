// What a typed source says of its own values, so that `guess` need not judge them from a sample.
import type { Terms } from './address.ts'
import type { ValueType } from './schema.ts'

/** One value that a device says it has. */
export interface DiscoveredProperty {
  /** Its key in a record, or the name of a value that the protocol supplies. */
  readonly name: string
  /** The folders above it on the server, for a form to browse. */
  readonly folder?: readonly string[]
  readonly type?: Exclude<ValueType, 'any'>
  /** How many lists deep its values are. */
  readonly depth?: number
  /** The name of a QUDT unit, as `unitsMeantBy` gives it. */
  readonly unit?: string
  /** A value outside these becomes null, and costs no other. */
  readonly minValue?: number
  readonly maxValue?: number
  readonly functionality?: 'Timestamp' | 'Key'
  /** The protocol's own terms, such as its address. In a list they stand on the items. */
  readonly terms?: Terms
  /** Each becomes a "Check:" comment. */
  readonly doubts?: readonly string[]
}

/** What a source's `discover` gives. */
export interface Discovery {
  /** Without them, the source is sampled. */
  readonly properties?: readonly DiscoveredProperty[]
  /** For a source that is sampled: the types of the values that it knows to be whole, however small the sample's are. */
  readonly integers?: ReadonlyMap<string, 'long' | 'integer'>
  /** Terms to add to the protocol, such as a cursor. */
  readonly terms?: Terms
  readonly doubts?: readonly string[]
}
