import type { DeadLetter } from '../core/agent.ts'
import type { Clock } from '../core/clock.ts'
import { UsageError } from '../core/errors.ts'
import type { Log, Topic } from '../core/log.ts'
import { feedsOf, type Plan, type SensorPlan } from '../plan/plan.ts'
import type { SensorChoice } from '../planner/lineage.ts'
import { type ReplayOptions, replayOptionsIn } from '../runtime/feed/replay.ts'
import type { Tap } from '../runtime/run-context.ts'
import { operatorOf } from '../steps/index.ts'
import type { Limits } from '../store/store.ts'
import type { EventHandler } from './callback-sink.ts'

/**
 * Each is the flag of the same name of `streamconnect run`, unless it says otherwise.
 *
 * @example
 * run(model, { state: '/var/lib/rig', sink: 'kafka://127.0.0.1:9092/rig', quota: 500e6, log: console })
 */
export interface RunOptions extends ReplayOptions, Limits {
  /** Publishes only the sensor of this name. */
  readonly sensor?: SensorChoice
  /** A file or `-`. For a model with several raw data models, a file for each by its name. */
  readonly input?: string | Readonly<Record<string, string>>
  /** Replaces the sinks: `-`, a file, or a URL such as `mqtt://host:1883/topic`. */
  readonly sink?: string
  /** Stops after this many events. */
  readonly limit?: number
  /** A file that gets each dropped record as a line of JSON. */
  readonly deadLetters?: string
  /** A file that gets the `Report` as JSON. */
  readonly report?: string
  /** A folder, or false for none. Without it, only a stream that publishes to a server keeps state. */
  readonly state?: string | false
  /** This worker's part of a Kafka topic's partitions, such as `0/2`. */
  readonly shard?: string
  /** Drops all positions and the state of all steps. Queued events and dead letters stay. */
  readonly resetState?: boolean
  /** Drops the state of the steps and inputs that have changed or are gone, and nothing else. */
  readonly acceptChanges?: boolean
  /** Drops only the state of steps that the model no longer has. */
  readonly dropRemoved?: boolean
  /** Moves events that are queued for a removed sink to their sensor's new sinks. */
  readonly reroute?: boolean
  /** Takes the events in place of the model's sinks. If it returns a promise, the next event waits for it. */
  readonly onEvent?: EventHandler
  /** Is told of each dropped record. */
  readonly onDeadLetter?: (letter: DeadLetter) => void
  /** Sees events beside the sinks, and can never hold them up. */
  readonly tap?: Tap
  /** Such as `console`. Without it, the run is silent. */
  readonly log?: Log
  /** Gets each message of the log too. `topic` marks an outage, its end, or drift. */
  readonly onMessage?: (level: keyof Log, message: string, topic?: Topic) => void
  /** Stands in for the system's clock, as in a test. */
  readonly clock?: Clock
}

const whyNoLoop = ({ name, steps }: SensorPlan) =>
  steps.flatMap((step) => operatorOf(step).whyNoLoop?.(name) ?? [])

/** Throws if the options make no sense, alone or for this plan. */
export function checkOptions(options: RunOptions, plan: Plan): void {
  const { speed, from, to, limit, loop, input, quota, deadLetterQuota, commitInterval = 0 } = options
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
  refuseIf(
    !(commitInterval >= 0 && commitInterval <= 600_000),
    '--commit-interval must be 10 minutes or less',
  )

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
