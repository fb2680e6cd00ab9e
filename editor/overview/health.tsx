import type { SensorSummary } from '../api.ts'

/** The lower, the sooner someone should look. */
export function urgencyOf({ problems, status }: SensorSummary): number {
  if (problems.length > 0) return problems[0].level === 'error' ? 0 : 1
  return status === 'stopped' ? 2 : 3
}

/** Green only for a sensor that is known to run with nothing wrong. */
export function StatusBadge({ sensor, isStale }: { sensor: SensorSummary; isStale: boolean }) {
  const { status, problems } = sensor
  if (isStale) return <span class="badge">unknown</span>
  if (problems.length === 0 || status === 'failed') return <span class={`badge ${status}`}>{status}</span>
  const { level } = problems[0]
  return (
    <span class={`badge ${level}`}>
      {status}, {level === 'error' ? 'but failing' : 'with warnings'}
    </span>
  )
}
