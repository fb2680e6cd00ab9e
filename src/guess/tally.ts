/** How often each value occurs. Missing ones are left out. */
export function tally<T>(values: Iterable<T | null | undefined>): Map<T, number> {
  const counts = new Map<T, number>()
  for (const value of values) {
    if (value !== null && value !== undefined) counts.set(value, (counts.get(value) ?? 0) + 1)
  }
  return counts
}

export const distinct = <T>(values: Iterable<T | null | undefined>) => [...tally(values).keys()]

/** The first of those with the highest score. */
export function best<T>(items: Iterable<T>, score: (item: T) => number): T | undefined {
  let found: T | undefined
  let highest = Number.NEGATIVE_INFINITY
  for (const item of items) {
    const points = score(item)
    if (points > highest) [found, highest] = [item, points]
  }
  return found
}

export const commonest = <T>(values: Iterable<T | null | undefined>) =>
  best(tally(values), ([, count]) => count)?.[0]

/** From 0 to 1, and 0 of nothing. */
export const shareOf = <T>(items: readonly T[], test: (item: T) => unknown) =>
  items.filter(test).length / Math.max(1, items.length)

/** At most so many, evenly spread and in their order. */
export function spread<T>(items: readonly T[], most: number): readonly T[] {
  if (items.length <= most) return items
  return Array.from({ length: most }, (_, i) => items[Math.round((i * (items.length - 1)) / (most - 1))])
}
