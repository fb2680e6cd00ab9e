// The keys of the database. The first letter of each says what its value is.
import { digestOf } from '../core/digest.ts'

/** LMDB's keys end at 1,978 bytes, and those of a step come from data. */
const LONGEST_KEY = 200

const numbered = (prefix: string, number: number) =>
  Buffer.from(prefix + number.toString(16).padStart(14, '0'))

const under = (prefix: string) => ({ start: Buffer.from(prefix), end: Buffer.from(`${prefix}\x7f`) })

export const HEAD_KEY = Buffer.from('h')

export const letterKey = (id: number) => numbered('l', id)

export const lettersAfter = (id: number) => ({ ...under('l'), start: letterKey(id + 1) })

export const parcelKey = (queue: string, sequence: number) => numbered(`p${digestOf(queue)}`, sequence)

export function spaceKeys(space: string) {
  const prefix = `s${digestOf(space)}`
  return {
    range: under(prefix),
    of: (key: string) =>
      Buffer.from(prefix + (key.length > LONGEST_KEY ? `#${digestOf(key, 40)}` : JSON.stringify(key))),
  }
}
