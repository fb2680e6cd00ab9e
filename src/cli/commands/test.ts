import fs from 'node:fs'
import path from 'node:path'
import type { Command } from 'commander'
import { load } from '../../api/load.ts'
import type { SampleResult } from '../../api/samples.ts'
import { FatalError, UsageError } from '../../core/errors.ts'
import { plural } from '../../core/text.ts'
import { modelFilesIn } from '../../model/rdf/load.ts'
import { type PluginFlags, pluginOption, pluginsIn } from '../plugins.ts'
import { formatLetter } from '../summary.ts'
import { terminal } from '../terminal.ts'

const EXAMPLES = `
Beside the model lie sample.csv (or .json, .txt, .mqtt) and expected.jsonl. With several raw data models or
sensors they are RAW.sample.csv and SENSOR.expected.jsonl. A data set with no sample reads its own file.

Examples:
  streamconnect test rig/ --update     record today's events as the expected ones
  streamconnect test models/           test each model in a folder of models`

const LETTERS_SHOWN = 3

/** Files that share a folder form one model, and so does each folder that holds model files. */
function modelsIn(names: readonly string[]): string[][] {
  const filesIn = (name: string): string[] => {
    if (!fs.statSync(name, { throwIfNoEntry: false })?.isDirectory()) return [name]
    const own = modelFilesIn(name)
    const folders = fs.readdirSync(name, { withFileTypes: true }).filter((entry) => entry.isDirectory())
    const inner = folders
      .filter((entry) => !/^(\.|node_modules$)/.test(entry.name))
      .map((entry) => path.join(name, entry.name))
    return own.length > 0 ? own : inner.sort().flatMap(filesIn)
  }
  const files = names.flatMap(filesIn)
  if (files.length === 0) throw new UsageError(`there is no model file in ${names.join(', ')}`)
  const folders = [...new Set(files.map((file) => path.dirname(file)))]
  const isListOfFiles = names.every((name) => files.includes(name))
  return isListOfFiles
    ? [files]
    : folders.map((folder) => files.filter((file) => path.dirname(file) === folder))
}

function judge(result: SampleResult, update: boolean): boolean {
  const { sensor, expectedFile, expected, actual, deadLetters, firstDifference: at } = result
  const showLetters = () => {
    for (const letter of deadLetters.slice(0, LETTERS_SHOWN)) terminal.line(`      ${formatLetter(letter)}`)
    if (deadLetters.length > LETTERS_SHOWN)
      terminal.line(`      and ${deadLetters.length - LETTERS_SHOWN} more`)
  }
  if (update) fs.writeFileSync(expectedFile, actual.map((line) => `${line}\n`).join(''))
  if (update || (expected && at < 0)) {
    terminal.line(
      `${sensor}: ${plural(actual.length, 'event')} in ${expectedFile}`,
      terminal.paint('green', update ? 'wrote ' : 'ok    '),
    )
    if (update) showLetters()
    return true
  }
  const failed = terminal.paint('red', 'FAIL  ')
  if (!expected)
    terminal.line(`${sensor}: there is no ${expectedFile}. Write it, or record it with --update`, failed)
  else {
    terminal.line(`${sensor}: event ${at + 1} differs from ${expectedFile}`, failed)
    terminal.line(
      `      expected ${expected[at] ?? 'no more events'}\n      got      ${actual[at] ?? 'no more events'}`,
    )
    showLetters()
  }
  return false
}

export function addTest(program: Command): void {
  program
    .command('test')
    .description("run a model's sample input, and compare with its expected events")
    .argument('<model...>', 'model files, or folders of them')
    .option('--update', 'write the expected events instead of comparing')
    .addOption(pluginOption())
    .addHelpText('after', EXAMPLES)
    .action(async (names: string[], { update = false, ...flags }: PluginFlags & { update?: boolean }) => {
      const loading = await pluginsIn(flags)
      const { runSamples } = await import('../../api/samples.ts')
      const verdicts: boolean[] = []
      for (const files of modelsIn(names)) {
        for (const result of await runSamples(await load(files, loading)))
          verdicts.push(judge(result, update))
      }
      const failures = verdicts.filter((passed) => !passed).length
      if (failures > 0) throw new FatalError(`${failures} of ${plural(verdicts.length, 'sensor')} failed`)
    })
}
