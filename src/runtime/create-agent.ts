import { createAdmitAgent, createRequireAgent } from '../agents/admission.ts'
import { Driver } from '../agents/driver/driver.ts'
import { createFilterAgent } from '../agents/filter.ts'
import { frequencyReducer } from '../agents/frequency-reducer.ts'
import { createRecordUnitAgent } from '../agents/record-unit.ts'
import { createSchemaAgent, type StreamQuality } from '../agents/schema.ts'
import { createCastAgent, createStructuralAgent } from '../agents/structural.ts'
import { createUnitAgent } from '../agents/unit.ts'
import type { Agent, Ledger } from '../core/agent.ts'
import type { Step } from '../plan/plan.ts'
import { timeWindows } from '../windows/time-windows.ts'

export function createAgent(step: Step, ledger: Ledger, quality: StreamQuality): Agent {
  switch (step.kind) {
    case 'admit':
      return createAdmitAgent(step, ledger)
    case 'structure':
      return createStructuralAgent(step)
    case 'require':
      return createRequireAgent(step, ledger)
    case 'cast':
      return createCastAgent(step, ledger)
    case 'unit':
      return createUnitAgent(step, ledger)
    case 'recordUnit':
      return createRecordUnitAgent(step, ledger)
    case 'filter':
      return createFilterAgent(step, ledger)
    case 'reduce':
      return new Driver(frequencyReducer(step), step.keying, ledger)
    case 'schema':
      return createSchemaAgent(step, quality)
    case 'window':
      return new Driver(timeWindows(step), step.keying, ledger)
  }
}
