import { fact, termFacts } from '../../core/facts.ts'
import type { KeyedAgent } from '../../core/keyed-agent.ts'
import { type Field, type Leaf, mapFields, pruneFields } from '../../core/schema.ts'
import type { Settings } from '../../core/settings.ts'
import { causesOf } from '../../core/settings.ts'
import { isSound } from '../../model/model.ts'
import type { Draft } from '../../plan/draft.ts'
import type { Stateful } from '../../plan/plan.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { keyed } from '../../plan/step.ts'
import { formatDuration } from '../../time/duration.ts'
import type { SilenceStep } from './agent.ts'
import { silenceByClock, silenceByEventTime } from './agent.ts'

declare module '../../model/model.ts' {
  interface Sensor {
    readonly silence?: Settings & { readonly after: number }
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    silence: Stateful<SilenceStep>
  }
}

function planSilence(draft: Draft): void {
  const { sensor, problems, context, timeColumn, keyColumns } = draft
  const { silence } = sensor
  if (!silence || !isSound(silence)) return
  problems.noEffect(
    sensor,
    ['window', 'unpivot', 'reduce', 'delay'],
    'beside sc:silence, whose events say only whether a key is silent',
  )

  const kept = [timeColumn, ...keyColumns]
  const watermark = context.isLive ? { ...draft.watermark(), by: 'clock' as const } : draft.watermark()
  draft.addStateful(
    { kind: 'silence', after: silence.after, timeColumn, keyColumns },
    { watermark, keying: { width: kept.length + 1 }, facts: termFacts(silence, 'after') },
  )
  draft.canBeLate ||= !context.isStatedLive
  draft.isStampedOnArrival = false
  const text = `a key is silent ${formatDuration(silence.after)} after its last event, by ${context.isLive ? 'the clock' : 'event time'}`
  draft.note('silence', text, causesOf(silence, 'after'))

  const isOther = ({ shape }: Field) =>
    shape.kind === 'leaf' ? !kept.includes(shape.column) : shape.kind !== 'structure'
  const moved = (leaf: Leaf) => ({ ...leaf, column: kept.indexOf(leaf.column) })
  draft.event = { kind: 'structure', fields: mapFields(pruneFields(draft.event.fields, isOther), moved) }
  draft.timeColumn = 0
  draft.keyColumns = keyColumns.map((_, i) => i + 1)
  draft.mergeStreams()
  draft.isInOrder = watermark.by === 'slowest'
  const silent: Leaf = {
    kind: 'leaf',
    column: kept.length,
    depth: 0,
    type: 'boolean',
    required: true,
    facts: fact('silent', silence.after, silence.stated.terms.after),
  }
  draft.appendField('silent', silent, 'sc:silence')
}

export const silenceStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  statefulTerms: ['silence'],
  stream: () => [{ plan: planSilence }],
  operators: {
    silence: keyed({
      agent: (step: Stateful<SilenceStep>, { clock }): KeyedAgent<unknown> =>
        step.watermark.by === 'clock' ? silenceByClock(step, clock.now()) : silenceByEventTime(step),
      version: 1,
      countsPassed: true,
      clockPeriod: ({ after }) => after,
    }),
  },
}
