/**
 * Judges a run from outside. `sent` and `received` are lists of `[key, value]`, in which no pair is sent twice.
 * Gives the first few faults: an event lost, doubled or never sent, or out of order within its key.
 */
export function faultsBetween(sent, received) {
  const places = new Map(sent.map((event, place) => [JSON.stringify(event), place]))
  if (places.size !== sent.length || sent.length === 0) throw new Error('what was sent cannot be told apart')
  const [faults, seen, latest] = [[], new Set(), new Map()]
  for (const event of received) {
    const name = JSON.stringify(event)
    const place = places.get(name)
    if (place === undefined) faults.push(`never sent: ${name}`)
    else if (seen.has(name)) faults.push(`doubled: ${name}`)
    else if (place < latest.get(event[0])) faults.push(`reordered: ${name}`)
    else latest.set(event[0], place)
    seen.add(name)
  }
  for (const name of places.keys()) if (!seen.has(name)) faults.push(`lost: ${name}`)
  return faults.slice(0, 10)
}
