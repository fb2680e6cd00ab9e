import { END } from '../core/batch.ts'
import type { Watermark } from '../core/keyed-agent.ts'
import { show } from '../core/text.ts'
import { formatIso } from '../time/iso.ts'

/** The reason of a late event's dead letter. `leader` is the event of another device that moved the watermark. */
export function whyLate(why: string, time: number, watermark: number, leader: Watermark['leader']): string {
  const now = watermark === END ? 'the input had ended' : `the watermark was at ${formatIso(watermark)}`
  const advice = leader
    ? `The key ${show(leader.key)} put it there, with an event stamped ${formatIso(leader.time)}. If that device's clock is fast, or this is a backlog, sc:watermark sc:PerKey gives each key its own time. Otherwise a`
    : 'A'
  return `${why}: it is stamped ${formatIso(time)}, and ${now}. ${advice} larger sc:tolerance would wait for it`
}
