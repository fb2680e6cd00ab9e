// Runs one decoder on its own, from a model's terms.

import { cellAt } from '../../../src/core/batch.ts'
import { builtInFormats } from '../../../src/formats/index.ts'
import { DEFAULT_LIMITS } from '../../../src/formats/limits.ts'
import { BatchBuilder } from '../../../src/formats/rows/batch-builder.ts'
import { originOf } from '../../../src/formats/rows/origin-of.ts'
import { Decoding } from '../../../src/runtime/feed/decoding.ts'
import { createDriftWatch } from '../../../src/steps/schema/drift.ts'

export const field = (name, type, terms = {}) => ({ name, path: [name], type, supplied: false, terms })

export const FIELDS = [
  field('t', 'dateTime', { unit: 'MilliSEC' }),
  field('id', 'string'),
  field('v', 'double'),
]

/**
 * `write` and `end` give the rows that came out: `cells` or a `reason`, with `line` and `raw`.
 * `traces` gathers the rest: warnings, drift, and what a retry of each rejected row would read.
 */
export async function openDecoder(type, { fields = FIELDS, isAtRest = false, traces, only, ...terms } = {}) {
  const settings = { header: true, ...DEFAULT_LIMITS, ...terms }
  const builder = new BatchBuilder(fields, settings, only)
  builder.onWarning = (warning) => traces?.push({ warning })
  builder.onLayout = createDriftWatch(({ message }) => traces?.push({ drift: message }))
  const decoder = await builtInFormats.formats[type].create(settings, fields, builder, {
    isAtRest,
    now: () => 0,
  })
  const document = { position: { file: 'in' } }
  builder.enter(document)
  const reader = decoder.open(document)
  function take() {
    const taken = builder.take(0, { feed: 'in', spans: [] })
    const batch = taken.size > 0 ? structuredClone(taken) : taken
    for (const row of traces ? [...batch.flaws.keys()].sort((a, b) => a - b) : [])
      traces.push(originOf(batch.origins, row))
    return Array.from(batch.rows, (row) => {
      const { position, raw } = originOf(batch.origins, row)
      const reason = batch.flaws.get(row)?.reason
      const content = reason ? { reason } : { cells: batch.columns.map((column) => cellAt(column, row)) }
      return { line: position.line, raw, ...content }
    })
  }
  return {
    write(bytes) {
      reader.write(Buffer.from(bytes))
      return take()
    },
    end() {
      reader.end()
      while (reader.drain?.());
      return take()
    },
  }
}

export async function decode(type, pieces, options) {
  const decoder = await openDecoder(type, options)
  return [...[pieces].flat().flatMap(decoder.write), ...decoder.end()]
}

/** All that one delivery of these messages leaves behind: cells, flaws, origins with what a retry reads, and drift. */
export async function decodeMessages(type, texts, fields) {
  const format = { type, ...DEFAULT_LIMITS }
  const [builder, drifts] = [new BatchBuilder(fields, format), []]
  builder.onLayout = createDriftWatch(({ message }) => drifts.push(message))
  const decoder = await builtInFormats.formats[type].create(format, fields, builder, { now: () => 0 })
  const decoding = new Decoding({ name: 'in', format, fields, keyColumns: [] }, decoder, builder, {}, true)
  const chunks = texts.map((text) => ({
    document: { position: { topic: 't' } },
    bytes: Buffer.from(text),
    last: true,
  }))
  const [{ batch }] = decoding.decode({ chunks }, 0)
  const rows = Array.from(batch.rows, (row) => ({
    content: batch.flaws.get(row) ?? batch.columns.map((column) => cellAt(column, row)),
    origin: originOf(batch.origins, row),
  }))
  return { rows, drifts }
}

/** Each row's last cell, or its line and the reason for its rejection. */
export const outcomes = async (...given) =>
  (await decode(...given)).map(({ cells, line, reason }) => (cells ? cells.at(-1) : `${line}: ${reason}`))
