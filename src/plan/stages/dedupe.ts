import { causesOf } from '../../core/settings.ts'
import { listOf } from '../../core/text.ts'
import { isSound } from '../../model/model.ts'
import { formatDuration } from '../../time/duration.ts'
import type { Draft } from '../draft.ts'

export function planDedupe(draft: Draft): void {
  const { dedupe } = draft.sensor
  if (!dedupe || !isSound(dedupe)) return
  const named = dedupe.on.flatMap((name) => draft.valueNamed(name, dedupe, 'on') ?? [])
  const compared =
    dedupe.on.length > 0
      ? named
      : [...draft.keyColumns, draft.timeColumn].map((column) => draft.bindings[column])
  const keying = { keyColumns: compared.map(({ column }) => column), keysAreEvents: true }
  draft.addStateful({ kind: 'dedupe', within: dedupe.within }, draft.forgetfulWatermark(), keying)
  const text = `the same ${listOf(compared.map(({ name }) => name))} within ${formatDuration(dedupe.within)} is a duplicate`
  draft.note('dedupe', text, causesOf(dedupe, 'within', 'on'))
}
