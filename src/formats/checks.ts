// What several formats ask of a model.

import { encodingNamed } from '../core/encoding.ts'
import type { FieldObjection, FormatSettings, RawField } from '../core/format.ts'
import { show } from '../core/text.ts'
import type { NotationSettings } from './cells/notation.ts'

export function checkEncoding({ encoding }: FormatSettings): FieldObjection[] {
  if (encoding === undefined || encodingNamed(encoding)) return []
  const message = `${show(encoding)} is not a known encoding. Use a name such as "utf-8", "utf-16le" or "windows-1252"`
  return [{ term: 'encoding', message }]
}

export function checkNotation({ decimalChar, groupChar }: NotationSettings): FieldObjection[] {
  if (groupChar === undefined || (groupChar !== decimalChar && /^[^\d+\-eE]$/.test(groupChar))) return []
  const message = 'sc:groupChar must be one character, and neither a digit, a sign nor the sc:decimalChar'
  return [{ term: 'groupChar', message }]
}

export const checkKeyName = (keyName: string | undefined, fields: readonly RawField[]): FieldObjection[] =>
  keyName && !fields.some(({ name }) => name === keyName)
    ? [{ term: 'keyName', message: `sc:keyName names no raw property. Add "${keyName}" to sc:schema` }]
    : []

/** `most` objects can enclose a record. */
export const checkOuter = (fields: readonly RawField[], most: number) =>
  fields.flatMap((field): FieldObjection[] =>
    !field.isUnit && typeof field.terms.outer === 'number' && field.terms.outer > most
      ? [
          {
            field,
            term: 'outer',
            message: `sc:outer leads out of the document. With this sc:records it is at most ${most}`,
          },
        ]
      : [],
  )

export const unusedTerms = (fields: readonly RawField[], terms: readonly string[], format: string) =>
  fields.flatMap((field): FieldObjection[] =>
    terms
      .filter((term) => !field.isUnit && field.terms.stated.terms[term])
      .map((term) => ({ field, term, message: `sc:${term} has no effect in ${format}` })),
  )
