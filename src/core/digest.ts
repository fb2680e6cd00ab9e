import { hash } from 'node:crypto'

const withDigits = (_: string, value: unknown) => (typeof value === 'bigint' ? `${value}` : value)

/** A short name for bytes or plain data. State folders hold these, so it must never change. */
export const digestOf = (value: unknown, length = 16): string =>
  hash('sha256', value instanceof Uint8Array ? (value as Buffer) : JSON.stringify(value, withDigits)).slice(
    0,
    length,
  )
