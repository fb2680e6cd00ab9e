import type { Command } from 'commander'
import { explain, load } from '../../api/load.ts'
import { printable } from '../../core/text.ts'
import { type PluginFlags, pluginOption, pluginsIn } from '../plugins.ts'

export function addExplain(program: Command): void {
  program
    .command('explain')
    .description('show the inferred pipeline, and the statement that caused each step')
    .argument('<model...>', 'model files, or folders of them')
    .option('--sensor <name>', 'only this sensor and those that it reads')
    .addOption(pluginOption())
    .addHelpText('after', '\nExample:\n  streamconnect explain rig.ttl --sensor wellhead')
    .action(async (models: string[], options: PluginFlags & { sensor?: string }) => {
      console.log(printable(explain(await load(models, await pluginsIn(options)), options.sensor)))
    })
}
