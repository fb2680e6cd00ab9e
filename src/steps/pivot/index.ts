// Each record is typed, converted and tested by itself, so that a bad one costs no other. Then they are merged.

import type { HeldContent } from '../../core/keyed-agent.ts'
import type { Path } from '../../core/schema.ts'
import type { Settings } from '../../core/settings.ts'
import { causesOf } from '../../core/settings.ts'
import { listOf, show } from '../../core/text.ts'
import { movingEventsOut } from '../../driver/saved-state.ts'
import type { Sensor } from '../../model/model.ts'
import { nameOf } from '../../model/model.ts'
import type { Binding } from '../../plan/binding.ts'
import { copyOfColumn } from '../../plan/columns.ts'
import { type Context, Draft, type Upstream } from '../../plan/draft.ts'
import type { Phases, StepDefinition } from '../../plan/step.ts'
import { keyed } from '../../plan/step.ts'
import { planRequired } from '../convert/index.ts'
import { planRawFilter } from '../filter/index.ts'
import { unite } from '../union/index.ts'
import type { PivotStep } from './agent.ts'
import { pivot } from './agent.ts'
import type { TagWatchStep } from './tag-watch.ts'
import { createTagWatch } from './tag-watch.ts'

export interface Pivot extends Settings {
  readonly nameFrom: Path
  readonly valueFrom: Path
}

declare module '../../model/model.ts' {
  interface Sensor {
    readonly pivot?: Pivot
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    pivot: Stateful<PivotStep>
    tagWatch: TagWatchStep
  }
}

function planTagWatch(draft: Draft): void {
  const { sensor, bindings, context, streams } = draft
  const tagged = bindings.flatMap(({ column, source }) =>
    'tag' in source && source.tag ? { column, tag: source.tag } : [],
  )
  if (tagged.length === 0) return
  draft.steps.push({
    kind: 'tagWatch',
    sensor: nameOf(sensor),
    tags: tagged.map(({ column, tag }) => ({ name: tag.name, column })),
    // The sources of a union share no helper columns.
    nameColumn: sensor.source.length > 1 ? undefined : draft.addColumn(copyOfColumn(tagged[0].tag.column)),
    inputs: streams,
    isLive: context.isLive,
  })
}

/** A key that is looked up or computed is not known while records are merged, so two devices would become one. */
function checkPivotKeys(draft: Draft): void {
  const variesByRecord = (binding: Binding) =>
    binding.from !== undefined && draft.isMeasurement(binding) && !draft.isTagged(binding)
  for (const { property, operands = [] } of draft.bindings) {
    if (property?.functionality !== 'Key') continue
    const lookedUpBy = draft.bindings.filter(({ name }) => property.lookup?.on?.includes(name))
    const loose = [...operands, ...lookedUpBy].find(variesByRecord)
    if (loose)
      draft.problems.add(
        property,
        'functionality',
        `this key is known only after sc:pivot has merged the records. Make ${show(loose.name)} a sc:Key too`,
      )
  }
}

function planPivot(draft: Draft): void {
  const { sensor, problems, flagColumn } = draft
  const tagged = draft.bindings.filter(draft.isTagged)
  if (draft.isStampedOnArrival)
    problems.add(
      sensor,
      'pivot',
      'sc:pivot merges records by their time. Give a property sc:functionality sc:Timestamp',
    )
  else if (tagged.length === 0 && problems.findings.length === 0)
    problems.add(sensor, 'pivot', 'no property is a tag. Name one in sc:runtimeName or sc:from')

  planTagWatch(draft)
  draft.addHolding({ kind: 'pivot', flagColumn }, { sorts: true })
  const tags = new Set(tagged.map(({ source }) => show('tag' in source && source.tag?.name)))
  const text = `records of one key and time become one, with the tags ${listOf([...tags])}`
  draft.note('pivot', text, causesOf(sensor, 'pivot'))

  draft.canBeLate = true
  planRequired(
    draft,
    tagged.filter(({ property }) => property?.required),
  )
}

function draftPivot(sensor: Sensor, sources: readonly Upstream[], context: Context, phases: Phases): Draft {
  const drafts = sources.map((source) => phases.read(new Draft(sensor, source, context)))
  drafts.forEach(planRawFilter)
  const draft = phases.merge(unite(drafts))
  planPivot(draft)
  checkPivotKeys(phases.derive(draft))
  return draft
}

export const pivotStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  statefulTerms: ['pivot'],
  merging: { term: 'pivot', draft: draftPivot },
  operators: {
    pivot: keyed({
      agent: pivot,
      version: 2,
      upgrade: movingEventsOut<({ time: number; arrival: number } & HeldContent)[]>((events, hold) => {
        for (const { time, arrival, ...content } of events) hold('row', time, content, arrival)
      }),
    }),
    tagWatch: { create: (step, { log }) => createTagWatch(step, (message) => log.warn(message)) },
  },
}
