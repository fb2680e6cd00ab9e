// What the parts share: whole processes, measured in turns.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { text } from 'node:stream/consumers'

export const CLI = path.join(import.meta.dirname, '../dist/src/cli/main.js')
export const ROUNDS = Number(process.env.ROUNDS ?? 3)

/** Runs Node with these arguments. `wall` and `cpu` are in seconds, and `memory` is the peak in MiB. */
export async function measure(args, options = {}) {
  const started = performance.now()
  const child = spawn(process.execPath, ['--require', path.join(import.meta.dirname, 'usage.cjs'), ...args], {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    ...options,
  })
  const [errors, usage, [status]] = await Promise.all([
    text(child.stderr),
    text(child.stdio[3]),
    once(child, 'close'),
  ])
  const wall = (performance.now() - started) / 1000
  if (status !== 0) throw new Error(`${args.join(' ')} ended with status ${status}\n${errors}`)
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage)
  return { wall, cpu: (userCPUTime + systemCPUTime) / 1e6, memory: maxRSS / 1024 }
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/**
 * Runs the two in turns, so that a busy machine slows both. Prints their medians, and returns ours with
 * `speedUp` and `cpuSpeedUp`, the medians of each round's ratio. A side is its arguments, or a function of
 * the round that gives them.
 */
export async function race(baseline, ours, options) {
  const rounds = []
  for (let round = 0; round < ROUNDS; round++) {
    const run = (side) => measure(Array.isArray(side) ? side : side(round), options)
    rounds.push([await run(baseline), await run(ours)])
  }
  const [, own] = ['plain script', 'streamconnect'].map((name, side) => {
    const [wall, cpu, memory] = ['wall', 'cpu', 'memory'].map((key) =>
      median(rounds.map((pair) => pair[side][key])),
    )
    console.log(
      `  ${name.padEnd(14)} ${wall.toFixed(2)} s, ${cpu.toFixed(2)} s of CPU, ${memory.toFixed(0)} MiB`,
    )
    return { wall, cpu, memory }
  })
  const [speedUp, cpuSpeedUp] = ['wall', 'cpu'].map((key) => median(rounds.map(([a, b]) => a[key] / b[key])))
  console.log(`  ${speedUp.toFixed(2)} times as fast, ${cpuSpeedUp.toFixed(2)} times by CPU time`)
  return { ...own, speedUp, cpuSpeedUp }
}

/** The same numbers in [0, 1) each time. */
export function seededRandom(seed = 1) {
  return () => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0
    return seed / 2 ** 32
  }
}

/** Writes a header and `count` lines, each from `lineAt(index)`. */
export function writeLines(file, header, count, lineAt) {
  fs.writeFileSync(file, header && `${header}\n`)
  for (let first = 0; first < count; first += 50_000) {
    const lines = Array.from({ length: Math.min(50_000, count - first) }, (_, i) => lineAt(first + i))
    fs.appendFileSync(file, `${lines.join('\n')}\n`)
  }
}

/** Throws unless the files agree line by line, as text or else by `areAlike`. Returns the counts. */
export async function compareLines(file, other, areAlike = () => false) {
  const theirs = (await fs.promises.open(other)).readLines()[Symbol.asyncIterator]()
  const counts = { lines: 0, identical: 0 }
  for await (const line of (await fs.promises.open(file)).readLines()) {
    const { value } = await theirs.next()
    counts.lines++
    if (line === value) counts.identical++
    else if (value === undefined || !areAlike(line, value)) {
      throw new Error(`the outputs differ at line ${counts.lines}:\n${line}\n${value}`)
    }
  }
  if (!(await theirs.next()).done) throw new Error(`${other} has more than ${counts.lines} lines`)
  return counts
}

/** Two lines of JSON with the same keys and texts, whose numbers differ at most by binary noise. */
export function areClose(line, other) {
  const same = (a, b) => {
    if (typeof a === 'number') return Math.abs(a - b) <= Math.min(1e-6, 1e-11 * Math.max(1, Math.abs(a)))
    if (typeof a !== 'object' || a === null) return a === b
    return `${Object.keys(a)}` === `${Object.keys(b)}` && Object.keys(a).every((key) => same(a[key], b[key]))
  }
  return same(JSON.parse(line), JSON.parse(other))
}
