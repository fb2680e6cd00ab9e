import { randomUUID } from 'node:crypto'
import { FatalError, messageOf } from '../core/errors.ts'
import type { Settings } from '../core/settings.ts'
import type { Document, SourceContext, SourceDefinition } from '../core/source.ts'
import type { RunContext } from './run-context.ts'

export interface SampledDocument {
  readonly document: Document
  readonly bytes: Buffer
  /** False if the sample ends in the middle of it. */
  readonly isWhole: boolean
  /** Why it cannot be read in any format. */
  readonly flaw?: string
}

export interface SampleLimits {
  readonly documents: number
  readonly bytes: number
  /** Milliseconds to wait for the first bytes, and after them for more. */
  readonly timeout: number
  readonly linger: number
}

type SampleContext = Pick<RunContext, 'catalogue' | 'clock' | 'log'> & Pick<SourceContext, 'fields' | 'row'>

/** For a look at a source that takes nothing from a running adapter. */
export function throwawayContext(
  given: Pick<SourceContext, 'fields' | 'row' | 'clock' | 'log'>,
): SourceContext {
  const clientId = `sc-look-${randomUUID().slice(0, 8)}`
  return { ...given, finite: true, throwaway: true, durable: false, written: [], clientId }
}

async function firstEndpoint(
  definition: SourceDefinition,
  protocol: Settings,
  context: SourceContext,
  signal: AbortSignal,
) {
  for await (const [first] of definition.endpoints?.(protocol, context, signal) ?? [[{ settings: protocol }]])
    if (first) return definition.create(first.settings, context)
  return undefined
}

/**
 * A sample of what a protocol delivers. It has no state, no retry and a throwaway identity,
 * so that it takes nothing from a running adapter. It is empty if nothing came in time.
 */
export async function takeSample(
  protocol: Settings,
  limits: SampleLimits,
  { catalogue, ...given }: SampleContext,
): Promise<SampledDocument[]> {
  const { clock } = given
  const context = throwawayContext(given)
  const over = new AbortController()
  const { signal } = over
  const found: { document: Document; pieces: Uint8Array[]; isWhole: boolean; flaw?: string }[] = []
  let [documents, size] = [0, 0]

  clock.sleep(limits.timeout, signal).then(() => size === 0 && over.abort())
  try {
    const source = await firstEndpoint(catalogue.sources[protocol.type], protocol, context, signal)
    for await (const { chunks } of source?.read({ checkpoint: undefined, signal, connected() {} }) ?? []) {
      for (const { document, bytes, last, flaw, acknowledge } of chunks) {
        acknowledge?.()
        if (document.ignored || documents >= limits.documents) continue
        if (size === 0 && bytes.length > 0) clock.sleep(limits.linger, signal).then(() => over.abort())
        const open = found.findLast((each) => each.document === document && !each.isWhole)
        const current = open ?? found[found.push({ document, pieces: [], isWhole: false, flaw }) - 1]
        current.pieces.push(bytes)
        current.isWhole = last
        size += bytes.length
        if (last) documents++
      }
      if (documents >= limits.documents || size >= limits.bytes) break
    }
  } catch (error) {
    if (!signal.aborted) throw new FatalError(messageOf(error))
  } finally {
    over.abort()
  }
  return found.map(({ pieces, ...rest }) => ({ ...rest, bytes: Buffer.concat(pieces) }))
}
