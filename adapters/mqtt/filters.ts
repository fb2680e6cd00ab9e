import { filterOf, SHARE } from './topics.ts'

const isWild = (level?: string) => level === '+' || level === '#'

function overlap(a: readonly string[], b: readonly string[]): boolean {
  if (a[0] === '#' || b[0] === '#') return true
  if (a.length === 0 || b.length === 0) return a.length === b.length
  return (a[0] === b[0] || a[0] === '+' || b[0] === '+') && overlap(a.slice(1), b.slice(1))
}

function cover(a: readonly string[], b: readonly string[]): string[] {
  if (a[0] === '#' || b[0] === '#') return ['#']
  return a.length === 0 ? [] : [a[0] === b[0] ? a[0] : '+', ...cover(a.slice(1), b.slice(1))]
}

/** One filter for both, if some topic matches both. */
function merged(a: string, b: string): string | undefined {
  const [shareOfA, shareOfB] = [a, b].map((filter) => SHARE.exec(filter)?.[0] ?? '')
  const [x, y] = [a, b].map((filter) => filter.replace(SHARE, '').split('/'))
  // A leading wildcard does not match $SYS and its like.
  const areApart = (isWild(x[0]) && y[0][0] === '$') || (isWild(y[0]) && x[0][0] === '$')
  return shareOfA === shareOfB && !areApart && overlap(x, y) ? shareOfA + cover(x, y).join('/') : undefined
}

/** What to subscribe to. No two overlap, since a broker may send a message once for each filter that matches. */
export function filtersFor(templates: readonly string[]): string[] {
  const filters: string[] = []
  const add = (filter: string): void => {
    const index = filters.findIndex((other) => merged(other, filter) !== undefined)
    if (index < 0) filters.push(filter)
    else add(merged(filters.splice(index, 1)[0], filter) as string)
  }
  for (const template of templates) add(filterOf(template))
  return filters.sort()
}
