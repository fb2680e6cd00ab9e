// A plugin's agents, each of which sees the events as plain objects and may fill in properties of its own.

import type { AgentProperty } from '../../core/custom-agent.ts'
import { fact, termFacts } from '../../core/facts.ts'
import type { Leaf, Path } from '../../core/schema.ts'
import { formatPath } from '../../core/schema.ts'
import { causesOf, type Settings } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import type { SensorProperty } from '../../model/model.ts'
import { isSound } from '../../model/model.ts'
import type { Draft } from '../../plan/draft.ts'
import { withFacts } from '../../plan/identity.ts'
import type { Stateful } from '../../plan/plan.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { keyed } from '../../plan/step.ts'
import { unitNamed } from '../../units/catalogue.ts'
import { AS_READ, planValuesOf } from '../convert/index.ts'
import { testValues } from '../filter/index.ts'
import { bindPlaceholder } from '../structure/binding.ts'
import type { CustomStep } from './agent.ts'
import { customAgent } from './agent.ts'

declare module '../../model/model.ts' {
  interface Sensor {
    readonly agent: readonly Settings[]
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    agent: Stateful<CustomStep>
  }
}

/** Binds a property that an agent fills in, if one provides that name. */
function bindProvided(draft: Draft, property: SensorProperty, path: Path): Leaf | undefined {
  for (const agent of draft.sensor.agent.filter(isSound)) {
    const provided = draft.context.agents[agent.type]
      .provides?.(agent)
      .find(({ name }) => name === formatPath(path))
    if (!provided) continue
    const { type, unit, difference } = provided
    if (unit && !unitNamed(unit))
      return draft.problems.add(agent, undefined, `its plugin names the unknown unit ${show(unit)}`)
    const binding = bindPlaceholder(draft, property, path, { depth: 0, type, unit, difference })
    binding.agent = agent
    binding.pending = ['agent', ...binding.pending]
    return binding.leaf
  }
  return undefined
}

function planAgent(draft: Draft, settings: Settings): void {
  const { bindings, problems, context, timeColumn, keyColumns, flagColumn } = draft
  const definition = context.agents[settings.type]
  const properties = bindings.map(
    ({ name, leaf: { type, unit, difference } }): AgentProperty => ({ name, type, unit, difference }),
  )
  for (const { term, message } of definition.check?.(settings, properties) ?? [])
    problems.add(settings, term, message)

  const constants = bindings.filter(({ leaf }) => leaf.constant !== undefined).map(({ column }) => column)
  const described = draft.event.fields.filter(({ name, node }) => node || name !== 'invalid')
  const view = { kind: 'structure', fields: described } as const
  const { stateVersion, onTimer } = definition
  const label = `the agent ${settings.type}${definition.plugin ? ` of the plugin ${definition.plugin}` : ''}`
  const fixed = [timeColumn, ...keyColumns, ...constants]
  const facts = [
    ...termFacts(
      settings,
      ...Object.keys(settings)
        .filter((term) => term !== 'stated')
        .sort(),
    ),
    ...fact('stateVersion', stateVersion),
  ]
  const seen = draft.rowSlots().map((slot) => ({ ...slot, isRequired: false }))
  draft.addStateful(
    { kind: 'agent', label, settings, stateVersion, view, fixed, flagColumn },
    {
      name: `agent ${settings.type}`,
      watermark: onTimer && draft.watermark(),
      facts,
      slots: { seen, fixed: fixed.map(draft.slotAt) },
    },
  )
  if (onTimer) draft.hasTimers = true
  // A timer's event leaves after the one that moved the watermark past it.
  if (onTimer) draft.isInOrder = false
  const because = causesOf(settings, ...Object.keys(settings.stated.terms))
  draft.note(
    'agent',
    definition.explain?.(settings) ?? label,
    because[0] ? because : causesOf(draft.sensor, 'agent'),
  )

  const provided = bindings.filter(({ agent }) => agent === settings)
  for (const binding of provided) {
    binding.pending = binding.pending.slice(1)
    binding.leaf = withFacts(binding.leaf, fact('provided', [binding.name, binding.leaf.unit]), facts)
    planValuesOf(draft, [binding], binding.property?.delta && AS_READ)
  }
  testValues(draft, provided)
}

export const pluginAgentStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  statefulTerms: ['agent'],
  provide: bindProvided,
  stream: ({ sensor }) =>
    sensor.agent.filter(isSound).map((settings) => ({ plan: (draft) => planAgent(draft, settings) })),
  operators: {
    agent: keyed({
      agent: (step: Stateful<CustomStep>, { agents, outcomes }) =>
        customAgent(step, agents[step.settings.type], outcomes),
      version: 1,
      carryOver: (saved, remap) => ({ ...saved, fixed: remap('fixed', saved.fixed) }),
    }),
  },
}
