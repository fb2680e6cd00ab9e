import { get, type Sensor, send, sensorPath } from '../api.ts'
import { useAction } from '../ui/hooks.ts'
import { Failure } from '../ui/parts.tsx'
import type { useEvents } from './use-events.ts'

const SPEEDS = [
  ['', 'As fast as possible'],
  ['1', 'Real time'],
  ['10', '10 times as fast'],
  ['60', 'A minute a second'],
  ['3600', 'An hour a second'],
]

export function ReplayForm({ sensor, events }: { sensor: Sensor; events: ReturnType<typeof useEvents> }) {
  const action = useAction()
  const isPublishing = sensor.status === 'replaying'

  function submit(event: SubmitEvent) {
    event.preventDefault()
    const query = new URLSearchParams([...new FormData(event.currentTarget as HTMLFormElement)] as string[][])
    if (event.submitter?.id !== 'publish') return action.run(() => events.replay(query))
    action.run(() => publish(query))
  }

  async function publish(query: URLSearchParams) {
    const { files } = await get<{ files: string[] }>(`${sensorPath(sensor.name)}/outputs`)
    const named = `${files.slice(0, 3).join(', ')}${files.length > 3 ? ` and ${files.length - 3} more` : ''}`
    const question = `A replay writes its files anew, so what is in ${named} can be lost, even if this time slot has no events. Go on?`
    if (files.length > 0 && !confirm(question)) return
    events.clear()
    await send(`${sensorPath(sensor.name)}/replay?${query}`)
  }

  return (
    <form class="panel" aria-label="Replay" onSubmit={submit}>
      <h2>Replay</h2>
      <div class="replay">
        <label class="field">
          From (UTC) <input type="datetime-local" name="from" step="1" />
        </label>
        <label class="field">
          Until (UTC) <input type="datetime-local" name="to" step="1" />
        </label>
        <label class="field">
          Speed
          <select name="speed">
            {SPEEDS.map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </label>
        <button type="submit" disabled={action.isBusy || isPublishing}>
          Show here
        </button>
        <button type="submit" id="publish" class="primary" disabled={action.isBusy || isPublishing}>
          Publish to the sinks
        </button>
        {(action.isBusy || isPublishing) && (
          <button
            type="button"
            onClick={() =>
              isPublishing ? action.run(() => send(`${sensorPath(sensor.name)}/stop`)) : events.stopReplay()
            }
          >
            Stop
          </button>
        )}
      </div>
      {isPublishing && <progress value={sensor.fraction} aria-label="How much has been replayed" />}
      <Failure error={action.error} />
    </form>
  )
}
