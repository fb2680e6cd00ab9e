import type { DeadLetter } from '../core/agent.ts'
import type { Clock } from '../core/clock.ts'
import { UsageError } from '../core/errors.ts'
import type { Log, Topic } from '../core/log.ts'
import { feedsOf, type Plan, type SensorPlan } from '../plan/plan.ts'
import type { SensorChoice } from '../planner/lineage.ts'
import type { ReplayOptions } from '../runtime/feed/replay.ts'
import type { Tap } from '../runtime/run-context.ts'
import { operatorOf } from '../steps/index.ts'
import type { Limits } from '../store/store.ts'
import type { EventHandler } from './callback-sink.ts'

/** Each is the flag of the same name of `streamconnect run`, unless it says otherwise. */
export interface RunOptions extends ReplayOptions, Limits {
  readonly sensor?: SensorChoice
  /** A file or `-`. For a model with several raw data models, a file for each by its name. */
  readonly input?: string | Readonly<Record<string, string>>
  readonly sink?: string
  readonly limit?: number
  readonly deadLetters?: string
  readonly report?: string
  /** A folder, or false for none. Without it, only a stream that publishes to a broker keeps state. */
  readonly state?: string | false
  /** Such as `0/2`. */
  readonly shard?: string
  readonly resetState?: boolean
  /** Drops the state of the steps and inputs that have changed or are gone, and nothing else. */
  readonly acceptChanges?: boolean
  readonly dropRemoved?: boolean
  readonly reroute?: boolean
  /** Takes the events in place of the model's sinks. If it returns a promise, the next event waits for it. */
  readonly onEvent?: EventHandler
  readonly onDeadLetter?: (letter: DeadLetter) => void
  /** Sees events beside the sinks, and can never hold them up. */
  readonly tap?: Tap
  /** Without it, the run is silent. */
  readonly log?: Log
  /** Gets each message of the log too, with what it is about. */
  readonly onMessage?: (level: keyof Log, message: string, topic?: Topic) => void
  readonly clock?: Clock
}

const REPLAY_OPTIONS = ['speed', 'from', 'to', 'loop', 'shift'] as const

export const replayOptionsIn = (options: RunOptions) =>
  REPLAY_OPTIONS.filter((name) => options[name] !== undefined && options[name] !== false)

const whyNoLoop = ({ name, steps }: SensorPlan) =>
  steps.flatMap((step) => operatorOf(step).whyNoLoop?.(name) ?? [])

/** Throws if the options make no sense, alone or for this plan. */
export function checkOptions(options: RunOptions, plan: Plan): void {
  const { speed, from, to, limit, loop, input, quota, deadLetterQuota } = options
  const refuseIf = (isWrong: unknown, message: string) => {
    if (isWrong) throw new UsageError(message)
  }
  refuseIf(speed !== undefined && !(speed > 0), '--speed must be a number above 0')
  refuseIf(
    limit !== undefined && !(Number.isInteger(limit) && limit > 0),
    '--limit must be a whole number above 0',
  )
  refuseIf(!((from ?? -Infinity) < (to ?? Infinity)), '--from must be a time before --to')
  refuseIf(options.state === '', '--state needs a folder')
  for (const option of ['loop', 'shift'] as const) {
    refuseIf(
      options.state && options[option],
      `--${option} makes up its times anew in each run, so it cannot go on from --state. Leave one of them out`,
    )
  }
  for (const [name, size] of Object.entries({ quota, 'dead-letter-quota': deadLetterQuota }))
    refuseIf(size !== undefined && !(size > 0), `--${name} must be a size above 0`)

  const feeds = feedsOf(plan)
  refuseIf(input === '-' && loop, '--loop cannot read standard input twice. Give --input a file')
  refuseIf(
    input === '-' && feeds.length > 1,
    'these sensors each read the input in their own way. Give --input a file, or choose one with --sensor',
  )
  for (const option of replayOptionsIn(options)) {
    for (const { name, finite, timeColumn } of feeds) {
      refuseIf(
        !finite,
        `--${option} replays a data set, and ${name} is a stream. Give it a file with --input, or choose a sensor with --sensor`,
      )
      refuseIf(
        option !== 'loop' && timeColumn === undefined,
        `--${option} needs event time, and a sensor on ${name} has no sc:Timestamp`,
      )
    }
  }
  const [why] = plan.pipelines.flatMap(({ sensors }) => sensors).flatMap(whyNoLoop)
  refuseIf(loop && why, `--loop ${why}. Leave out --loop, or choose another sensor with --sensor`)
}
