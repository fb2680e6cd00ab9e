import fs from 'node:fs'
import { type Command, Option } from 'commander'
import { type DescribeOptions, describe } from '../../api/describe.ts'
import { load } from '../../api/load.ts'
import { UsageError } from '../../core/errors.ts'
import { DESCRIBERS } from '../../export/index.ts'
import type { StreamQuality } from '../../plan/step.ts'
import { type PluginFlags, pluginOption, pluginsIn } from '../plugins.ts'

const EXAMPLES = `
Examples:
  streamconnect describe rig.ttl --as json-schema
  streamconnect run rig.ttl --limit 100 --report report.json && streamconnect describe rig.ttl --report report.json`

function readReport(file: string): DescribeOptions['report'] {
  try {
    const { sensors } = JSON.parse(fs.readFileSync(file, 'utf8'))
    return { sensors: Object.fromEntries(Object.entries<StreamQuality>(sensors)) }
  } catch {
    throw new UsageError(`${file} is not a report. Write one with "streamconnect run --report"`)
  }
}

export function addDescribe(program: Command): void {
  program
    .command('describe')
    .description("print what a sensor's consumers are promised")
    .argument('<model...>', 'model files, or folders of them')
    .addOption(
      new Option('--as <notation>', 'how to write it').choices(Object.keys(DESCRIBERS)).default('turtle'),
    )
    .option('--sensor <name>', 'which sensor, if several publish')
    .option('--report <file>', "add the frequency and latency that this run's report measured", readReport)
    .addOption(pluginOption())
    .addHelpText('after', EXAMPLES)
    .action(async (models: string[], options: DescribeOptions & PluginFlags) => {
      process.stdout.write(describe(await load(models, await pluginsIn(options)), options))
    })
}
