// Runs one decoder on its own, from a model's terms.
import { cellAt } from '../../../src/core/batch.ts'
import { BatchBuilder } from '../../../src/formats/batch-builder.ts'
import { builtInFormats } from '../../../src/formats/index.ts'

const DEFAULTS = {
  ...{ header: true, maxRecordSize: 1 << 24, maxColumns: 16_384, maxRecordLines: 1000 },
  ...{ maxDepth: 500, maxHeldSize: 1 << 26, maxUnpackedSize: 2 ** 32 },
}

export const field = (name, type, terms = {}) => ({ name, path: [name], type, supplied: false, terms })

export const FIELDS = [
  field('t', 'dateTime', { unit: 'MilliSEC' }),
  field('id', 'string'),
  field('v', 'double'),
]

/** `write` and `end` give the rows that came out: `cells` or a `reason`, with `line` and `raw`. */
export async function openDecoder(type, { fields = FIELDS, isAtRest = false, ...terms } = {}) {
  const settings = { ...DEFAULTS, ...terms }
  const builder = new BatchBuilder(fields, settings)
  const decoder = await builtInFormats.formats[type].create(settings, fields, builder, {
    isAtRest,
    now: () => 0,
  })
  const document = { position: { file: 'in' } }
  builder.enter(document)
  const reader = decoder.open(document)
  function take() {
    const batch = builder.take(0)
    return Array.from(batch.rows, (row) => {
      const { position, raw } = batch.originOf(row)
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

/** Each row's last cell, or its line and the reason for its rejection. */
export const outcomes = async (...given) =>
  (await decode(...given)).map(({ cells, line, reason }) => (cells ? cells.at(-1) : `${line}: ${reason}`))
