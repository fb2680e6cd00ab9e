// Kafka's consumer protocol with the range strategy, which every client knows. So ours see others in their group.
import kafkajs from 'kafkajs'
import type { Cluster } from '../wire/cluster.ts'
import { type Partition, partitionOf } from '../wire/partition.ts'

const { MemberMetadata, MemberAssignment } = kafkajs.AssignerProtocol
const userData = Buffer.alloc(0)

export interface Member {
  readonly memberId: string
  readonly memberMetadata: Buffer
}

/** `sensorsDigest` tells the other members what this one makes of its records. */
export const protocolsFor = (topics: readonly string[], sensorsDigest: string) => [
  {
    name: 'range',
    metadata: MemberMetadata.encode({
      version: 0,
      topics: [...topics],
      userData: Buffer.from(sensorsDigest),
    }),
  },
]

export const topicsOf = ({ memberMetadata }: Member) => MemberMetadata.decode(memberMetadata)?.topics ?? []

export const sensorsDigestOf = ({ memberMetadata }: Member) =>
  `${MemberMetadata.decode(memberMetadata)?.userData}`

export function partitionsIn(bytes: Buffer): Partition[] {
  const topics = Object.entries(MemberAssignment.decode(bytes)?.assignment ?? {})
  return topics.flatMap(([topic, numbers]) => numbers.map((partition) => partitionOf(topic, partition)))
}

/** The leader's work: each topic's partitions in runs of about equal length, among the members that want it. */
export async function assign(cluster: Cluster, members: readonly Member[], own: readonly Partition[]) {
  const shares = new Map(members.map(({ memberId }) => [memberId, Object.create(null)]))
  for (const topic of new Set(members.flatMap(topicsOf))) {
    const known = own.filter((each) => each.topic === topic)
    // Another member's topic may not exist, or not for this user.
    const { length } = known.length > 0 ? known : await cluster.partitionsOf([topic]).catch(() => [])
    const takers = members.flatMap((each) => (topicsOf(each).includes(topic) ? each.memberId : [])).sort()
    for (let partition = 0; partition < length; partition++) {
      const share = shares.get(takers[Math.floor((partition * takers.length) / length)])
      share[topic] = [...(share[topic] ?? []), partition]
    }
  }
  return [...shares].map(([memberId, assignment]) => ({
    memberId,
    memberAssignment: MemberAssignment.encode({ version: 0, assignment, userData }),
  }))
}
