import { createAdmitAgent, createRequireAgent } from '../../agents/admission.ts'
import { createClockGuard } from '../../agents/clock-guard.ts'
import { createComputeAgent } from '../../agents/compute.ts'
import { customAgent } from '../../agents/custom.ts'
import { dedupe } from '../../agents/dedupe.ts'
import { delta } from '../../agents/delta.ts'
import { Driver } from '../../agents/driver/driver.ts'
import { createFilterAgent } from '../../agents/filter.ts'
import { frequencyReducer } from '../../agents/frequency-reducer.ts'
import { createDefaultAgent, createLookupAgent, type Table } from '../../agents/lookup.ts'
import { createMapAgent } from '../../agents/map.ts'
import { pivot } from '../../agents/pivot.ts'
import { previous } from '../../agents/previous.ts'
import { createRecordUnitAgent } from '../../agents/record-unit.ts'
import { createSchemaAgent } from '../../agents/schema.ts'
import { silenceByClock, silenceByEventTime } from '../../agents/silence.ts'
import { createCastAgent, createStructuralAgent } from '../../agents/structural.ts'
import { createTagWatch } from '../../agents/tag-watch.ts'
import { createUnitAgent } from '../../agents/unit.ts'
import { createUnpivotAgent } from '../../agents/unpivot.ts'
import type { Agent } from '../../core/agent.ts'
import type { Catalogue } from '../../core/catalogue.ts'
import type { Clock } from '../../core/clock.ts'
import type { KeyedAgent } from '../../core/keyed-agent.ts'
import type { Log } from '../../core/log.ts'
import type { StatefulStep, Step } from '../../plan/plan.ts'
import { join, latest } from '../../windows/combine.ts'
import { holdEvents } from '../../windows/order.ts'
import { createWatermark } from '../../windows/watermarks/index.ts'
import { windowAgent } from '../../windows/window.ts'
import type { Account } from './account.ts'

interface Means {
  readonly account: Account
  readonly tables: readonly Table[]
  readonly catalogue: Catalogue
  readonly clock: Clock
  readonly log: Log
}

function createKeyedAgent(
  step: StatefulStep,
  { account, catalogue, clock, log }: Means,
): KeyedAgent<unknown> {
  switch (step.kind) {
    case 'latest':
      return latest(step)
    case 'join':
      return join(step, (records) => account.count('read', records))
    case 'dedupe':
      return dedupe(step)
    case 'sort':
    case 'order':
    case 'delay':
      return holdEvents(step)
    case 'pivot':
      return pivot(step)
    case 'delta':
      return delta(step)
    case 'silence':
      return step.watermark.by === 'clock' ? silenceByClock(step, clock.now()) : silenceByEventTime(step)
    case 'agent':
      return customAgent(step, catalogue.agents[step.settings.type], account)
    case 'previous':
      return previous(step)
    case 'reduce':
      return frequencyReducer(step)
    case 'window':
      return windowAgent(step, log)
  }
}

export function createAgent(step: Step, means: Means): Agent {
  const { account, tables, clock } = means
  switch (step.kind) {
    case 'admit':
      return createAdmitAgent(step, account)
    case 'structure':
      return createStructuralAgent(step)
    case 'lookup':
      return createLookupAgent(step, tables[step.table])
    case 'require':
      return createRequireAgent(step, account)
    case 'cast':
      return createCastAgent(step, account)
    case 'unit':
      return createUnitAgent(step, account)
    case 'recordUnit':
      return createRecordUnitAgent(step, account)
    case 'default':
      return createDefaultAgent(step)
    case 'map':
      return createMapAgent(step, account)
    case 'compute':
      return createComputeAgent(step)
    case 'tagWatch':
      return createTagWatch(step, (message) => means.log.warn(message))
    case 'unpivot':
      return createUnpivotAgent(step, account)
    case 'filter':
      return createFilterAgent(step, account)
    case 'clockGuard':
      return createClockGuard(step, account)
    case 'schema':
      return createSchemaAgent(step, account.quality)
    default: {
      const now = clock.now()
      const watermark = createWatermark(step.watermark, now, step.keying.maxKeys)
      return new Driver(createKeyedAgent(step, means), step.keying, watermark, account, now)
    }
  }
}
