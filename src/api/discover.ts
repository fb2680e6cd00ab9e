import type { AddressOptions } from '../core/address.ts'
import type { Catalogue } from '../core/catalogue.ts'
import { FatalError, messageOf, UsageError } from '../core/errors.ts'
import type { Settings } from '../core/settings.ts'
import type { SourceContext } from '../core/source.ts'
import type { Guess, GuessedModel } from '../guess/turtle.ts'
import { vocabularyOf } from '../model/vocabulary.ts'
import { throwawayContext } from '../runtime/sample.ts'
import { statementsOf } from './guess-source.ts'

/** The model that a source gives of itself, or nothing if it has to be sampled. */
export async function discover(
  protocol: Settings,
  subject: Pick<GuessedModel, 'name' | 'kind' | 'protocol' | 'isForForm'>,
  { catalogue, ...given }: Pick<SourceContext, 'clock' | 'log' | 'guard'> & { catalogue: Catalogue },
  options: AddressOptions & { wait: number },
): Promise<Guess | undefined> {
  const context = throwawayContext({ ...given, fields: [] })
  const found = await catalogue.sources[protocol.type]
    .discover?.(protocol, context, options)
    .catch((error) => {
      throw error instanceof UsageError ? error : new FatalError(messageOf(error))
    })
  if (!found) return undefined
  const { guessFromDiscovery } = await import('../guess/discovered.ts')
  const vocabulary = vocabularyOf(catalogue.terms)
  return guessFromDiscovery(found, subject, (terms, of) =>
    statementsOf(of === 'protocol' ? protocol.type : 'RawProperty', terms, vocabulary),
  )
}
