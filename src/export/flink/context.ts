import type { Refusals } from './refusals.ts'

/** What all parts of one export share. */
export interface Context {
  readonly refusals: Refusals
  readonly sensor: string
  readonly hasWindow: boolean
  /** When a stream's sensor counts as having first run. */
  readonly since: number
  /** The start of a file, or `undefined` if there is no such file. */
  headOf(path: string): Buffer | undefined
}
