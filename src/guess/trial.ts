// Reads the sample as `run` would with the guessed model, so that nothing it rejects comes as a surprise.

import { FatalError, UsageError } from '../core/errors.ts'
import type { FormatDefinition, FormatSettings, RawField } from '../core/format.ts'
import { plural } from '../core/text.ts'
import { builtInFormats } from '../formats/index.ts'
import { DEFAULT_LIMITS } from '../formats/limits.ts'
import { BatchBuilder } from '../formats/rows/batch-builder.ts'
import { originOf } from '../formats/rows/origin-of.ts'
import type { SampledDocument } from '../runtime/sample.ts'
import { parseDuration } from '../time/duration.ts'
import type { Property, Survey } from './survey.ts'

/** A small file that is packed may hold millions. */
const MOST_RECORDS = 200_000

const referenceTo = (path: unknown) => path && { from: String(path) }

function fieldOf({ path, terms, isSupplied = false, functionality }: Property): RawField {
  const type =
    terms.runtimeType ?? (terms.timeFormat ? 'dateTime' : terms.unit || terms.unitFrom ? 'double' : 'any')
  const name = path.filter((step) => step !== null).join('.')
  return {
    name,
    path,
    type,
    supplied: isSupplied,
    terms: {
      ...terms,
      epoch: terms.epoch && Date.parse(String(terms.epoch)),
      step: typeof terms.step === 'string' ? parseDuration(terms.step) : referenceTo(terms.step),
      elapsed: referenceTo(terms.elapsed),
      required: Boolean(functionality),
    },
  } as unknown as RawField
}

/** What went wrong, as doubts. It throws if no record can be read at all. */
export async function tryOut(
  sample: readonly SampledDocument[],
  { type, format }: Survey,
  properties: readonly Property[],
) {
  const stated = Object.entries(format.terms).filter(([, value]) => value !== undefined)
  const settings = {
    header: true,
    ...DEFAULT_LIMITS,
    ...Object.fromEntries(stated),
  } as unknown as FormatSettings
  const fields = properties.map(fieldOf)
  const rows = new BatchBuilder(fields, settings)
  const doubts: string[] = []
  rows.onWarning = (message) => doubts.push(message)
  const definition = builtInFormats.formats?.[type] as FormatDefinition
  const decoder = await definition.create(settings, fields, rows, { isAtRest: true, now: () => 0 })
  for (const { document, bytes, isWhole } of sample) {
    rows.enter(document)
    const reader = decoder.open(document)
    try {
      reader.write(bytes)
      if (isWhole) reader.end()
      while (isWhole && reader.drain?.() && rows.size < MOST_RECORDS);
    } catch (error) {
      if (!(error instanceof FatalError)) throw error
      doubts.push(`run will stop at ${error.message}`)
    }
  }

  const batch = rows.take(0)
  const [[row, flaw] = []] = batch.flaws ?? []
  const rejected = batch.flaws?.size ?? 0
  const { line } = row === undefined ? { line: undefined } : originOf(batch.origins, row).position
  const first = `${line ? `line ${line}: ` : ''}${flaw?.reason}`
  if (rejected === batch.size && (rejected > 0 || sample.every(({ isWhole }) => isWhole)))
    throw new UsageError(
      `the sample looks like sc:${type}, but none of it can be read so: ${flaw ? first : (doubts[0] ?? 'it has no records')}`,
    )
  if (flaw)
    doubts.push(
      `${rejected} of the sample's ${plural(batch.size, 'record')} will be rejected, the first for this: ${first}`,
    )
  return doubts
}
