import type { Summary } from './aggregates/summary.ts'

/** A window's summary. Overlapping windows that have the same events share one, from `id` to `lastId`. */
export interface Pane {
  id: number
  lastId?: number
  /** How often the window has gone out. */
  published: number
  summary: Summary
}

export const lastIdOf = ({ id, lastId = id }: Pane) => lastId

const paneOf = (id: number, lastId: number, summary: Summary): Pane =>
  lastId > id ? { id, lastId, published: 0, summary } : { id, published: 0, summary }

/** Gives the windows from `id` on a summary of their own. */
function split(panes: Pane[], at: number, id: number): void {
  const pane = panes[at]
  panes.splice(at + 1, 0, paneOf(id, lastIdOf(pane), structuredClone(pane.summary)))
  pane.lastId = id - 1
}

/**
 * Splits and adds panes until some cover exactly the windows from `first` to `last`, and gives the place of the first
 * of those. A new pane stands for at most `longest` windows.
 */
export function cover(
  panes: Pane[],
  first: number,
  last: number,
  longest: number,
  start: () => Summary,
): number {
  let from = panes.length
  while (from > 0 && lastIdOf(panes[from - 1]) >= first) from--
  if (from < panes.length && panes[from].id < first) split(panes, from++, first)
  for (let at = from, id = first; id <= last; id = lastIdOf(panes[at++]) + 1) {
    const following = at < panes.length ? panes[at].id : Infinity
    if (following > id)
      panes.splice(at, 0, paneOf(id, Math.min(last, following - 1, id + longest - 1), start()))
    else if (lastIdOf(panes[at]) > last) split(panes, at, last + 1)
  }
  return from
}
