import { isInteger, isNumeric, type Leaf, mapFields } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import type { Sensor } from '../../model/model.ts'
import type { Binding } from '../../plan/binding.ts'
import { commonCalibration } from '../../plan/calibration.ts'
import { copyOfColumn } from '../../plan/columns.ts'
import { type Context, Draft, type Upstream } from '../../plan/draft.ts'
import type { WatchedColumns } from '../../plan/plan.ts'
import type { Phases } from '../../plan/step.ts'
import { applyBindings } from '../convert/index.ts'
import { addFlags } from '../filter/index.ts'

/** Its text in the record is its text in the event. */
function isTakenAsItIs({ property, source, from, leaf }: Binding): boolean {
  if ('constant' in source) return true
  const isRead = from !== undefined && isNumeric(leaf.type) && !isNumeric(from.type) && from.type !== 'any'
  return from !== undefined && !isRead && !property?.stated.terms.map
}

function watchedOf(
  bindings: readonly Binding[],
  timeColumn: number,
  keyColumns: readonly number[],
): WatchedColumns {
  const keys = keyColumns.map((column) => bindings[column])
  const values = bindings.flatMap(({ from }, column) =>
    from && column !== timeColumn && !keyColumns.includes(column) ? from.column : [],
  )
  return {
    keys: keys.every(isTakenAsItIs) ? keys.map(({ source }) => source) : undefined,
    values: [...new Set(values)],
  }
}

function inputOf({ steps, bindings, timeColumn, keyColumns, seriesColumns }: Draft): Draft['inputs'][number] {
  const sourceOf = (column: number) =>
    bindings[column].from?.depth === 0 ? [bindings[column].from.column] : []
  // A tag tells one series from the others, as a key does.
  const tags = bindings.flatMap(({ source }) => ('tag' in source && source.tag ? source.tag.column : []))
  return {
    steps,
    time: sourceOf(timeColumn)[0],
    keys: [...keyColumns.flatMap(sourceOf), ...tags, ...seriesColumns],
    watched: watchedOf(bindings, timeColumn, keyColumns),
  }
}

/** What both sources can promise of one value, or which term the model must state for them to agree. */
function common(a: Leaf, b: Leaf): Leaf | 'runtimeType' | 'unit' | 'timeZone' {
  if (a.unit !== b.unit || Boolean(a.difference) !== Boolean(b.difference)) return 'unit'
  const areNumbers = isNumeric(a.type) && isNumeric(b.type)
  if ((a.type !== b.type && !areNumbers) || a.depth !== b.depth || Boolean(a.epoch) !== Boolean(b.epoch))
    return 'runtimeType'
  if (a.timeZone !== b.timeZone) return 'timeZone'
  const shared = <Key extends keyof Leaf>(key: Key) => (a[key] === b[key] ? a[key] : undefined)
  const type = shared('type') ?? (isInteger(a.type) && isInteger(b.type) ? 'integer' : 'double')
  const [resolution, accuracy, precision] = [shared('resolution'), shared('accuracy'), shared('precision')]
  const calibration = commonCalibration([a, b])
  const facts = a.facts && b.facts && [...a.facts, ...b.facts]
  return { ...a, facts, type, resolution, accuracy, precision, calibration, constant: shared('constant') }
}

function reconcile(main: Draft, other: Draft): void {
  const { sensor, problems } = main
  const both = `${main.upstream.name} and ${other.upstream.name}`
  for (const node of other.checked) main.checked.add(node)
  main.selectors.push(...other.selectors)
  const isAlike = (binding: Binding, i: number) => other.bindings[i]?.name === binding.name
  if (main.bindings.length !== other.bindings.length || !main.bindings.every(isAlike)) {
    if (problems.findings.length > 0) return
    problems.add(
      sensor,
      'source',
      `${both} give events of different structure. Describe each part in sc:schema`,
    )
    return
  }
  for (const [i, binding] of main.bindings.entries()) {
    const { delta } = binding.property ?? {}
    const [own, its] = [binding.calibration, other.bindings[i].calibration]
    if (delta && (own?.offset !== its?.offset || (delta.rollover && own?.factor !== its?.factor)))
      problems.add(
        delta,
        undefined,
        `${both} count ${show(binding.name)} differently. Take sc:delta in a sensor of each`,
      )
    const leaf = common(binding.leaf, other.bindings[i].leaf)
    if (typeof leaf !== 'string') binding.leaf = leaf
    else
      problems.add(
        binding.property ?? sensor,
        'runtimeName',
        `${both} differ in the sc:${leaf} of ${show(binding.name)}. Set it here`,
      )
  }
}

/** Every event has the `invalid` array, even those of a source in which nothing is tested. */
function flagNothing(draft: Draft): void {
  addFlags(draft)
  draft.steps.push({ kind: 'filter', checks: [], flagColumn: draft.flagColumn })
}

/** The `invalid` array follows the last value, now that the helper columns between them are gone. */
function moveFlags(draft: Draft): void {
  const { flagColumn, bindings, event } = draft
  if (flagColumn === undefined) return
  const fields = mapFields(event.fields, (leaf) =>
    leaf.column === flagColumn ? { ...leaf, column: bindings.length } : leaf,
  )
  draft.event = { ...event, fields }
  draft.flagColumn = bindings.length
}

/** Makes one draft of those for each source. Their steps so far become the inputs' own. */
export function unite(drafts: readonly Draft[]): Draft {
  const [main, ...others] = drafts
  if (others.length > 0) {
    const isFlagging = drafts.some(({ flagColumn }) => flagColumn !== undefined)
    for (const draft of drafts) if (isFlagging && draft.flagColumn === undefined) flagNothing(draft)
    // Helper columns differ from source to source, and have done their work.
    for (const draft of drafts) {
      const kept = [
        ...draft.bindings.map(({ column }) => column),
        ...(draft.flagColumn === undefined ? [] : [draft.flagColumn]),
      ]
      draft.steps.push({ kind: 'structure', columns: kept.map(copyOfColumn) })
      draft.columns = kept.map(copyOfColumn)
      draft.layout = 'closed'
    }
    for (const other of others) reconcile(main, other)
    moveFlags(main)
    applyBindings(main)
    const notes = drafts.flatMap((draft) => draft.notes)
    main.notes = notes.filter((note, i) => notes.findIndex(({ text }) => text === note.text) === i)
    main.isInOrder = false
  }
  main.inputs = drafts.map(inputOf)
  main.streams = drafts.length
  main.heldBackStreams = drafts.flatMap(({ upstream }, i) => (upstream.holdsKeysBack ? i : []))
  main.steps = []
  return main
}

/** Each source's records are worked out by themselves, and then merged. */
export const draftUnion = (sensor: Sensor, sources: readonly Upstream[], context: Context, phases: Phases) =>
  phases.merge(
    unite(sources.map((source) => phases.derive(phases.read(new Draft(sensor, source, context, sources))))),
  )
