import type { Fact } from '../../core/facts.ts'
import { fact, termFacts } from '../../core/facts.ts'
import type { Field, ValueType } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { listOf, plural, show } from '../../core/text.ts'
import { isSound, nameOf, type Sensor } from '../../model/model.ts'
import { giveUp } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import type { Stateful } from '../../plan/plan.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { keyed } from '../../plan/step.ts'
import type { Spacing } from '../../time/assigners.ts'
import { formatDuration } from '../../time/duration.ts'
import { type WindowStep, type Windows, windowAgent, windowFieldNames } from './agent.ts'
import { bindResults, planAggregation } from './aggregation.ts'
import { carryWindowsOver, upgradeWindows } from './carry-over.ts'
import type { CountWindows } from './count-and-change.ts'
import type { Window } from './model.ts'
import { createResultsAgent, type ResultsStep } from './results.ts'
import { describeSpacing, isAligned, spacingOf } from './spacing.ts'

declare module '../../plan/plan.ts' {
  interface Steps {
    window: Stateful<WindowStep>
    results: ResultsStep
  }
}

const FIELD_TYPES: Record<string, ValueType> = { start: 'dateTime', end: 'dateTime', partial: 'boolean' }

function controlOf({ context, problems }: Draft, window: Window, sizeFrom: Sensor): CountWindows['control'] {
  const fields = context.draftOf(sizeFrom)?.event.fields
  const [size, advance] = ['size', 'advance'].map((name) => {
    const shape = fields?.find((field) => field.name === name)?.shape
    return shape?.kind === 'leaf' ? shape.column : undefined
  })
  if (fields && size === undefined)
    problems.add(window, 'sizeFrom', `${nameOf(sizeFrom)} needs a property named "size"`)
  return size === undefined ? undefined : { size, advance }
}

function windowsOf(draft: Draft, window: Window, fills: boolean): { windows: Windows; text: string } {
  const { onLate, allowedLateness = 0, maxWindows } = draft.sensor
  const closing = { lateness: onLate === 'Update' ? allowedLateness : 0, marksPartial: draft.context.isLive }
  const spacing = isAligned(window) ? spacingOf(window, draft.problems) : undefined
  const { size = 1, advance = size } = (spacing ?? window) as { size?: number; advance?: number }
  if (size > advance * maxWindows) {
    const message = `each event would be in ${Math.ceil(size / advance)} windows. Make sc:advance larger, or raise the sensor's sc:maxWindows (${maxWindows})`
    draft.problems.add(window, 'advance', message)
  }

  switch (window.type) {
    case 'Tumbling':
    case 'Sliding':
      return {
        windows: { type: 'time', ...(spacing as Spacing), ...closing, fills: fills || undefined },
        text: describeSpacing(window) + (fills ? ', empty ones too' : ''),
      }
    case 'Session':
      return {
        windows: { type: 'session', gap: window.gap, ...closing },
        text: `sessions with pauses of up to ${formatDuration(window.gap)}`,
      }
    case 'Counting': {
      const control = window.sizeFrom && controlOf(draft, window, window.sizeFrom)
      const text = `${plural(size, 'event')} each${advance === size ? '' : `, one every ${advance}`}${control ? ', until it is resized' : ''}`
      return { windows: { type: 'count', size, advance: window.advance, maxWindows, control }, text }
    }
    case 'OnChange': {
      const named = window.on.flatMap((name) => draft.valueNamed(name, window, 'on') ?? [])
      for (const { name } of named.filter(({ pending }) => pending.length > 0))
        draft.problems.add(
          window,
          'on',
          `${show(name)} follows from the window, so it cannot say when one ends`,
        )
      const on = named.map(({ column }) => column)
      return { windows: { type: 'change', on }, text: `a new one when ${listOf(window.on, 'or')} changes` }
    }
  }
}

function windowFields(
  step: WindowStep,
  first: number,
  facts: readonly Fact[],
  { sensor, context }: Draft,
): Field[] {
  const occurs = {
    partial: context.isStatedLive || context.historyOf('window').isRestarted,
    revision: sensor.onLate === 'Update' && step.aggregation !== undefined,
  }
  return windowFieldNames(step).flatMap((name, i) => {
    const optional = name === 'partial' || name === 'revision'
    if (optional && !occurs[name]) return []
    const type = FIELD_TYPES[name] ?? 'long'
    return {
      name,
      optional,
      shape: {
        kind: 'leaf',
        column: first + i,
        depth: 0,
        type,
        epoch: type === 'dateTime',
        required: !optional,
        facts: [...fact('window', name), ...facts],
      },
    }
  })
}

/** What decides which events a window has. */
function windowFacts(window: Window, windows: Windows, draft: Draft): Fact[] {
  const { terms } = window.stated
  const own = (term: string, value: unknown) => fact(term, value, terms[term])
  const type = fact('window', windows.type, draft.sensor.stated.terms.window)
  if (windows.type === 'change')
    return [...type, ...windows.on.flatMap((column) => draft.slotAt(column).facts)]
  if (windows.type === 'count')
    return [...type, ...termFacts(window, 'size', 'advance'), ...own('sizeFrom', windows.control && true)]
  const closing = fact('lateness', windows.lateness, draft.sensor.stated.terms.allowedLateness)
  if (windows.type === 'session') return [...type, ...termFacts(window, 'gap'), ...closing]
  const { size, advance, anchor, calendar } = windows
  return [
    ...type,
    ...own('size', [size, calendar?.sizeMonths]),
    ...own('advance', [advance, calendar?.advanceMonths]),
    ...own('anchor', anchor),
    ...own('timeZone', calendar?.timeZone),
    ...closing,
  ]
}

