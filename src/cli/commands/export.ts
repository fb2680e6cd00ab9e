import type { Command } from 'commander'
import type { FlinkOptions } from '../../api/export.ts'
import { load } from '../../api/load.ts'
import { time } from '../arguments.ts'
import { type PluginFlags, pluginOption, pluginsIn } from '../plugins.ts'

const EXAMPLES = `
Examples:
  streamconnect export flink rig.ttl > rig.sql && sql-client.sh -f rig.sql

What Flink cannot do exactly is refused, with exit status 2 and the statement that asks for it.`

export function addExport(program: Command): void {
  program
    .command('export')
    .description('print a sensor as a job for another engine')
    .command('flink')
    .description('print Flink SQL that publishes the same events as "run"')
    .argument('<model...>', 'model files, or folders of them')
    .option('--sensor <name>', 'which sensor, if several publish')
    .option('--sink <url>', 'replace the sinks with -, a folder or a URL, as for run')
    .option('--since <time>', "when a stream's sensor counts as having first run (default: now)", time)
    .addOption(pluginOption())
    .addHelpText('after', EXAMPLES)
    .action(async (models: string[], options: FlinkOptions & PluginFlags) => {
      const { exportFlink } = await import('../../api/export.ts')
      process.stdout.write(exportFlink(await load(models, await pluginsIn(options)), options))
    })
}
