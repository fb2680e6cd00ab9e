// The input of bench/models/windows.ttl: one value, from any number of devices.
import path from 'node:path'
import { CLI } from './measure.mjs'

const MODEL = path.join(import.meta.dirname, 'models/windows.ttl')

export const HEADER = 'time,id,value'
export const START = Date.UTC(2020, 0, 1)

export const windowing = (input, sink) => [CLI, 'run', MODEL, '--input', input, '--sink', sink]

/** The keys take turns, and each minute has `perMinute` readings. */
export const reading = (row, keys, perMinute) =>
  `${START + Math.floor((row * 60_000) / perMinute)},device-${row % keys},${(((row * 7919) % 10_000) / 100).toFixed(2)}`
