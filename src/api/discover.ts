import type { AddressOptions } from '../core/address.ts'
import type { Catalogue } from '../core/catalogue.ts'
import type { Discovery } from '../core/discovery.ts'
import { FatalError, messageOf, UsageError } from '../core/errors.ts'
import type { Settings } from '../core/settings.ts'
import type { SourceContext } from '../core/source.ts'
import type { Guess, GuessedModel } from '../guess/turtle.ts'
import { vocabularyOf } from '../model/vocabulary.ts'
import { throwawayContext } from '../runtime/sample.ts'
import { statementsOf } from './guess-source.ts'

/** The model that a source gives of itself. If it has to be sampled, what it adds to the subject of that guess. */
export async function discover(
  protocol: Settings,
  subject: Pick<GuessedModel, 'name' | 'kind' | 'protocol' | 'isForForm'>,
  { catalogue, ...given }: Pick<SourceContext, 'clock' | 'log' | 'guard'> & { catalogue: Catalogue },
  options: AddressOptions & { wait: number },
): Promise<{
  guess?: Guess
  /** Where each property is on a server that has folders. */
  folders?: Record<string, readonly string[]>
  added?: Pick<GuessedModel, 'protocol' | 'sourceDoubts'> & Pick<Discovery, 'integers'>
}> {
  const context = throwawayContext({ ...given, fields: [] })
  const found = await catalogue.sources[protocol.type]
    .discover?.(protocol, context, { ...options, isForForm: subject.isForForm })
    .catch((error) => {
      throw error instanceof UsageError ? error : new FatalError(messageOf(error))
    })
  if (!found) return {}
  const { properties, integers, terms = {}, doubts = [] } = found
  const vocabulary = vocabularyOf(catalogue.terms)
  const statements = statementsOf(protocol.type, terms, vocabulary).map((statement) => ` ; ${statement}`)
  const added = {
    protocol: subject.protocol.replace(/\s*\]$/, () => `${statements.join('')} ]`),
    sourceDoubts: doubts,
  }
  if (!properties) return { added: { ...added, integers } }
  const { guessFromDiscovery } = await import('../guess/discovered.ts')
  return {
    folders: Object.fromEntries(properties.flatMap(({ name, folder }) => (folder ? [[name, folder]] : []))),
    guess: guessFromDiscovery(properties, { ...subject, ...added }, (own) =>
      statementsOf('RawProperty', own, vocabulary),
    ),
  }
}
