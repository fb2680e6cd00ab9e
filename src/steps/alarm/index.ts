// The formulas of an alarm are worked out a column at a time, and its agent only keeps the time.

import { Unusable } from '../../core/errors.ts'
import { termFacts } from '../../core/facts.ts'
import { causesOf, type Settings } from '../../core/settings.ts'
import { checkCondition } from '../../formulas/check.ts'
import { isSound, type SensorProperty } from '../../model/model.ts'
import { type Described, giveUp } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import { valueFacts, withFacts } from '../../plan/identity.ts'
import { maxGapOf } from '../../plan/interpolation.ts'
import { keyed, type StepDefinition } from '../../plan/step.ts'
import { formatDuration } from '../../time/duration.ts'
import { StatedFormula } from '../compute/formula.ts'
import { planValuesOf } from '../convert/index.ts'
import { testValues } from '../filter/index.ts'
import { type AlarmStep, alarm, type Memory } from './agent.ts'

declare module '../../model/model.ts' {
  interface SensorProperty {
    readonly alarm?: Settings & { readonly when: string; readonly for: number; readonly clearWhen?: string }
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    alarm: Stateful<AlarmStep>
  }
}

/** `sc:when`, and then `sc:clearWhen` if it is stated. */
const formulasOf = (draft: Draft, { alarm }: SensorProperty) =>
  alarm && isSound(alarm)
    ? ['when', 'clearWhen']
        .filter((term) => alarm.stated.terms[term])
        .map((term) => new StatedFormula(draft, alarm, term))
    : []

function planConditions(draft: Draft, binding: Described) {
  const { name, column, property } = binding
  const stated = formulasOf(draft, property)
  const formulas = stated.flatMap((each) => each.plan(checkCondition) ?? [])
  if (!property.alarm || formulas.length === 0 || formulas.length < stated.length) {
    giveUp(binding)
    return []
  }
  const columns = formulas.map((_, i) => (i === 0 ? column : draft.addColumn({ constant: null })))
  for (const [i, formula] of formulas.entries())
    draft.steps.push({ kind: 'compute', name, column: columns[i], formula })

  const { for: duration } = property.alarm
  const [when, clearWhen] = stated.map(({ oneLine }) => oneLine)
  const lasting = duration > 0 ? ` for ${formatDuration(duration)}` : ''
  const text = `${name} is true when ${when}${lasting}${clearWhen ? `, until ${clearWhen}` : ''}`
  draft.note('alarm', text, causesOf(property.alarm, 'when', 'for', 'clearWhen'))
  // How long a condition has held is true for any sc:for, so only later steps depend on that.
  const facts = stated.flatMap((each) => [...each.facts, ...[...each.operands].flatMap(valueFacts)])
  binding.leaf = withFacts(
    binding.leaf,
    facts,
    termFacts(property.alarm, 'for'),
    termFacts(draft.sensor, 'maxGap'),
  )
  return [{ binding, slot: { name, facts }, alarm: { column, clearColumn: columns.at(1), duration } }]
}

function planAlarms(draft: Draft, ready: readonly Described[]): void {
  const { sensor, problems } = draft
  const planned = ready.flatMap((binding) => planConditions(draft, binding))
  if (planned.length === 0) return
  const followsWindow = draft.summarised.length > 0
  if (followsWindow && sensor.reduce) {
    const advice = "To publish only an alarm's changes, put it on a sensor that reads this one"
    problems.warn(
      sensor,
      'reduce',
      `sc:reduce holds back readings before the window, not its results. ${advice}`,
    )
  }
  const start = followsWindow ? draft.findValue('window.start') : undefined
  const alarms = planned.map(({ alarm }) => alarm)
  draft.addStateful(
    {
      kind: 'alarm',
      alarms,
      maxGap: maxGapOf(draft),
      startColumn: start instanceof Unusable ? undefined : start?.column,
    },
    { slots: { alarms: planned.map(({ slot }) => slot) } },
  )
  const bindings = planned.map(({ binding }) => binding)
  planValuesOf(draft, bindings)
  testValues(draft, bindings)
}

export const alarmStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  statefulTerms: ['alarm'],
  values: {
    term: 'alarm',
    placeholder: () => ({ depth: 0, type: 'boolean' }),
    reads: (draft, property) => formulasOf(draft, property).flatMap(({ reads }) => reads),
    plan: planAlarms,
  },
  operators: {
    alarm: keyed({
      agent: alarm,
      version: 1,
      carryOver: (memories: Memory[], remap) => remap('alarms', memories),
    }),
  },
}