function checkWindowTerms({ sensor, bindings, problems }: Draft): void {
  if (sensor.stated.terms.window || problems.isMisread(sensor)) return
  problems.noEffect(sensor, ['maxWindows'], 'without a sc:window')
  for (const { property } of bindings)
    if (property) problems.noEffect(property, ['aggregate'], 'unless the sensor has a sc:window')
}

/** Whether windows with no event go out too. */
function isFilled({ bindings, problems }: Draft, window: Window, summarises: boolean): boolean {
  if (!isAligned(window)) return false
  if (!summarises) problems.noEffect(window, ['fill'], 'unless a property has a sc:aggregate')
  const implying = bindings
    .flatMap(({ property }) => property?.aggregate ?? [])
    .find((name) => name === 'TimeInState' || name === 'Increase')
  if (implying && window.fill === false)
    problems.add(
      window,
      'fill',
      `sc:${implying} has a result in windows with no event, so they are always filled`,
    )
  return summarises && (implying !== undefined || window.fill === true)
}

function planWindow(draft: Draft): void {
  const { sensor, bindings, problems, context } = draft
  const { window } = sensor
  if (!window || !isSound(window)) {
    // What waits for its results has no fault of its own.
    for (const binding of bindings) if (binding.pending.length > 0) giveUp(binding)
    return
  }
  const awaited = bindings.flatMap((binding) => draft.readsOf(binding)).map(({ name }) => name)
  const summarises =
    awaited.includes('window.count') || bindings.some(({ property }) => property?.stated.terms.aggregate)
  if (summarises && context.readsRevisions) {
    problems.add(
      sensor,
      'source',
      'its source publishes a window again under sc:Update, which would be aggregated twice. Aggregate the readings instead',
    )
  }

  const fills = isFilled(draft, window, summarises)
  const { windows, text } = windowsOf(draft, window, fills)
  const byClock = 'time' in window && window.time === 'ProcessingTime'
  draft.note(
    'window',
    text + (byClock ? ', by arrival' : ''),
    causesOf(window, 'size', 'advance', 'gap', 'on', 'anchor', 'timeZone', 'time', 'sizeFrom', 'fill'),
  )
  const facts = windowFacts(window, windows, draft)
  const steady = windows.type === 'change' ? windows.on : []
  const summary = summarises ? planAggregation(draft, { steady, awaited, facts, fills }) : undefined
  const waits =
    isAligned(window) && summary?.aggregation.aggregated.some((each) => each.isLinear || each.metering)
  if ((fills || waits) && sensor.onLate === 'Update') {
    const message =
      'sc:Update cannot revise windows that are filled or follow a line between readings. Use a larger sc:tolerance'
    problems.add(sensor, 'onLate', message)
  }
  const step: WindowStep = { kind: 'window', windows, aggregation: summary?.aggregation }
  const first = summary?.width ?? draft.columns.length
  const usual = 'time' in window ? draft.watermark() : undefined
  const watermark = usual && byClock ? { ...usual, by: 'clock' as const } : usual
  const isInOrder = draft.isInOrder && watermark?.by !== 'clock' && !draft.isStampedOnArrival
  draft.addStateful(step, {
    watermark,
    keying: { width: first + windowFieldNames(step).length, isInOrder },
    facts: [...facts, ...fact('summarises', summarises)],
    // Of the windows that only tag events, sessions alone hold them.
    slots: summary?.slots ?? (windows.type === 'session' ? { row: draft.rowSlots() } : {}),
  })
  const goesByEventTime = usual !== undefined && !byClock
  draft.canBeLate ||= goesByEventTime
  draft.takesUpdates = goesByEventTime && !sensor.order && !sensor.pivot
  draft.isRevised = summarises && sensor.onLate === 'Update'
  draft.isCounted = true

  if (summary || windows.type === 'session') {
    const isAcrossKeys = watermark !== undefined && watermark.by !== 'key'
    draft.mergeStreams(Boolean(waits) && isAcrossKeys)
    draft.isInOrder = summarises && isAcrossKeys && !draft.isRevised && !waits
  }
  summary?.layOut()
  const fields = windowFields(step, first, facts, draft)
  draft.appendField('window', { kind: 'structure', fields }, "the event's window")
  bindResults(
    draft,
    'window',
    fields.filter(({ optional }) => !optional),
  )
  if (summary && draft.bindings.some(({ pending }) => pending.length > 0))
    draft.steps.push({ kind: 'results', sensor: nameOf(sensor), event: draft.event })
}

export const windowStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  leafTerms: ['aggregate'],
  statefulTerms: ['window'],
  resultsTerm: 'window',
  controls: ({ window }) =>
    window?.type === 'Counting' && window.sizeFrom && isSound(window.sizeFrom) ? [window.sizeFrom] : [],
  stream: ({ sensor }) => (sensor.stated.terms.window ? [{ plan: planWindow }] : []),
  check: checkWindowTerms,
  operators: {
    window: keyed({
      agent: (step: Stateful<WindowStep>, { log }) => windowAgent(step, log),
      version: 4,
      upgrade: upgradeWindows,
      carryOver: carryWindowsOver,
      countsPassed: true,
      fanOut: ({ windows }) => ('size' in windows ? windows.size / (windows.advance ?? windows.size) : 1),
      clockPeriod: ({ windows }) =>
        windows.type === 'time' ? windows.advance : windows.type === 'session' ? windows.gap : undefined,
    }),
    results: { create: createResultsAgent },
  },
}
