// A topic that is deleted and made again has a new id (KIP-516, Kafka 2.8). kafkajs is older than that.
import {
  type Broker,
  Encoder,
  errorFor,
  latestVersion,
  NO_TAGS,
  send,
  taggedExchange,
  type Writer,
} from './requests.ts'

export type TopicId = readonly [topic: string, id: string]

const [METADATA, FIRST_WITH_IDS] = [3, 10]
const NO_ID = Buffer.alloc(16)

function read(decoder: Writer): TopicId[] {
  const each = <Item>(readItem: () => Item): Item[] =>
    decoder.readUVarIntArray(() => [readItem(), decoder.readTaggedFields()][0])
  const [text, int] = [() => decoder.readUVarIntString(), () => decoder.readInt32()]
  const nodes = () => decoder.readUVarIntArray(int)
  // The brokers, the cluster and its controller come first.
  each(() => [int(), text(), int(), text()])
  text()
  int()
  return each((): TopicId[] => {
    const [errorCode, topic, id] = [decoder.readInt16(), text(), decoder.readBytes(NO_ID.length)]
    if (errorCode !== 0) throw errorFor(errorCode)
    // Whether it is internal, its partitions, and what the user may do.
    decoder.readBoolean()
    each(() => [decoder.readInt16(), int(), int(), int(), nodes(), nodes(), nodes()])
    int()
    return id.equals(NO_ID) ? [] : [[topic, id.toString('base64url')]]
  }).flat()
}

/** Of those that have one. */
export async function topicIdsAt(broker: Broker, topics: readonly string[]): Promise<TopicId[]> {
  if (latestVersion(broker, 'Metadata') < FIRST_WITH_IDS) return []
  const named = topics.map((topic) =>
    new Encoder().writeBuffer(NO_ID).writeUVarIntString(topic).writeUVarInt(NO_TAGS),
  )
  // It creates no topic, and asks for neither list of permissions.
  const body = new Encoder()
    .writeUVarIntArray(named)
    .writeBoolean(false)
    .writeBoolean(false)
    .writeBoolean(false)
  return send(broker, taggedExchange(METADATA, FIRST_WITH_IDS, body, read))
}
