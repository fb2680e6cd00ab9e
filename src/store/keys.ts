// The keys of the database. The first letter of each says what its value is.
import { digestOf } from '../core/digest.ts'

/** LMDB's keys end at 1,978 bytes, and those of a step come from data. */
const LONGEST_KEY = 200

const numbered = (prefix: string, number: number) =>
  Buffer.from(prefix + number.toString(16).padStart(14, '0'))

const under = (prefix: string) => ({ start: Buffer.from(prefix), end: Buffer.from(`${prefix}\x7f`) })

/** The names of queues and spaces come from the model, so they are few, and each commit asks for them. */
const digests = new Map<string, string>()

function digestOfName(name: string): string {
  if (!digests.has(name)) digests.set(name, digestOf(name))
  return digests.get(name) as string
}

export const METADATA_KEY = Buffer.from('h')

export const deadLetterKey = (id: number) => numbered('l', id)

export const deadLettersAfter = (id: number) => ({ ...under('l'), start: deadLetterKey(id + 1) })

export const parcelKey = (queue: string, sequence: number) => numbered(`p${digestOfName(queue)}`, sequence)

export function spaceKeys(space: string) {
  const prefix = `s${digestOfName(space)}`
  return {
    range: under(prefix),
    of: (key: string) =>
      Buffer.from(prefix + (key.length > LONGEST_KEY ? `#${digestOf(key, 40)}` : JSON.stringify(key))),
  }
}
