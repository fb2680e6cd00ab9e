// Runs a model on the samples that lie beside it, for comparison with the events that are expected.

import fs from 'node:fs'
import path from 'node:path'
import type { DeadLetter } from '../core/agent.ts'
import { UsageError } from '../core/errors.ts'
import { nameOf } from '../model/model.ts'
import { rawModelsOf, tablesReadBy } from '../planner/lineage.ts'
import { systemClock } from '../runtime/system-clock.ts'
import { publishingSensors } from './describe.ts'
import type { LoadedModel } from './load.ts'
import { run } from './run.ts'

/** What one sensor published for its sample, beside what it should have. */
export interface SampleResult {
  readonly sensor: string
  readonly expectedFile: string
  /** Lines of JSON. `expected` is absent if its file is. */
  readonly expected?: readonly string[]
  readonly actual: readonly string[]
  readonly deadLetters: readonly DeadLetter[]
  /** The index of the first event that differs, or -1. */
  readonly firstDifference: number
}

/** So that events stamped on arrival are the same each time. */
const FROZEN_CLOCK = { ...systemClock, now: () => 0 }

/** The same text for the same event, whatever its blanks and the spelling of its numbers. */
function canonical(line = ''): string {
  try {
    const exact = line.replace(/"(?:[^"\\]|\\.)*"|(?<![\d.])-?\d{16,}(?![\d.e])/g, (token) =>
      token[0] === '"' ? token : `["${token}"]`,
    )
    return JSON.stringify(JSON.parse(exact))
  } catch {
    return line
  }
}

function samplesFor({ model, catalogue }: LoadedModel, folder: string): Record<string, string> {
  const raws = rawModelsOf(model)
  const names = fs.readdirSync(folder).sort()
  const entries = [...raws, ...tablesReadBy(model)].flatMap((raw) => {
    const prefixes = [`${nameOf(raw)}.sample.`, ...(raws.length === 1 && raw === raws[0] ? ['sample.'] : [])]
    const sample = prefixes.flatMap((prefix) => names.filter((name) => name.startsWith(prefix)))[0]
    if (sample) return [[nameOf(raw), path.join(folder, sample)]]
    const { local, recording } = catalogue.sources[raw.protocol.type] ?? {}
    if (raw.type === 'DataSet' && local) return []
    throw new UsageError(
      `${nameOf(raw)} has no sample. Save some of its input as ${path.join(folder, prefixes.at(-1) ?? '')}json, or .csv, .txt${recording ? `, ${recording.extension}` : ''}`,
    )
  })
  return Object.fromEntries(entries)
}

/**
 * Runs the sample files beside a model, as `streamconnect test` does. It connects to nothing.
 *
 * @example
 * const failed = (await runSamples(model)).filter(({ firstDifference }) => firstDifference >= 0)
 */
export async function runSamples(loaded: LoadedModel): Promise<SampleResult[]> {
  const folder = path.dirname(loaded.model.files[0])
  const events = new Map(publishingSensors(loaded).map(({ name }) => [name, [] as string[]]))
  const letters: DeadLetter[] = []
  await run(loaded, {
    input: samplesFor(loaded, folder),
    clock: FROZEN_CLOCK,
    onEvent: ({ sensor, json }) => events.get(sensor)?.push(json),
    onDeadLetter: (letter) => letters.push(letter),
  }).finished

  return [...events].map(([sensor, actual]) => {
    const own = path.join(folder, `${sensor}.expected.jsonl`)
    const expectedFile = events.size > 1 || fs.existsSync(own) ? own : path.join(folder, 'expected.jsonl')
    const text = fs.existsSync(expectedFile) ? fs.readFileSync(expectedFile, 'utf8') : undefined
    const expected = text
      ?.split('\n')
      .map((line) => line.trim())
      .filter(Boolean)
    const longer = expected && expected.length > actual.length ? expected : actual
    const firstDifference = longer.findIndex((_, i) => canonical(actual[i]) !== canonical(expected?.[i]))
    const deadLetters = letters.filter((letter) => letter.sensor === sensor)
    return { sensor, expectedFile, expected, actual, deadLetters, firstDifference }
  })
}
