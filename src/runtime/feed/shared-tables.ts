// The sensors of a run that look values up in one data set share one reading of it.

import type { SensorPlan, TablePlan } from '../../plan/plan.ts'
import type { RunContext } from '../run-context.ts'
import { openerOf } from './feed.ts'
import { RunningTable } from './table.ts'

/** Gives the table that serves a sensor's plan of one. */
export type TableFinder = (plan: TablePlan) => RunningTable

/** A table that follows windows holds the rows for the event at hand, so it stays its sensor's own. */
const identityOf = (plan: TablePlan) => (typeof plan.refresh === 'object' ? plan : plan.feed.id)

function merged(plans: readonly TablePlan[]): TablePlan {
  const intervals = plans.flatMap(({ refresh }) => (typeof refresh === 'number' ? refresh : []))
  return {
    ...plans[0],
    keys: plans.flatMap(({ keys }) => keys),
    refresh: intervals.length > 0 ? Math.min(...intervals) : plans[0].refresh,
    maxRows: Math.max(...plans.map(({ maxRows }) => maxRows)),
  }
}

export function shareTables(sensors: readonly SensorPlan[], runContext: RunContext): TableFinder {
  const plans = sensors.flatMap(({ tables }) => tables)
  const running = new Map<TablePlan | string, RunningTable>()
  return (plan) => {
    const identity = identityOf(plan)
    const table =
      running.get(identity) ??
      new RunningTable(
        merged(plans.filter((other) => identityOf(other) === identity)),
        runContext,
        openerOf(runContext),
      )
    running.set(identity, table)
    return table
  }
}
