import { get, type ModelFile, type Sensor } from '../api.ts'
import { linkTo, useLoaded } from '../ui/hooks.ts'
import { Badge, Failure, Findings, Loading } from '../ui/parts.tsx'
import { droppedOf, figure } from '../ui/words.ts'

function Sparkline({ rates }: { rates: number[] }) {
  const top = Math.max(...rates, 1) * 1.15
  const minute = [...new Array(Math.max(0, 60 - rates.length)).fill(0), ...rates]
  const points = minute.map((rate, i) => `${i + 1},${19 - (18 * rate) / top}`)
  return (
    <svg
      class="sparkline"
      viewBox="0 0 60 20"
      preserveAspectRatio="none"
      role="img"
      aria-label="Events a second, over the last minute"
    >
      <polyline points={points.join(' ')} />
    </svg>
  )
}

function Card({ sensor }: { sensor: Sensor }) {
  const { name, kind, status, rates, counters, history, sinks, troubles, drift } = sensor
  return (
    <li class="card">
      <div class="card-head">
        <h2>
          <a href={linkTo('sensors', name)}>{name}</a>
        </h2>
        <Badge>{status}</Badge>
      </div>
      <p class="quiet clipped">
        {kind} → {sinks.join(', ') || 'another sensor'}
      </p>
      <Sparkline rates={history} />
      <dl class="figures">
        {Object.entries({
          'events/s': rates.published,
          published: counters.published,
          dropped: droppedOf(counters),
        }).map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{figure(value)}</dd>
          </div>
        ))}
      </dl>
      {troubles.length > 0 && <p class="trouble">{troubles[0]}</p>}
      {drift.length > 0 && <p class="trouble">The raw data has drifted.</p>}
    </li>
  )
}

export function Overview() {
  const load = (signal: AbortSignal) =>
    Promise.all([get<Sensor[]>('sensors', signal), get<ModelFile[]>('models', signal)])
  const { value, error } = useLoaded(load, [], { every: 1000 })
  const [sensors = [], files = []] = value ?? []
  const create = (
    <a class="button primary" href={linkTo('new')}>
      New adapter
    </a>
  )
  return (
    <>
      <div class="page-head">
        <h1>Adapters</h1>
        {sensors.length > 0 && create}
      </div>
      <Failure error={error} />
      {!value && !error && <Loading />}
      {files
        .filter(({ findings }) => findings.length > 0)
        .map(({ file, findings, sensors: running }) => (
          <section key={file} class="panel">
            <h2>
              <a href={linkTo('edit', file)}>{file}</a> has problems
              {running.length > 0 && ', so its last sound version stays in use'}
            </h2>
            <Findings findings={findings} file={file} />
          </section>
        ))}
      {value && sensors.length === 0 && (
        <section class="panel empty">
          <h2>No adapters yet</h2>
          <p class="quiet">
            Point at a URL, a topic or a file. You get a guessed model to correct, with its result beside it.
          </p>
          {create}
        </section>
      )}
      <ul class="cards">
        {sensors.map((sensor) => (
          <Card key={sensor.name} sensor={sensor} />
        ))}
      </ul>
    </>
  )
}
