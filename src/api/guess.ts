import path from 'node:path'
import type { Catalogue } from '../core/catalogue.ts'
import type { Clock } from '../core/clock.ts'
import { redacting } from '../core/credentials.ts'
import { encodingNamed } from '../core/encoding.ts'
import { FatalError, ModelError, UsageError } from '../core/errors.ts'
import { type Log, SILENT } from '../core/log.ts'
import type { Settings } from '../core/settings.ts'
import { listOf, show } from '../core/text.ts'
import type { Guess, Hints, Subject } from '../guess/index.ts'
import type { Environment } from '../model/environment.ts'
import { readModel } from '../model/read-model.ts'
import { vocabularyOf } from '../model/vocabulary.ts'
import { takeSample } from '../runtime/sample.ts'
import { systemClock } from '../runtime/system-clock.ts'
import { zoneNamed } from '../time/zone.ts'
import { discover } from './discover.ts'
import { credentialsIn, protocolText, type SourceOptions, sourceAt } from './guess-source.ts'
import { catalogueWith, type LoadOptions } from './load.ts'
import { checkProbe, probeText } from './probe.ts'

/** What `guess` cannot tell from a sample, and how it takes one. */
export interface GuessOptions extends Hints, SourceOptions, LoadOptions {
  /** The sensor's name. The default is taken from the source. */
  readonly name?: string
  /** The most seconds to listen to a topic. The default is 10. */
  readonly wait?: number
  readonly log?: Log
  readonly clock?: Clock
}

const MOST_BYTES = 8_000_000
/** A workbook can be read only when it is whole. */
const MOST_WORKBOOK_BYTES = 1 << 26
const DATE_IN_NAME = /(?<!\d)((19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|\d\d[-_.]\d\d[-_.]\d{4})(?!\d)(?=[^/\\]*$)/
const MOST_DOCUMENTS = 200
const TIMEOUT = 60_000

function checkHints({ timeZone, encoding, wait = 1 }: GuessOptions): void {
  if (timeZone !== undefined && !zoneNamed(timeZone))
    throw new UsageError(
      `${show(timeZone)} is not a time zone. Use a name such as Europe/Berlin, or an offset such as +02:00`,
    )
  if (encoding !== undefined && !encodingNamed(encoding))
    throw new UsageError(`${show(encoding)} is not a known encoding. Use a name such as windows-1250`)
  if (!(wait > 0)) throw new UsageError('--wait must be a number of seconds above 0')
}

async function readProbe(
  text: string,
  catalogue: Catalogue,
  { folder = '.' }: GuessOptions,
  environment: Environment,
) {
  try {
    const file = path.join(folder, 'guess.ttl')
    const model = await readModel([{ file, text }], vocabularyOf(catalogue.terms), environment)
    return { settings: checkProbe(model, catalogue).protocol, secrets: model.secrets }
  } catch (error) {
    throw error instanceof ModelError ? new UsageError(error.findings[0].message) : error
  }
}

async function guessBySampling(
  settings: Settings,
  subject: Subject,
  { catalogue, clock, log }: { catalogue: Catalogue; clock: Clock; log: Log },
  wait: number,
): Promise<Guess> {
  const definition = catalogue.sources[settings.type]
  const waits = definition.sampling?.waits
  const time = waits ? wait * 1000 : TIMEOUT
  if (waits && definition.endless) log.info(`listening for messages, for ${wait} s after the first`)
  const take = (bytes: number) =>
    takeSample(
      settings,
      { documents: MOST_DOCUMENTS, bytes, timeout: time, linger: time },
      { catalogue, fields: [], clock, log },
    )
  let sample = await take(MOST_BYTES)
  if (sample[0]?.isWhole === false && sample[0].bytes.toString('latin1', 0, 2) === 'PK')
    sample = await take(MOST_WORKBOOK_BYTES)
  if (waits && sample.length === 0)
    throw new FatalError(`no message came in ${wait} s. Check the topic, or give a longer --wait`)

  const { guessFromSample } = await import('../guess/index.ts')
  return guessFromSample(sample, { ...subject, isFull: sample.length >= MOST_DOCUMENTS, source: definition })
}

/**
 * Samples a file, a glob or the URL of any protocol that has one, and gives a model that `run` accepts as it
 * is.
 *
 * @example
 * const { turtle, doubts } = await guess('log.csv', { timeZone: 'Europe/Berlin' })
 * const model = await load({ file: 'log.ttl', text: turtle })
 */
export async function guess(source: string, options: GuessOptions = {}): Promise<Guess> {
  checkHints(options)
  const { clock = systemClock, wait = 10, log = SILENT } = options
  const catalogue = catalogueWith(options)
  const variables: Record<string, string> = {}
  const found = sourceAt(source, options, catalogue, credentialsIn(variables))
  const raw = {
    kind: found.isStream ? 'DataStream' : 'DataSet',
    protocol: protocolText(found.terms, catalogue),
  } as const
  const environment = { ...(options.environment ?? process.env), ...variables }
  const { settings, secrets } = await readProbe(probeText(raw), catalogue, options, environment)
  const dated = found.terms.type === 'FileSource' ? source.replace(DATE_IN_NAME, '{date}') : source
  const withDateInName = dated === source || source.includes('{') ? undefined : () => guess(dated, options)
  const subject = { ...raw, name: options.name ?? found.name, withDateInName }
  const context = { catalogue, clock, log }
  const withoutSecrets = (error: unknown) => {
    throw error instanceof FatalError ? new FatalError(redacting(secrets)(error.message)) : error
  }
  const { guess: own, added } = await discover(settings, subject, context, { ...options, wait }).catch(
    withoutSecrets,
  )
  const result =
    own ??
    (await guessBySampling(settings, { ...options, ...subject, ...added }, context, wait).catch(
      withoutSecrets,
    ))
  const names = Object.keys(variables)
  if (names.length > 0)
    log.info(`the model holds no credentials. Set ${listOf(names)} in the environment to run it`)
  return result
}
