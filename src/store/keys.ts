// The keys of the database. The first letter of each says what its value is.
import { digestOf } from '../core/digest.ts'

/** LMDB's keys end at 1,978 bytes, and those of a step come from data. */
const LONGEST_KEY = 200

const numbered = (prefix: string, number: number) => prefix + number.toString(16).padStart(14, '0')

/** The names of queues and spaces come from the model, so they are few, and each commit asks for them. */
const digests = new Map<string, string>()

function digestOfName(name: string): string {
  if (!digests.has(name)) digests.set(name, digestOf(name))
  return digests.get(name) as string
}

export const METADATA_KEY = 'h'
export const EPOCH_KEY = 'j'
export const DEAD_LETTER_PREFIX = 'l'
export const STATE_PREFIX = 's'

export const deadLetterKey = (id: number) => numbered(DEAD_LETTER_PREFIX, id)

export const parcelKey = (queue: string, sequence: number) => numbered(`p${digestOfName(queue)}`, sequence)

export const spacePrefix = (space: string) => STATE_PREFIX + digestOfName(space)

export const stateKey = (space: string, key: string) =>
  spacePrefix(space) + (key.length > LONGEST_KEY ? `#${digestOf(key, 40)}` : JSON.stringify(key))
