// Runs models in this process, through the library.
import { expect } from 'vitest'
import { OUTCOMES } from '../../src/core/agent.ts'
import { check, load, run } from '../../src/index.ts'
import { folderWith } from './folder.js'
import { PREFIXES } from './models.js'

/** Starts a loaded model, and gathers what it puts out in `events`, `lines`, `letters` and `messages`. */
export function start(loaded, options = {}) {
  const seen = { events: [], lines: [], letters: [], messages: [] }
  const say = (message) => seen.messages.push(message)
  const onEvent = ({ data, json }) => {
    seen.events.push(data)
    seen.lines.push(json)
  }
  const onDeadLetter = (letter) => seen.letters.push(letter)
  return {
    ...seen,
    ...run(loaded, { onEvent, onDeadLetter, log: { info: say, warn: say, error: say }, ...options }),
  }
}

/** Waits for the end, and holds every sensor to its account. `counters` are those of the sensor `s`. */
export async function finish(running) {
  const { sensors } = await running.finished
  for (const counters of Object.values(sensors)) {
    expect(OUTCOMES.reduce((sum, outcome) => sum + counters[outcome], 0)).toBe(counters.read)
  }
  return { ...running, sensors, counters: sensors.s }
}

export const loadModel = (turtle, files = {}, options = {}) =>
  load(folderWith({ 'model.ttl': PREFIXES + turtle, ...files }).at('model.ttl'), options)

/** Runs a model to its end. `input` is the content of the file `in`, or an object of files. */
export async function runModel(turtle, input, options) {
  const files = typeof input === 'string' || Buffer.isBuffer(input) ? { in: input } : input
  return finish(start(await loadModel(turtle, files), options))
}

/** The model's findings, each as `line: message`. The prefixes take line 1. */
export async function findingsOf(turtle, options) {
  const findings = await check({ file: 'model.ttl', text: PREFIXES + turtle }, options)
  return findings.map(({ line, message }) => `${line}: ${message}`)
}
