import { useState } from 'preact/hooks'
import { get, sensorPath } from '../api.ts'
import { useLoaded } from '../ui/hooks.ts'
import { Failure, Notice } from '../ui/parts.tsx'
import { durationOf, figure } from '../ui/words.ts'

const MOST_SHOWN = 50

interface Device {
  key: string | null
  lastSeen: number | null
  lastEvent: unknown
  lastDrop: { time: number; reason: string } | null
  expected?: boolean
  counters: Record<string, number>
  missingShare: number | null
}

const ago = (time: number) =>
  Date.now() - time < 2000 ? 'just now' : `${durationOf(Date.now() - time).replace(/\.\d+/, '')} ago`

function Row({
  device: { key, lastSeen, lastEvent, lastDrop, expected, counters, missingShare },
}: {
  device: Device
}) {
  const { read, published, ...others } = counters
  const dropped = Object.entries(others).flatMap(([name, count]) =>
    count > 0 ? `${figure(count)} ${name}` : [],
  )
  return (
    <tr>
      <th scope="row">
        {key ?? 'Without a key'}{' '}
        {expected === false && key !== null && <span class="quiet">not expected</span>}
      </th>
      <td class={lastSeen === null ? 'trouble' : ''}>{lastSeen === null ? 'never' : ago(lastSeen)}</td>
      <td>{figure(read)}</td>
      <td>{figure(published)}</td>
      <td>{missingShare === null ? '' : `${figure(100 * missingShare)}%`}</td>
      <td>
        {dropped.join(', ')}
        {lastDrop && (
          <p class="quiet">
            {ago(lastDrop.time)}: {lastDrop.reason}
          </p>
        )}
      </td>
      <td>{lastEvent !== null && <code>{JSON.stringify(lastEvent)}</code>}</td>
    </tr>
  )
}

/** Those that have been silent longest come first. */
export function Devices({ name }: { name: string }) {
  const [sought, setSought] = useState('')
  const { value, error } = useLoaded(
    (signal) => get<{ keys: Device[]; expectError?: string }>(`${sensorPath(name)}/keys`, signal),
    [name],
    { every: 3000 },
  )
  const all = value?.keys ?? []
  const found = all.filter(({ key }) => (key ?? '').toLowerCase().includes(sought.toLowerCase()))
  return (
    <section class="panel" aria-label="Devices">
      <div class="page-head">
        <h2>
          Devices <span class="quiet">{figure(all.length)}, over the last two days</span>
        </h2>
        <input
          type="search"
          class="finder"
          aria-label="Find a device"
          placeholder="Find a device"
          value={sought}
          onInput={(event) => setSought(event.currentTarget.value)}
        />
      </div>
      <Failure error={error?.status ? error : undefined} />
      {value?.expectError && (
        <Notice tone="warning">The expected devices are left out: {value.expectError}</Notice>
      )}
      {value && found.length === 0 && <p class="quiet">No {sought && 'such '}device has been seen.</p>}
      {found.length > 0 && (
        <div class="devices">
          <table>
            <thead>
              <tr>
                {[
                  'Key',
                  'Last seen',
                  'Read',
                  'Published',
                  'Missing values',
                  'Not published',
                  'Last event',
                ].map((label) => (
                  <th key={label} scope="col">
                    {label}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {found.slice(0, MOST_SHOWN).map((device) => (
                <Row key={device.key} device={device} />
              ))}
            </tbody>
          </table>
        </div>
      )}
      {found.length > MOST_SHOWN && (
        <p class="quiet">
          These are the {MOST_SHOWN} that have been silent longest. Find any other by its key.
        </p>
      )}
    </section>
  )
}
