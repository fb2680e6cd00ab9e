import { digestOf, FatalError } from '../../../src/plugin.ts'
import type { Reader } from '../source/reader.ts'
import { errorTypeOf, isRebalanced } from '../wire/errors.ts'
import type { Offsets, Partition } from '../wire/partition.ts'
import { ask, type Broker } from '../wire/requests.ts'
import { ifReachable, retryWhileBusy } from '../wire/waiting.ts'
import { assign, type Member, partitionsIn, protocolsFor, sensorsDigestOf, topicsOf } from './assignment.ts'
import { stableOffsets } from './offsets.ts'

/** The coordinator takes a member's offsets only under the generation in which it got their partitions. */
export interface GroupGeneration {
  readonly coordinator: Broker
  readonly groupId: string
  readonly groupGenerationId: number
  readonly memberId: string
}

export interface OtherMember {
  readonly host: string
  readonly runsSameSensors: boolean
}

const HEARTBEAT = 500
export const POLL_INTERVAL = 200

function explained(error: unknown, groupId: string): unknown {
  const reason = {
    FENCED_INSTANCE_ID: `another process has taken this one's place in the group ${groupId}, so it runs on a copy of this state folder. Give each worker a folder of its own making`,
    INVALID_SESSION_TIMEOUT:
      "sc:sessionTimeout is outside the broker's group.min.session.timeout.ms and group.max.session.timeout.ms",
    INCONSISTENT_GROUP_PROTOCOL: `the group ${groupId} is in use by another kind of consumer. Choose another sc:group`,
  }[errorTypeOf(error) ?? '']
  return reason ? new FatalError(reason) : error
}

/** This worker's membership of a consumer group. */
export class Membership {
  generation!: GroupGeneration
  private memberId = ''
  private groupInstanceId: string | null = null
  private coordinator?: Broker
  private heartbeat = new AbortController()
  /** Why the heartbeat has ended. */
  private end?: { error: unknown }
  private readonly groupId: string
  private readonly sensorsDigest: string
  private readonly reader: Reader

  constructor(reader: Reader, groupId: string, sensors: readonly string[]) {
    this.reader = reader
    this.groupId = groupId
    this.sensorsDigest = digestOf(sensors.toSorted())
  }

  /** False once it is time to join again. It throws if the heartbeat has failed. */
  isCurrent(): boolean {
    if (this.end && !isRebalanced(this.end.error)) throw explained(this.end.error, this.groupId)
    return !this.end
  }

  /** Resolves to its partitions, once the members that were killed have timed out. */
  async join(all: readonly Partition[]): Promise<Partition[]> {
    const { cluster, context, signal } = this.reader
    this.heartbeat.abort()
    // With a state folder, a restart takes its former place at once. That would keep the former partitions too.
    const instance = context.durable ? `${context.clientId}-${digestOf(all, 6)}` : null
    if (instance !== this.groupInstanceId) await this.leave()
    this.groupInstanceId = instance
    this.coordinator = await this.reader.unlessStopped(cluster.coordinatorOf('group', this.groupId))
    for (;;) {
      try {
        return await this.reader.unlessStopped(retryWhileBusy(context.clock, () => this.joinAndSync(all)))
      } catch (error) {
        const { name, memberId } = error as { name?: string; memberId: string }
        if (name === 'KafkaJSMemberIdRequired') this.memberId = memberId
        else if (signal.aborted || !isRebalanced(error)) throw explained(error, this.groupId)
        if (errorTypeOf(error) === 'UNKNOWN_MEMBER_ID') this.memberId = ''
      }
    }
  }

  /** Nothing, if the group changes while a failed worker's transaction is still open. */
  async committedOffsets(partitions: readonly Partition[]): Promise<Offsets | undefined> {
    const { reader } = this
    const { clock } = reader.context
    while (this.isCurrent()) {
      try {
        return await reader.unlessStopped(
          retryWhileBusy(clock, () => stableOffsets(this.generation, partitions)),
        )
      } catch (error) {
        if (errorTypeOf(error) !== 'UNSTABLE_OFFSET_COMMIT') throw error
      }
      await clock.sleep(POLL_INTERVAL, reader.signal)
    }
    return undefined
  }

  /** The other members that read one of its topics, or nothing while the group is changing. */
  async otherMembers(): Promise<OtherMember[] | undefined> {
    type Answer = { groups: { state: string; members: (Member & { clientHost: string })[] }[] }
    const { groups } = await this.reader.unlessStopped(
      ask<Answer>(this.generation.coordinator, 'DescribeGroups', 2, { groupIds: [this.groupId] }),
    )
    if (groups[0].state !== 'Stable') return undefined
    return groups[0].members
      .filter((each) => each.memberId !== this.memberId)
      .filter((each) => topicsOf(each).some((topic) => this.reader.settings.topic.includes(topic)))
      .map((each) => ({
        host: each.clientHost.replace(/^\//, ''),
        runsSameSensors: sensorsDigestOf(each) === this.sensorsDigest,
      }))
  }

  /** The others take over at once, rather than after the session's timeout. */
  async leave(): Promise<void> {
    const { coordinator, groupId, memberId } = this
    this.heartbeat.abort()
    this.memberId = ''
    if (coordinator && memberId)
      await ifReachable(this.reader.context.clock, ask(coordinator, 'LeaveGroup', 2, { groupId, memberId }))
  }

  private async joinAndSync(all: readonly Partition[]): Promise<Partition[]> {
    const { groupId, groupInstanceId, reader } = this
    const coordinator = this.coordinator as Broker
    const { sessionTimeout, topic } = reader.settings
    type Joined = { generationId: number; leaderId: string; memberId: string; members: Member[] }
    const { generationId, leaderId, memberId, members } = await ask<Joined>(coordinator, 'JoinGroup', 5, {
      ...{ groupId, groupInstanceId, memberId: this.memberId },
      ...{ sessionTimeout, rebalanceTimeout: 3 * sessionTimeout },
      ...{ protocolType: 'consumer', groupProtocols: protocolsFor(topic, this.sensorsDigest) },
    })
    this.memberId = memberId
    const groupAssignment = leaderId === memberId ? await assign(reader.cluster, members, all) : []
    const fields = { groupId, generationId, memberId, groupInstanceId, groupAssignment }
    const { memberAssignment } = await ask<{ memberAssignment: Buffer }>(coordinator, 'SyncGroup', 3, fields)
    this.generation = { coordinator, groupId, groupGenerationId: generationId, memberId }
    this.end = undefined
    this.heartbeat = new AbortController()
    this.beat(this.generation, AbortSignal.any([this.heartbeat.signal, reader.cluster.closed]))
    return partitionsIn(memberAssignment)
  }

  /** It ends when the group changes. A worker that is stuck by then loses its partitions in time. */
  private async beat(generation: GroupGeneration, signal: AbortSignal): Promise<void> {
    try {
      for (;;) {
        await this.reader.context.clock.sleep(HEARTBEAT, signal)
        if (signal.aborted) return
        await ask(generation.coordinator, 'Heartbeat', 3, {
          ...generation,
          groupInstanceId: this.groupInstanceId,
        })
      }
    } catch (error) {
      if (!signal.aborted) this.end = { error }
    }
  }
}
