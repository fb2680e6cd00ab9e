import { type Field, type Leaf, mapFields, pruneFields } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { isSound } from '../../model/model.ts'
import { formatDuration } from '../../time/duration.ts'
import type { Draft } from '../draft.ts'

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

  const isOther = ({ shape }: Field) =>
    shape.kind === 'leaf' ? !kept.includes(shape.column) : shape.kind !== 'structure'
  const moved = (leaf: Leaf) => ({ ...leaf, column: kept.indexOf(leaf.column) })
  draft.event = { kind: 'structure', fields: mapFields(pruneFields(draft.event.fields, isOther), moved) }
  draft.timeColumn = 0
  draft.keyColumns = keyColumns.map((_, i) => i + 1)
  draft.streams = 1
  draft.isInOrder = watermark.by === 'slowest'
  const silent: Leaf = { kind: 'leaf', column: kept.length, depth: 0, type: 'boolean', required: true }
  draft.appendField('silent', silent, 'sc:silence')
}
