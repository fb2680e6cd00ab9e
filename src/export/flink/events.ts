// Events are put together as text, since Flink's JSON has other times and cannot leave out a missing field.
import type { Leaf, Shape } from '../../core/schema.ts'
import { textOf } from './expressions/casts.ts'
import { isoTextOf } from './expressions/times.ts'
import { UnknownStep } from './refusals.ts'
import type { Value } from './scope.ts'
import { text } from './sql.ts'

/** Fixed text, or an expression. */
type Piece = string | { readonly sql: string }

function joined(pieces: readonly Piece[]): string {
  const merged: Piece[] = []
  for (const piece of pieces) {
    const last = merged.at(-1)
    if (typeof piece === 'string' && typeof last === 'string') merged[merged.length - 1] = last + piece
    else merged.push(piece)
  }
  const parts = merged.map((piece) => (typeof piece === 'string' ? `\n    ${text(piece)}` : ` ${piece.sql}`))
  return `CONCAT(${parts.join(',')})`
}

function jsonOf(value: Value, isIso = false): string {
  value.refusePublishing?.()
  if (isIso) return `'"' || ${isoTextOf(value.sql)} || '"'`
  if (value.kind === 'text') return `JSON_STRING(${value.sql})`
  return textOf(value) ?? String.raw`REGEXP_REPLACE(CAST(${value.sql} AS STRING), '^-(?=0\.0$)|\.0$', '')`
}

export function eventJson(event: Shape, columns: readonly Value[]): string {
  const leafJson = ({ column, type, epoch }: Leaf) => jsonOf(columns[column], type === 'dateTime' && !epoch)
  function piecesOf(shape: Shape): Piece[] {
    switch (shape.kind) {
      case 'leaf':
        return [{ sql: `COALESCE(${leafJson(shape)}, 'null')` }]
      case 'tuple':
        return ['[', ...shape.elements.flatMap((each, i) => [i ? ',' : '', ...piecesOf(each)]), ']']
      case 'list':
        throw new UnknownStep('list')
      case 'structure': {
        const fields = shape.fields.flatMap(({ name, shape: inner, optional }, i): Piece[] => {
          const key = `${i ? ',' : ''}${JSON.stringify(name)}:`
          if (!optional || inner.kind !== 'leaf') return [key, ...piecesOf(inner)]
          return [{ sql: `COALESCE(${text(key)} || ${leafJson(inner)}, '')` }]
        })
        return ['{', ...fields, '}']
      }
    }
  }
  return joined(piecesOf(event))
}

/** One key's text, or a JSON array of several. A double has none. */
export function keyText(keys: readonly Value[]): string | undefined {
  if (keys.some(({ kind }) => kind === 'double')) return undefined
  if (keys.length === 1) return textOf(keys[0])
  return joined(['[', ...keys.flatMap((key, i) => [i ? ',' : '', { sql: jsonOf(key) }]), ']'])
}
