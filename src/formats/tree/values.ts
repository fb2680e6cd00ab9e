// JSON and XML are both read into plain objects and arrays.
import type { Path } from '../../core/schema.ts'

export type Tree = Record<string, unknown>

/** The key of an object that stands for a JSON number with more digits than a double keeps. */
export const DIGITS = '\0digits'

/** The key of an XML element's text, where it also has attributes or children. */
export const TEXT = '#text'

/** In `sc:records`: any name or index. */
export const ANY_NAME = '*'

/** Marks an object around records that has ended, so that nothing more of it is waited for. */
export const CLOSED = Symbol('closed')

export const isObject = (value: unknown): value is Tree =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(DIGITS in value)

export const digitsOf = (value: unknown) =>
  typeof value === 'object' && value !== null ? ((value as Tree)[DIGITS] as string | undefined) : undefined

export function childOf(value: unknown, step: string | number): unknown {
  if (Array.isArray(value)) return typeof step === 'number' || /^\d+$/.test(step) ? value[+step] : undefined
  return isObject(value) && Object.hasOwn(value, step) ? value[step] : undefined
}

export const valueAt = (value: unknown, path: Path) => path.reduce(childOf, value)

export const isListOfObjects = (value: unknown): value is Tree[] =>
  Array.isArray(value) && value.every(isObject)
