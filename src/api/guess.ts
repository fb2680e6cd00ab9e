import path from 'node:path'
import type { Clock } from '../core/clock.ts'
import { redacting } from '../core/credentials.ts'
import { FatalError, ModelError, messageOf, UsageError } from '../core/errors.ts'
import { type Log, SILENT } from '../core/log.ts'
import { listOf, show } from '../core/text.ts'
import { encodingNamed } from '../formats/bytes/encoding.ts'
import type { Guess, Hints } from '../guess/index.ts'
import { rawModelsOf } from '../planner/lineage.ts'
import { takeSample } from '../runtime/sample.ts'
import { systemClock } from '../runtime/system-clock.ts'
import { zoneNamed } from '../time/zone.ts'
import { type GuessedSource, type SourceOptions, sourceAt } from './guess-source.ts'
import { type LoadOptions, load } from './load.ts'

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

/** Reads the protocol as a part of a model, so that it gets the same checks and defaults. */
async function settingsOf({ kind, protocol, variables }: GuessedSource, options: GuessOptions) {
  const text = `@prefix sc: <urn:streamconnect:> .
    <urn:raw> a sc:${kind} ; sc:protocol ${protocol} ; sc:format [ a sc:Json ] ; sc:schema ( [ sc:runtimeName "value" ] ) .
    <urn:sensor> a sc:VirtualSensor ; sc:source <urn:raw> ; sc:schema ( [ sc:runtimeName "value" ] ) .`
  const environment = { ...(options.environment ?? process.env), ...variables }
  try {
    const { model, catalogue } = await load(
      { file: path.join(options.folder ?? '.', 'guess.ttl'), text },
      { ...options, environment },
    )
    const unset = [...model.unsetVariables.values()].flat()
    if (unset.length > 0) throw new ModelError(unset)
    return { settings: rawModelsOf(model)[0].protocol, catalogue, secrets: model.secrets }
  } catch (error) {
    throw error instanceof ModelError ? new UsageError(error.findings[0].message) : error
  }
}

/** Samples a file, a glob, a URL or a topic of MQTT or Kafka, and gives a model that `run` accepts as it is. */
export async function guess(source: string, options: GuessOptions = {}): Promise<Guess> {
  checkHints(options)
  const { clock = systemClock, wait = 10, log = SILENT } = options
  const found = sourceAt(source, options)
  const { settings, catalogue, secrets } = await settingsOf(found, options)
  const isTopic = settings.type === 'MqttSource' || settings.type === 'KafkaSource'
  const time = isTopic ? wait * 1000 : TIMEOUT
  if (settings.type === 'MqttSource') log.info(`listening for messages, for ${wait} s after the first`)
  const look = (bytes: number) =>
    takeSample(
      settings,
      { documents: MOST_DOCUMENTS, bytes, timeout: time, linger: time },
      { catalogue, clock, log },
    ).catch((error) => {
      throw new FatalError(redacting(secrets)(messageOf(error)))
    })
  let sample = await look(MOST_BYTES)
  if (sample[0]?.isWhole === false && sample[0].bytes.toString('latin1', 0, 2) === 'PK')
    sample = await look(MOST_WORKBOOK_BYTES)
  if (isTopic && sample.length === 0)
    throw new FatalError(`no message came in ${wait} s. Check the topic, or give a longer --wait`)

  const { guessFromSample } = await import('../guess/index.ts')
  const [name, isFull] = [options.name ?? found.name, sample.length >= MOST_DOCUMENTS]
  const result = await guessFromSample(sample, { ...options, ...found, name, isFull })
  const names = Object.keys(found.variables)
  if (names.length > 0)
    log.info(`the model holds no credentials. Set ${listOf(names)} in the environment to run it`)
  return result
}
