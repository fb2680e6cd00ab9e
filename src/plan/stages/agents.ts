// A plugin's agents, each of which sees the events as plain objects and may fill in properties of its own.
import type { AgentProperty } from '../../core/custom-agent.ts'
import { causesOf, type Settings } from '../../core/settings.ts'
import { isSound } from '../../model/model.ts'
import type { Draft } from '../draft.ts'
import { planLaterFilter } from './filter.ts'
import { planValuesOf } from './values.ts'

function planAgent(draft: Draft, settings: Settings, name: string): void {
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
  draft.addStateful(
    { kind: 'agent', name, label, settings, stateVersion, view, fixed, flagColumn },
    onTimer ? draft.watermark() : draft.forgetfulWatermark(),
  )
  // A timer's event leaves after the one that moved the watermark past it.
  if (onTimer) draft.isInOrder = false
  const because = causesOf(settings, ...Object.keys(settings.stated.terms))
  draft.note(
    'agent',
    definition.explain?.(settings) ?? label,
    because[0] ? because : causesOf(draft.sensor, 'agent'),
  )

  const provided = bindings.filter(({ agent }) => agent === settings)
  planValuesOf(draft, provided)
  planLaterFilter(draft, provided)
}

export function planAgents(draft: Draft): void {
  const agents = draft.sensor.agent.filter(isSound)
  for (const [i, settings] of agents.entries()) {
    const namesakes = agents.slice(0, i).filter(({ type }) => type === settings.type)
    planAgent(
      draft,
      settings,
      namesakes.length > 0 ? `${settings.type} ${namesakes.length + 1}` : settings.type,
    )
  }
}
