// kafkajs's consumer neither tells how far behind a partition is, nor fences a member's offsets in a transaction.
// Its producer can resolve a send that it never wrote. So we work one layer down, on its connections and
// requests. The version is pinned for that.
import { createRequire } from 'node:module'
import { FatalError } from '../../../src/plugin.ts'

export interface Exchange {
  readonly request: object
  readonly response: object
}

export interface Broker {
  readonly versions: Readonly<Record<number, { maxVersion: number } | undefined>>
  readonly connectionPool: { send(exchange: Exchange): Promise<unknown> }
}

const insideKafkajs = (path: string) => createRequire(import.meta.url)(`kafkajs/src/${path}`)

export const Encoder = insideKafkajs('protocol/encoder.js')
export const Decoder = insideKafkajs('protocol/decoder.js')
export const errorFor: (code: number) => Error = insideKafkajs('protocol/error.js').createErrorFromCode
const apiKeys: Record<string, number> = insideKafkajs('protocol/requests/apiKeys.js')
const { requests } = insideKafkajs('protocol/requests/index.js')

export const exchangeOf = (api: string, version: number, fields: object): Exchange =>
  requests[api].protocol({ version })(fields)

export const send = <Answer>(broker: Broker, exchange: Exchange) =>
  broker.connectionPool.send(exchange) as Promise<Answer>

export const ask = <Answer>(broker: Broker, api: string, version: number, fields: object) =>
  send<Answer>(broker, exchangeOf(api, version, fields))

/** The latest version of a request that the broker offers. */
export const latestVersion = (broker: Broker, api: string) => broker.versions[apiKeys[api]]?.maxVersion ?? -1

/** The latest version in a range that the broker offers. */
export function versionFor(broker: Broker, api: string, least: number, most: number): number {
  const version = Math.min(most, latestVersion(broker, api))
  if (version >= least) return version
  throw new FatalError(
    `the broker does not offer version ${least} of the request ${api}. Use Kafka 2.5 or later`,
  )
}

export type Writer = InstanceType<typeof Encoder>
export const NO_TAGS = 0

/** For versions with tagged fields, which also end the header that kafkajs has written or read. */
export function taggedExchange<Answer>(
  apiKey: number,
  apiVersion: number,
  body: Writer,
  read: (decoder: Writer) => Answer,
) {
  const encode = async () => new Encoder().writeUVarInt(NO_TAGS).writeEncoder(body).writeUVarInt(NO_TAGS)
  const decode = (payload: Buffer) => {
    const decoder = new Decoder(payload)
    decoder.readTaggedFields()
    return { clientSideThrottleTime: decoder.readInt32(), answer: read(decoder) }
  }
  return {
    request: { apiKey, apiVersion, apiName: `request ${apiKey}`, encode },
    response: { decode, parse: ({ answer }: { answer: Answer }) => answer },
  }
}
