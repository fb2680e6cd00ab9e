// Saving a model, and saying beforehand what that does.
import { ApiError, type Finding, get, modelPath, post, type Sensor, send, sensorPath } from '../api.ts'
import { parse } from '../model/merge.ts'
import { linkTo, useLoaded } from '../ui/hooks.ts'
import { Notice } from '../ui/parts.tsx'
import { sentenceOf } from '../ui/wording.ts'
import { offerUndo } from './last-save.ts'
import { leaveTo } from './use-leave-guard.ts'

interface Change {
  sensor: string
  name: string
  outcome: 'kept' | 'carried' | 'new' | 'changed' | 'removed' | 'reread'
  summary: string
  reasons: string[]
}

type Effects = { findings: Finding[]; changes: Change[]; overwrites: string[] }

const LOSSES: Partial<Record<Change['outcome'], string>> = {
  changed: 'It starts again, and what it remembers is dropped.',
  removed: 'What it remembers is dropped.',
  reread: 'The input is read again, so events may repeat, and every step starts again.',
}

export const effectsOf = (file: string, text: string, signal?: AbortSignal) =>
  post<Effects>(`check-state?file=${encodeURIComponent(file)}`, text, signal)

const describe = ({ name, summary, reasons, outcome }: Change) =>
  sentenceOf(
    `${name} ${summary}${reasons.length > 0 ? ` (${reasons.join('; ')})` : ''}. ${LOSSES[outcome] ?? ''}`,
  )

export const lossesOf = ({ changes, overwrites }: Effects) => [
  ...overwrites,
  ...changes.filter(({ outcome }) => LOSSES[outcome]).map(describe),
]

export function SaveEffects({ file, text, isNew }: { file: string; text: string; isNew?: boolean }) {
  const { value } = useLoaded((signal) => effectsOf(file, text, signal), [file, text], { delay: 500 })
  if (!value) return null
  const losses = lossesOf(value)
  const rest = isNew ? [] : value.changes.filter(({ outcome }) => !LOSSES[outcome]).map(describe)
  if (losses.length + rest.length === 0) return null
  return (
    <Notice tone={losses.length > 0 ? 'warning' : 'info'}>
      <section aria-label="On saving">
        <strong>On saving: </strong>
        {[...losses, rest.join('')].join('\n').trim()}
      </section>
    </Notice>
  )
}

/** Lets the streams drop what the user has agreed to. One that is stopped stays so. */
async function acceptLosses(changes: Change[]): Promise<void> {
  const losses = changes.filter(({ outcome }) => LOSSES[outcome])
  for (const name of new Set(losses.map(({ sensor }) => sensor))) {
    if ((await get<Sensor>(sensorPath(name))).status === 'stopped') continue
    const isReread = losses.some(({ sensor, outcome }) => sensor === name && outcome === 'reread')
    await send(`${sensorPath(name)}/start?${isReread ? 'resetState' : 'acceptChanges'}=true`)
  }
}

interface Saving {
  file: string
  text: string
  /** The condition that it is saved under. */
  headers: Record<string, string>
  /** The text that an undo brings back. */
  previous?: string
  /** The sensor to show afterwards. */
  sensor?: string
}

/** Asks first if anything would be lost, and shows the result. */
export async function save({ file, text, headers, previous, sensor }: Saving): Promise<void> {
  const effects = await effectsOf(file, text)
  if (effects.findings.length > 0) throw new ApiError(422, 'The model has problems.', effects.findings)
  if ((await parse(file, text)).nodes.length === 0)
    throw new Error('The model is empty, so nothing is saved. To remove an adapter, use “Delete file”.')
  const losses = lossesOf(effects)
  if (losses.length > 0 && !confirm(`${losses.join('\n\n')}\n\nSave all the same?`)) return

  const response = await send(modelPath(file), text, { method: 'PUT', headers })
  const { sensors } = (await response.json()) as { sensors: string[] }
  const etag = response.headers.get('etag') ?? ''
  offerUndo(previous === undefined ? undefined : { file, text: previous, etag, sensor })
  await acceptLosses(effects.changes)
  const shown = sensors.find((name) => name === sensor) ?? sensors.at(-1)
  leaveTo(shown ? linkTo('sensors', shown) : linkTo())
}
