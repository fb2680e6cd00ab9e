import { type Field, type Leaf, mapFields } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { isSound } from '../../model/model.ts'
import { formatDuration } from '../../time/duration.ts'
import type { Draft } from '../draft.ts'

/** Only the fields that lead to these columns. */
function keeping(fields: readonly Field[], columns: readonly number[]): Field[] {
  return fields.flatMap((field): Field | [] => {
    const { shape } = field
    if (shape.kind !== 'structure')
      return shape.kind === 'leaf' && columns.includes(shape.column) ? field : []
    const inner = keeping(shape.fields, columns)
    return inner.length > 0 ? { ...field, shape: { kind: 'structure', fields: inner } } : []
  })
}

export function planSilence(draft: Draft): void {
  const { sensor, problems, context, timeColumn, keyColumns } = draft
  const { silence } = sensor
  if (!silence || !isSound(silence)) return
  problems.noEffect(
    sensor,
    ['window', 'unpivot', 'reduce', 'delay'],
    'beside sc:silence. Use a second sensor',
  )

  const kept = [timeColumn, ...keyColumns]
  const watermark = context.isLive ? { ...draft.watermark(), by: 'clock' as const } : draft.watermark()
  draft.addStateful({ kind: 'silence', after: silence.after, timeColumn, keyColumns }, watermark, {
    width: kept.length + 1,
  })
  const text = `a key is silent ${formatDuration(silence.after)} after its last event, by ${context.isLive ? 'the clock' : 'event time'}`
  draft.note('silence', text, causesOf(silence, 'after'))

  const moved = (leaf: Leaf) => ({ ...leaf, column: kept.indexOf(leaf.column) })
  draft.event = { kind: 'structure', fields: mapFields(keeping(draft.event.fields, kept), moved) }
  draft.timeColumn = 0
  draft.keyColumns = keyColumns.map((_, i) => i + 1)
  draft.streams = 1
  draft.isInOrder = watermark.by === 'slowest'
  const silent: Leaf = { kind: 'leaf', column: kept.length, depth: 0, type: 'boolean', required: true }
  draft.appendField('silent', silent, 'sc:silence')
}
