import type { DeadLetter } from '../../core/agent.ts'
import type { RetryData } from '../../core/batch.ts'
import { eventBytes, eventId, type Parcel, type RefusedEvent } from '../../core/sink.ts'

/** An event that a sink refused, as it waited in its queue. */
export interface QueuedEvent {
  readonly queue: string
  readonly parcel: Parcel
}

/** A dead letter with what a retry needs. */
export interface RetryableDeadLetter extends DeadLetter {
  readonly again?: RetryData | QueuedEvent
}

export const publicDeadLetter = ({ sensor, kind, reason, position, raw }: DeadLetter): DeadLetter => ({
  sensor,
  kind,
  reason,
  position,
  raw,
})

/** The lines of a dead-letter file. */
export function deadLetterParcel(letters: readonly RetryableDeadLetter[]): Parcel {
  const lines = letters.map((letter) => Buffer.from(`${JSON.stringify(publicDeadLetter(letter))}\n`))
  let end = 0
  const ends = Uint32Array.from(lines, (line) => {
    end += line.length
    return end
  })
  const times = new Float64Array(lines.length)
  return { sensor: '', idPrefix: '', first: 0, bytes: Buffer.concat(lines), ends, times }
}

export function undeliverable(
  { parcel, index, reason }: RefusedEvent,
  queue: string,
  sink: string,
): RetryableDeadLetter {
  const raw = eventBytes(parcel, index).toString()
  const bytes = Buffer.from(`${raw}\n`)
  const alone = {
    sensor: parcel.sensor,
    idPrefix: parcel.idPrefix,
    outline: parcel.outline,
    first: parcel.first + index,
    bytes,
    ends: Uint32Array.of(bytes.length),
    times: parcel.times.slice(index, index + 1),
    keys: parcel.keys?.slice(index, index + 1),
    values: parcel.values?.map((texts) => [texts[index]]),
  }
  const position = { sink, event: eventId(parcel, index) }
  return {
    sensor: parcel.sensor,
    kind: 'undeliverable',
    reason,
    position,
    raw,
    again: { queue, parcel: alone },
  }
}
