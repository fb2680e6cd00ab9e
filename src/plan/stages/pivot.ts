// Each record is typed, converted and tested by itself, so that a bad one costs no other. Then they are merged.
import { causesOf } from '../../core/settings.ts'
import { listOf, show } from '../../core/text.ts'
import type { Draft } from '../draft.ts'
import { planRequired } from './values.ts'

export function planPivot(draft: Draft): void {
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

  const watermark = draft.watermark()
  draft.addStateful({ kind: 'pivot', flagColumn }, watermark)
  draft.streams = 1
  draft.isSorted = true
  draft.isInOrder = watermark.by !== 'key'
  const tags = new Set(tagged.map(({ source }) => show('tag' in source && source.tag?.name)))
  const text = `records of one key and time become one, with the tags ${listOf([...tags])}`
  draft.note('pivot', text, causesOf(sensor, 'pivot'))

  // Later stages add their helper columns to this layout.
  draft.columns = draft.columns.map((_, from) => ({ from, picks: [] }))
  draft.steps.push({ kind: 'structure', columns: draft.columns })
  planRequired(
    draft,
    tagged.filter(({ property }) => property?.required),
  )
}
