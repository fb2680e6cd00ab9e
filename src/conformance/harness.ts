// What the suites share: a model from text, a source that is fed from a list, and a run whose events are gathered.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { type LoadedModel, load } from '../api/load.ts'
import type { RunOptions } from '../api/options.ts'
import { run } from '../api/run.ts'
import { OUTCOMES } from '../core/agent.ts'
import type { Plugin } from '../core/catalogue.ts'
import type { Chunk, SourceDefinition } from '../core/source.ts'
import { PREFIXES } from '../model/rdf/namespaces.ts'

/** Give it to any test runner. `run` rejects if the case does not hold. */
export interface Case {
  readonly name: string
  run(): Promise<void>
}

/** What every suite needs to load a model that uses the part under test. */
export interface Subject {
  readonly plugins?: readonly Plugin[]
  /** Further `@prefix` lines. sc:, unit: and xsd: are declared. */
  readonly prefixes?: string
}

const PATIENCE = 60_000

/** A raw data model whose protocol `feeding` replaces. */
export const fedStream = (format: string, schema: string) =>
  `<urn:case:raw> a sc:DataStream ; sc:protocol [ a sc:File ; sc:path "unread" ] ; sc:format [ ${format} ] ; sc:schema ( ${schema} ) .`

export function loadText({ plugins, prefixes = '' }: Subject, turtle: string): Promise<LoadedModel> {
  const usual = Object.entries(PREFIXES).map(([name, iri]) => `@prefix ${name}: <${iri}> .`)
  return load({ file: 'case.ttl', text: [...usual, prefixes, turtle].join('\n') }, { plugins })
}

export function withEach<Part extends 'sources' | 'sinks'>(
  loaded: LoadedModel,
  part: Part,
  change: (definition: LoadedModel['catalogue'][Part][string]) => LoadedModel['catalogue'][Part][string],
): LoadedModel {
  const changed = Object.entries(loaded.catalogue[part]).map(([type, definition]) => [
    type,
    change(definition),
  ])
  return { ...loaded, catalogue: { ...loaded.catalogue, [part]: Object.fromEntries(changed) } }
}

export const wholeMessage = (bytes: Uint8Array | string): Chunk => ({
  document: { position: { source: 'the case' } },
  bytes: Buffer.from(bytes),
  last: true,
})

/** The model with these deliveries as its stream. After them the input ends, unless `stop` is given. */
export function feeding(loaded: LoadedModel, deliveries: readonly Chunk[][], stop?: () => void): LoadedModel {
  const create: SourceDefinition['create'] = async () => ({
    async *read({ checkpoint = 0, signal }) {
      for (let next = checkpoint as number; next < deliveries.length; next++)
        yield { chunks: deliveries[next], checkpoint: next + 1 }
      stop?.()
      signal.throwIfAborted()
    },
  })
  const { model, catalogue } = loaded
  const sources = { ...catalogue.sources }
  // A lookup's table is still read. A protocol whose variables are not set has no type that the catalogue knows.
  for (const { protocol } of model.rawModels.filter(({ type }) => type === 'DataStream')) {
    const real = sources[protocol.type]
    sources[protocol.type] = {
      ...real,
      endpoints: undefined,
      create: (settings, context) => (settings === protocol ? create : real.create)(settings, context),
    }
  }
  return { ...loaded, model: { ...model, unsetVariables: new Map() }, catalogue: { ...catalogue, sources } }
}

/** `events` grows as they come. `ended` also holds every sensor to its account. */
export function start(loaded: LoadedModel, options: RunOptions = {}) {
  const events: Record<string, unknown>[] = []
  const running = run(loaded, { onEvent: ({ json }) => void events.push(JSON.parse(json)), ...options })
  const ended = running.finished.then(({ sensors }) => {
    for (const counters of Object.values(sensors)) {
      const accounted = OUTCOMES.reduce((sum, outcome) => sum + counters[outcome], 0)
      assert.equal(accounted, counters.read, 'the counters do not add up')
    }
    return events
  })
  // Whoever waits for something else first gets the failure later.
  ended.catch(() => {})
  return { events, ended, stop: running.stop }
}

export async function until(holds: () => boolean | Promise<boolean>, what: string): Promise<void> {
  const deadline = Date.now() + PATIENCE
  while (!(await holds())) {
    assert.ok(Date.now() < deadline, `waited in vain for ${what}`)
    await setTimeout(10)
  }
}

export async function withStateFolder(work: (state: string) => Promise<void>): Promise<void> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-case-'))
  try {
    await work(path.join(folder, 'state'))
  } finally {
    fs.rmSync(folder, { recursive: true, force: true })
  }
}

export const numbersFrom = (first: number, count: number) =>
  Array.from({ length: count }, (_, i) => first + i)

/** Repeats are allowed unless `isExact`. */
export function assertArrived(
  actual: readonly unknown[],
  expected: readonly unknown[],
  isExact = false,
): void {
  assert.deepEqual(isExact ? actual : [...new Set(actual)], expected)
}
