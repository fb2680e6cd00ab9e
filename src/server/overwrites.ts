// The files that saving a model would put at risk.
import fs from 'node:fs'
import path from 'node:path'
import { escapePath, globSync } from 'tinyglobby'
import { type FileSinkSettings, isParquet } from '../../adapters/file/index.ts'
import { canOverlap, patternOfGlob, patternsOfSink } from '../../adapters/file/overlap.ts'
import { piecesOf } from '../../adapters/file/path-template.ts'
import type { PipelinePlan, Plan } from '../plan/plan.ts'

export const inputFilesOf = ({ pipelines }: Plan) =>
  pipelines.flatMap(({ feeds, sensors }) =>
    [
      ...feeds,
      ...feeds.flatMap(({ fleet }) => fleet?.table.feed ?? []),
      ...sensors.flatMap(({ tables }) => tables.map(({ feed }) => feed)),
    ].flatMap(({ protocol }) =>
      'path' in protocol ? { sensor: sensors[0].name, pattern: patternOfGlob(String(protocol.path)) } : [],
    ),
  )

const outputFilesOf = ({ pipelines }: Pick<Plan, 'pipelines'>) =>
  pipelines
    .flatMap(({ sensors }) => sensors)
    .flatMap(({ name, sinks }) =>
      sinks.flatMap(({ settings }) => {
        if (settings.type !== 'FileSink') return []
        const sink = settings as FileSinkSettings
        return { sensor: name, sink, file: sink.path, patterns: patternsOfSink(sink, isParquet(sink)) }
      }),
    )

/** The files that hold something at a sink's path, which may stand for many. */
function filledFilesOf(sink: FileSinkSettings): string[] {
  const pieces = piecesOf(sink)
  const glob = pieces.map((piece, i) => (i % 2 === 0 ? escapePath(piece) : '*')).join('')
  const cwd = path.dirname(`${pieces[0]}x`)
  const files = pieces.length > 1 ? globSync(glob, { cwd, absolute: true }).sort() : pieces
  return files.filter((file) => {
    const stats = fs.statSync(file, { throwIfNoEntry: false })
    return stats?.isFile() && stats.size > 0
  })
}

/** What a replay into this sensor's sinks can write over. */
export const filledOutputsOf = (pipeline: PipelinePlan, name: string, root: string) =>
  outputFilesOf({ pipelines: [pipeline] })
    .flatMap(({ sensor, sink }) => (sensor === name ? filledFilesOf(sink) : []))
    .map((file) => path.relative(root, file))

/** A warning for each file that these sensors do not write to yet, and that is another's or holds something. */
export function overwritesOf(draft: Plan, served: Plan, sensors: readonly string[], root: string): string[] {
  const isOwn = ({ sensor }: { sensor: string }) => sensors.includes(sensor)
  const known = outputFilesOf(served).filter(isOwn)
  const outputs = outputFilesOf(draft)
  const added = outputs.filter((each) => isOwn(each) && !known.some(({ file }) => file === each.file))
  return added.flatMap(({ sensor, sink, file, patterns }) => {
    const overlaps = (other: (typeof patterns)[number]) => patterns.some((own) => canOverlap(own, other))
    const reader = inputFilesOf(draft).find(({ pattern }) => overlaps(pattern))
    const writer = outputs.find((other) => !isOwn(other) && other.patterns.some(overlaps))
    const fact =
      (reader && `is the input of ${reader.sensor}`) ||
      (writer && `is the output of ${writer.sensor}`) ||
      (filledFilesOf(sink).length > 0 && 'exists already')
    return fact ? `The file ${path.relative(root, file)} ${fact}, and ${sensor} would write over it.` : []
  })
}
