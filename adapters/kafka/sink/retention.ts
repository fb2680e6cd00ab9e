// Kafka deletes by a record's timestamp, so it takes replayed history and drops it within minutes.
import { type Log, plural } from '../../../src/plugin.ts'
import { errorTypeOf } from '../wire/errors.ts'
import { ask, type Broker, latestVersion } from '../wire/requests.ts'
import type { EventRecord } from './records.ts'

const TOPIC = 2
const DAY = 86_400_000
const DEFAULT_RETENTION = 7 * DAY
const REMEDIES = "Raise the topic's retention.ms, or state sc:recordTime sc:SendTime on the sink"

const inWords = (time: number) =>
  time % DAY === 0 ? plural(time / DAY, 'day') : plural(Math.ceil(time / 60_000), 'minute')

/** In milliseconds, or nothing if the broker does not tell this user. */
export async function retentionOf(broker: Broker, topic: string): Promise<number | undefined> {
  if (latestVersion(broker, 'DescribeConfigs') < 1) return undefined
  type Answer = { resources: { configEntries: { configName: string; configValue: string }[] }[] }
  const configNames = ['retention.ms', 'cleanup.policy', 'message.timestamp.type']
  try {
    const { resources } = await ask<Answer>(broker, 'DescribeConfigs', 1, {
      resources: [{ type: TOPIC, name: topic, configNames }],
    })
    const [time, policy = 'delete', stamp] = configNames.map(
      (name) => resources[0].configEntries.find(({ configName }) => configName === name)?.configValue,
    )
    if (!policy.includes('delete') || stamp === 'LogAppendTime' || Number(time) < 0) return Infinity
    return time ? Number(time) : undefined
  } catch (error) {
    if (errorTypeOf(error) === undefined) throw error
    return undefined
  }
}

/** Tells of the records that are past their topic's retention as they are sent. */
export class Expiry {
  private hasWarned = false
  private count = 0
  private readonly topic: string
  private readonly log: Log

  constructor(topic: string, log: Log) {
    this.topic = topic
    this.log = log
  }

  /** Gives those records, and warns of the first. */
  among(groups: readonly EventRecord[][], retention: number | undefined, now: number): EventRecord[] {
    const kept = retention ?? DEFAULT_RETENTION
    const expired = groups.flatMap((records) => records.filter(({ time }) => time < now - kept))
    if (this.hasWarned || expired.length === 0) return expired
    this.hasWarned = true
    const keeps =
      retention === undefined ? "does not tell its retention. Kafka's default is" : 'keeps records for'
    this.log.warn(
      `the topic ${this.topic} ${keeps} ${inWords(kept)}, and an event of ${new Date(expired[0].time).toJSON()} is older, so Kafka may delete it within minutes. ${REMEDIES}`,
    )
    return expired
  }

  add(count: number): void {
    this.count += count
  }

  report(): void {
    if (this.count > 0)
      this.log.warn(
        `${plural(this.count, 'event')} went to the topic ${this.topic} too old to be kept. ${REMEDIES}, and send them again`,
      )
    this.count = 0
  }
}
