import { type Catalogue, withSources } from '../core/catalogue.ts'
import type { Clock } from '../core/clock.ts'
import { SILENT } from '../core/log.ts'
import type { Settings } from '../core/settings.ts'
import type { Source, SourceContext } from '../core/source.ts'
import { type SampledDocument, takeSample } from '../runtime/sample.ts'

const LIMITS = { documents: 50, bytes: 16 << 20, timeout: 10_000, linger: 2000 }
const KEPT_FOR = 300_000
const MOST_KEPT = 8
const PIECE_SIZE = 1 << 14

const identityOf = (...parts: unknown[]) =>
  JSON.stringify(parts, (key, value) =>
    key === 'stated' ? undefined : typeof value === 'bigint' ? `${value}` : value,
  )

/** Delivers a sample's first records, about `most` of them, and ends. */
function sourceOf(sample: readonly SampledDocument[], most: number): Source {
  return {
    rereadable: true,
    async *read() {
      let earlier = 0
      for (const {
        document: { position, values, format, schema, unitsAt },
        flaw,
        bytes,
        isWhole,
      } of sample) {
        const document = { position, values, format, schema, unitsAt, strict: 'file' in position }
        let records = 0
        const decoded = (count: number) => {
          records = count
        }
        for (let from = 0; from <= bytes.length; from += PIECE_SIZE) {
          const last = isWhole && from + PIECE_SIZE > bytes.length
          yield {
            chunks: [{ document, bytes: bytes.subarray(from, from + PIECE_SIZE), last, flaw, decoded }],
          }
          if (earlier + records >= most) return
        }
        earlier += records
      }
    },
  }
}

/** Keeps the latest samples, so that a preview at each keystroke asks the source only once. */
export class Samples {
  private readonly kept = new Map<string, { at: number; sample: Promise<SampledDocument[]> }>()
  private readonly clock: Clock
  private readonly limits: typeof LIMITS

  constructor(clock: Clock, documents = LIMITS.documents) {
    this.limits = { ...LIMITS, documents }
    this.clock = clock
  }

  take(
    protocol: Settings,
    { fields, row }: Pick<SourceContext, 'fields' | 'row'>,
    catalogue: Catalogue,
    isFresh = false,
  ): Promise<SampledDocument[]> {
    const { kept, clock } = this
    // A typed source may deliver only the values that the model names.
    const id = identityOf(protocol, catalogue.sources[protocol.type].typed && fields, row && [...row])
    const known = kept.get(id)
    if (known && !isFresh && clock.now() - known.at < KEPT_FOR) return known.sample
    const sample = takeSample(protocol, this.limits, { catalogue, fields, row, clock, log: SILENT })
    kept.delete(id)
    kept.set(id, { at: clock.now(), sample })
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value as string)
    sample.then(
      (documents) => documents.length === 0 && kept.delete(id),
      () => kept.delete(id),
    )
    return sample
  }

  forget(): void {
    this.kept.clear()
  }

  /** The same protocols, delivering their samples. `mostOf` says how many records are wanted of one. */
  replaying(catalogue: Catalogue, mostOf: (protocol: Settings) => number): Catalogue {
    return withSources(catalogue, () => ({
      endpoints: undefined,
      isSample: true,
      create: async (protocol, context) => {
        const most = mostOf(protocol)
        return sourceOf(most > 0 ? await this.take(protocol, context, catalogue) : [], most)
      },
    }))
  }
}
