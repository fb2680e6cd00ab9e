import { useState } from 'preact/hooks'
import { get, type ModelFile, type SensorSummary } from '../api.ts'
import { linkTo, useLoaded } from '../ui/hooks.ts'
import { Failure, Loading } from '../ui/parts.tsx'
import { sentenceOf } from '../ui/wording.ts'
import { droppedOf, figure } from '../ui/words.ts'
import { FieldFindings } from '../wizard/problems.tsx'
import { StatusBadge, urgencyOf } from './health.tsx'

const PAGE_SIZE = 60
/** More would push the adapters off the screen. */
const FEW_FILES = 3

type Order = (a: SensorSummary, b: SensorSummary) => number

const byName: Order = (a, b) => a.name.localeCompare(b.name, 'en', { numeric: true })

const ORDERS: Record<string, Order> = {
  'Problems first': (a, b) => urgencyOf(a) - urgencyOf(b) || byName(a, b),
  'By name': byName,
  'Most dropped first': (a, b) => droppedOf(b.counters) - droppedOf(a.counters) || byName(a, b),
}

const GROUPS: Record<string, (sensor: SensorSummary) => boolean> = {
  'in all': () => true,
  failing: (sensor) => urgencyOf(sensor) === 0,
  'with warnings': (sensor) => urgencyOf(sensor) === 1,
  stopped: ({ status }) => status === 'stopped',
}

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

function Card({ sensor, isStale }: { sensor: SensorSummary; isStale: boolean }) {
  const { name, kind, rates, counters, history, sinks, problems } = sensor
  return (
    <li class="card">
      <div class="card-head">
        <h2>
          <a href={linkTo('sensors', name)}>{name}</a>
        </h2>
        <StatusBadge sensor={sensor} isStale={isStale} />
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
      {problems.length > 0 && (
        <p class={`trouble ${problems[0].level}`}>
          {sentenceOf(problems[0].cause)}{' '}
          {problems.length > 1 && <span class="quiet">and {problems.length - 1} more</span>}
        </p>
      )}
    </li>
  )
}

function Cards({ sensors, isStale }: { sensors: SensorSummary[]; isStale: boolean }) {
  const [group, setGroup] = useState('in all')
  const [order, setOrder] = useState('Problems first')
  const [sought, setSought] = useState('')
  const [most, setMost] = useState(PAGE_SIZE)
  const isSought = ({ name, sinks, problems }: SensorSummary) =>
    [name, ...sinks, ...problems.map(({ cause }) => sentenceOf(cause))]
      .join('\n')
      .toLowerCase()
      .includes(sought.toLowerCase())
  const found = sensors.filter(GROUPS[group]).filter(isSought).sort(ORDERS[order])
  return (
    <>
      <div class="page-head">
        <p class="buttons groups">
          {Object.entries(GROUPS).map(([label, isIn]) => (
            <button key={label} type="button" aria-pressed={label === group} onClick={() => setGroup(label)}>
              {figure(sensors.filter(isIn).length)} {label}
            </button>
          ))}
        </p>
        <p class="buttons">
          <input
            type="search"
            class="finder"
            aria-label="Find an adapter"
            placeholder="Find an adapter"
            value={sought}
            onInput={(event) => setSought(event.currentTarget.value)}
          />
          <select
            class="finder"
            aria-label="Order"
            value={order}
            onChange={(event) => setOrder(event.currentTarget.value)}
          >
            {Object.keys(ORDERS).map((label) => (
              <option key={label}>{label}</option>
            ))}
          </select>
        </p>
      </div>
      {found.length === 0 && <p class="loading">There is no such adapter.</p>}
      <ul class="cards">
        {found.slice(0, most).map((sensor) => (
          <Card key={sensor.name} sensor={sensor} isStale={isStale} />
        ))}
      </ul>
      {found.length > most && (
        <button type="button" onClick={() => setMost(most + PAGE_SIZE)}>
          Show more of the other {figure(found.length - most)}
        </button>
      )}
    </>
  )
}

function BrokenFiles({ files }: { files: ModelFile[] }) {
  const [most, setMost] = useState(FEW_FILES)
  return (
    <>
      {files.slice(0, most).map(({ file, findings, sensors }) => (
        <section key={file} class="panel">
          <h2>
            <a href={linkTo('edit', file)}>{file}</a> has problems, so{' '}
            {sensors.length > 0 ? 'its last sound version stays in use' : 'it is left out'}
          </h2>
          <FieldFindings findings={findings} file={file} />
        </section>
      ))}
      {files.length > most && (
        <p>
          <button type="button" onClick={() => setMost(Infinity)}>
            Show all {figure(files.length)} files with problems
          </button>
        </p>
      )}
    </>
  )
}

export function Overview() {
  const load = (signal: AbortSignal) =>
    Promise.all([get<SensorSummary[]>('sensors?brief=true', signal), get<ModelFile[]>('models', signal)])
  const { value, error } = useLoaded(load, [], { every: 1000 })
  const [sensors = [], files = []] = value ?? []
  const broken = files.filter(({ findings }) => findings.length > 0)
  const create = (
    <a class="button primary" href={linkTo('new')}>
      New adapter
    </a>
  )
  return (
    <>
      <div class="page-head">
        <h1>Adapters</h1>
        {sensors.length + broken.length > 0 && create}
      </div>
      <Failure error={error} />
      {!value && !error && <Loading />}
      <BrokenFiles files={broken} />
      {value && sensors.length + broken.length === 0 && (
        <section class="panel empty">
          <h2>No adapters yet</h2>
          <p class="quiet">
            Point at a URL, a topic or a file. You get a guessed model to correct, with its result beside it.
          </p>
          {create}
        </section>
      )}
      {sensors.length > 0 && <Cards sensors={sensors} isStale={error !== undefined} />}
    </>
  )
}
