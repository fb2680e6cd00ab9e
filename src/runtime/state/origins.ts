// Brokers know a feed or a queue by the folder that it began in, so one that has moved takes that name along.
import type { StateReader } from '../../store/store.ts'
import { ORIGINS, savedIn } from './spaces.ts'

export interface Origin {
  /** The id of that folder. Absent if it is still there. */
  readonly folder?: string
  /** How many more resets it has seen than its present folder. */
  readonly resets: number
}

/** `name` is a feed's space, or a queue. */
export const originOf = (store: StateReader, name: string): Origin =>
  savedIn<Origin>(store, ORIGINS).get(name) ?? { resets: 0 }
