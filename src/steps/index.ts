import type { Step } from '../plan/plan.ts'
import type { Operator, StepContext, StepDefinition } from '../plan/step.ts'
import { admitStep } from './admit/index.ts'
import { alarmStep } from './alarm/index.ts'
import { calibrateStep } from './calibrate/index.ts'
import { clockGuardStep } from './clock-guard/index.ts'
import { combineStep } from './combine/index.ts'
import { computeStep } from './compute/index.ts'
import { convertStep } from './convert/index.ts'
import { dedupeStep } from './dedupe/index.ts'
import { deltaStep } from './delta/index.ts'
import { expectStep } from './expect/index.ts'
import { filterStep } from './filter/index.ts'
import { lookupStep } from './lookup/index.ts'
import { mapStep } from './map/index.ts'
import { delayStep, orderStep } from './order/index.ts'
import { pivotStep } from './pivot/index.ts'
import { pluginAgentStep } from './plugin-agent/index.ts'
import { previousStep } from './previous/index.ts'
import { reduceStep } from './reduce/index.ts'
import { resampleStep } from './resample/index.ts'
import { schemaStep } from './schema/index.ts'
import { silenceStep } from './silence/index.ts'
import { spikeStep } from './spike/index.ts'
import { structureStep } from './structure/index.ts'
import { stuckStep } from './stuck/index.ts'
import { unpivotStep } from './unpivot/index.ts'
import { windowStep } from './window/index.ts'

/** The order of work. Of the steps that have all they read, the first goes first. */
export const STEPS: readonly StepDefinition[] = [
  admitStep,
  structureStep,
  mapStep,
  convertStep,
  pivotStep,
  combineStep,
  lookupStep,
  computeStep,
  calibrateStep,
  filterStep,
  clockGuardStep,
  dedupeStep,
  orderStep,
  spikeStep,
  stuckStep,
  deltaStep,
  previousStep,
  alarmStep,
  resampleStep,
  reduceStep,
  pluginAgentStep,
  schemaStep,
  delayStep,
  windowStep,
  unpivotStep,
  silenceStep,
  expectStep,
]

const OPERATORS: Record<string, Operator<Step>> = Object.assign(
  {},
  ...STEPS.map(({ operators }) => operators),
)

export const operatorOf = (step: Step) => OPERATORS[step.kind]

export const createAgent = (step: Step, context: StepContext) => operatorOf(step).create(step, context)
