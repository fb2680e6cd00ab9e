// The only places where a model's text and numbers become SQL.
import type { Scalar } from '../../core/schema.ts'

const CONTROL = /([\p{Cc}\u2028\u2029])/u

/** Whether it can stand between quotes as it is, which a name or an option must. */
export const isPrintable = (value: string) => !CONTROL.test(value)

export const quoted = (value: string) => `'${value.replaceAll("'", "''")}'`

export const identifier = (name: string) => `\`${name.replaceAll('`', '``')}\``

/** Any text, on one line. */
export function text(value: string): string {
  const pieces = value.split(CONTROL).map((piece, i) => {
    if (i % 2 === 0) return quoted(piece)
    return `U&'\\${piece.charCodeAt(0).toString(16).padStart(4, '0')}'`
  })
  return pieces.length === 1 ? pieces[0] : `CONCAT(${pieces.join(', ')})`
}

/** Without an exponent, Flink would calculate in decimals. */
export function double(value: number): string {
  const digits = String(value).toUpperCase()
  const literal = digits.includes('E') ? digits : `${digits}E0`
  return value < 0 ? `(${literal})` : literal
}

/** Flink takes no literal beyond 64 bits. */
export function whole(value: number | bigint): string {
  if (Math.abs(Number(value)) >= 2 ** 63) return `CAST('${BigInt(value)}' AS DECIMAL(38, 0))`
  return value < 0 ? `(${BigInt(value)})` : `${BigInt(value)}`
}

export function literal(value: Scalar): string {
  if (typeof value === 'string') return text(value)
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE'
  return typeof value === 'bigint' || Number.isSafeInteger(value) ? whole(value) : double(value)
}

export const allOf = (conditions: readonly string[], gap = ' ') => conditions.join(`${gap}AND `) || 'TRUE'

export const anyOf = (conditions: readonly string[]) => `(${conditions.join(' OR ') || 'FALSE'})`

export const matches = (value: string, pattern: string) => `REGEXP(${value}, ${quoted(pattern)})`

/** Fails the job with this message and the value. SQL has no other way to raise an error. */
export const stop = (why: string, value: string, type: string) =>
  `CAST(CAST(${text(`streamconnect: ${why}: `)} || ${value} AS INT) AS ${type})`

export type Options = Readonly<Record<string, string | undefined>>

const statedIn = (options: Options) =>
  Object.entries(options).flatMap(([name, value]) =>
    value === undefined ? [] : `${quoted(name)} = ${quoted(value)}`,
  )

export const settings = (options: Options) =>
  statedIn(options)
    .map((option) => `SET ${option};`)
    .join('\n')

export const createTable = (name: string, columns: readonly string[], options: Options) =>
  `CREATE TEMPORARY TABLE ${name} (\n  ${columns.join(',\n  ')}\n) WITH (\n  ${statedIn(options).join(',\n  ')}\n);`
