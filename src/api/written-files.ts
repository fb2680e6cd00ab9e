// The files that a run writes.
import fs from 'node:fs'
import path from 'node:path'
import { compileGlob } from '../../adapters/file/glob.ts'
import { type FileSinkSettings, isParquet } from '../../adapters/file/index.ts'
import { canOverlap, patternOfFile, patternOfGlob, patternsOfSink } from '../../adapters/file/overlap.ts'
import { UsageError } from '../core/errors.ts'
import type { Settings } from '../core/settings.ts'
import { feedsOf, type Plan, sinksOf } from '../plan/plan.ts'
import type { Report } from '../runtime/run.ts'
import type { RunOptions } from './options.ts'

const pathsOf = (ends: Settings[]) => ends.flatMap((end) => ('path' in end ? String(end.path) : []))

/** The same for each name of one file. A device or a pipe has none, since writing to it destroys nothing. */
function identityOf(file: string): string | undefined {
  const stats = fs.statSync(file, { throwIfNoEntry: false, bigint: true })
  if (!stats) return path.resolve(file)
  return stats.isFile() ? `${stats.dev}:${stats.ino}` : undefined
}

/** Sensors may share a sink, so such a file is listed once. */
export const filesWritten = (plan: Plan, { deadLetters, report }: RunOptions): string[] => [
  ...new Set(pathsOf(sinksOf(plan).map(({ settings }) => settings))),
  ...[deadLetters, report].flatMap((file) => (file ? path.resolve(file) : [])),
]

/**
 * A glob leaves out the files that the run writes. But one that is there already may well be input, and
 * a data set that starts afresh would replace it.
 */
export function checkNothingIsOverwritten(
  plan: Plan,
  models: readonly string[],
  files: readonly string[],
  resumes: boolean,
): void {
  if (files.length === 0) return
  const tables = plan.pipelines.flatMap(({ sensors }) => sensors.flatMap(({ tables }) => tables))
  const feeds = [...feedsOf(plan), ...tables.map(({ feed }) => feed)]
  const read = [...models, ...pathsOf(feeds.map(({ protocol }) => protocol))].map(identityOf)
  const globs = pathsOf(feeds.flatMap(({ finite, protocol }) => (finite && !resumes ? protocol : [])))
  const written = new Set<string>()
  for (const file of files) {
    const refuse = (why: string) => new UsageError(`${file} is ${why}. Write to another file`)
    const stats = fs.statSync(file, { throwIfNoEntry: false })
    if (stats?.isDirectory()) throw refuse('a folder')
    const identity = identityOf(file)
    if (identity === undefined) continue
    if (read.includes(identity)) throw refuse('both read and written')
    const glob = stats?.size ? globs.find((each) => compileGlob(each).matches(file)) : undefined
    if (glob) throw refuse(`among the input files ${glob}`)
    if (written.has(identity)) throw refuse('written twice')
    written.add(identity)
  }
  checkFileSets(plan, models, pathsOf(feeds.map(({ protocol }) => protocol)), files)
}

/** The files of a sink that makes up their names are not known yet, so none of them may be able to clash. */
function checkFileSets(
  plan: Plan,
  models: readonly string[],
  inputs: readonly string[],
  files: readonly string[],
) {
  const sinks = sinksOf(plan).flatMap(({ settings }) =>
    settings.type === 'FileSink' ? (settings as FileSinkSettings) : [],
  )
  const patternsOf = (file: string) => {
    const sink = sinks.find(({ path }) => path === file)
    return sink ? patternsOfSink(sink, isParquet(sink)) : [patternOfFile(file)]
  }
  for (const { path: own } of sinks.filter((sink) => sink.placeholders || isParquet(sink))) {
    const others = [
      ...inputs.map((file) => ({ file, role: 'the input', patterns: [patternOfGlob(file)] })),
      ...models.map((file) => ({ file, role: 'the model', patterns: [patternOfFile(file)] })),
      ...files
        .filter((file) => file !== own)
        .map((file) => ({ file, role: 'the output', patterns: patternsOf(file) })),
    ]
    const patterns = patternsOf(own)
    const clash = others.find((other) => other.patterns.some((a) => patterns.some((b) => canOverlap(a, b))))
    if (clash)
      throw new UsageError(
        `${own} can name the same file as ${clash.role} ${clash.file}. Write to another folder`,
      )
  }
}

export function writeReport(file: string, report: Report): void {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, `${JSON.stringify(report, null, 2)}\n`)
}
