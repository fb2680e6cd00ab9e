import { get, type Sensor, send, sensorPath } from '../api.ts'
import { Charts } from '../ui/charts.tsx'
import { linkTo, useAction, useLoaded } from '../ui/hooks.ts'
import { Failure, Loading, Notice, Pipeline } from '../ui/parts.tsx'
import { REPAIRS, sentenceOf } from '../ui/wording.ts'
import { durationOf, figure } from '../ui/words.ts'
import { DeadLetters } from './dead-letters.tsx'
import { Devices } from './devices.tsx'
import { StatusBadge } from './health.tsx'
import { ReplayForm } from './replay-form.tsx'
import { useEvents } from './use-events.ts'

const LATEST_SHOWN = 5
const PROBLEMS_SHOWN = 8
const WAITING: Partial<Record<Sensor['status'], string>> = {
  running: 'Waiting for the next event…',
  replaying: 'Waiting for the first event…',
  ready: 'Replay it to see its events.',
}

function Figures({ sensor: { counters, rates, latency, kind, waiting } }: { sensor: Sensor }) {
  const shown = Object.entries(counters).filter(
    ([name, count]) => name === 'read' || name === 'published' || (count > 0 && name !== 'passed'),
  )
  const entries = [
    ['events/s', figure(rates.published)],
    ...shown.map(([name, count]) => [name, figure(count)]),
    ...(waiting > 0 ? [['waiting for a sink', figure(waiting)]] : []),
    ...(latency === null || kind !== 'stream' ? [] : [['latency', durationOf(latency)]]),
  ]
  return (
    <dl class="figures panel">
      {entries.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  )
}

export function SensorPage({ name }: { name: string }) {
  const action = useAction()
  const { value: sensor, error } = useLoaded(
    (signal) => get<Sensor>(sensorPath(name), signal),
    [name, action.isBusy],
    { every: 1000 },
  )
  const events = useEvents(name, sensor?.revision)
  if (error?.status === 404)
    return (
      <section class="panel empty">
        <h1>There is no adapter {name}</h1>
        <p class="quiet">It may have been deleted or renamed.</p>
        <a class="button" href={linkTo()}>
          All adapters
        </a>
      </section>
    )
  if (!sensor) return error ? <Failure error={error} /> : <Loading />
  const { status, kind, file, problems } = sensor
  const command = (path: string) => () => action.run(() => send(`${sensorPath(name)}/${path}`))

  return (
    <>
      <div class="page-head">
        <h1>
          {name} <StatusBadge sensor={sensor} isStale={error !== undefined} />
        </h1>
        <p class="buttons">
          {kind === 'stream' && (
            <button
              type="button"
              disabled={action.isBusy}
              onClick={command(status === 'running' ? 'stop' : 'start')}
            >
              {status === 'running' ? 'Stop' : 'Start'}
            </button>
          )}
          <a class="button" href={linkTo('edit', file, name)}>
            Edit
          </a>
        </p>
      </div>
      {sensor.runsWith.length > 0 && (
        <p class="quiet">
          It shares its input with {sensor.runsWith.join(', ')}, and they start and stop together.
        </p>
      )}
      <Failure error={error ?? action.error} />
      {problems.slice(0, PROBLEMS_SHOWN).map(({ level, cause, remedy }) => (
        <Notice key={cause} tone={level}>
          <p>{sentenceOf(cause)}</p>
          {remedy && <p class="quiet">{remedy}.</p>}
          {REPAIRS.filter(([flag]) => cause.includes(flag)).map(([flag, parameter, caption]) => (
            <button key={flag} type="button" onClick={command(`start?${parameter}=true`)}>
              {caption}
            </button>
          ))}
        </Notice>
      ))}
      {problems.length > PROBLEMS_SHOWN && (
        <p class="quiet">There are {problems.length - PROBLEMS_SHOWN} more problems.</p>
      )}
      {kind === 'data set' && <ReplayForm sensor={sensor} events={events} />}
      {events.shownHere === undefined ? (
        <Figures sensor={sensor} />
      ) : (
        <p class="panel">{figure(events.shownHere)} events were shown here, and none was published.</p>
      )}
      <section class="panel" aria-label="Events">
        <h2>Events</h2>
        {events.lines.length === 0 ? (
          <p class="quiet">{WAITING[status] ?? 'It is not running.'}</p>
        ) : (
          <Charts columns={sensor.columns} lines={events.lines} />
        )}
        {events.missed > 0 && (
          <p class="quiet">
            This page could not keep up, and missed {figure(events.missed)} events. The sinks missed none.
          </p>
        )}
        <ol class="lines">
          {events.lines.slice(-LATEST_SHOWN).map((line, i) => (
            <li key={i}>{line}</li>
          ))}
        </ol>
      </section>
      {kind === 'stream' && sensor.columns.some(({ role }) => role === 'key') && <Devices name={name} />}
      <div class="side-by-side">
        <DeadLetters name={name} canRetry={kind === 'stream'} />
        <section class="panel">
          <h2>Pipeline</h2>
          <Pipeline steps={sensor.steps} />
        </section>
      </div>
    </>
  )
}
