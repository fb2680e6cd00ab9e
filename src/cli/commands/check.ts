import type { Command } from 'commander'
import { check } from '../../api/load.ts'
import { ModelError } from '../../core/errors.ts'
import { type PluginFlags, pluginOption, pluginsIn } from '../plugins.ts'
import { terminal } from '../terminal.ts'

export function addCheck(program: Command): void {
  program
    .command('check')
    .description('report every problem in a model, and connect to nothing')
    .argument('<model...>', 'model files, or folders of them')
    .addOption(pluginOption())
    .addHelpText('after', '\nExample:\n  streamconnect check rig.ttl shared-properties.ttl')
    .action(async (models: string[], flags: PluginFlags) => {
      const findings = await check(models, await pluginsIn(flags))
      if (findings.length > 0) throw new ModelError(findings)
      terminal.line(`no problems in ${models.join(', ')}`, terminal.paint('green', 'ok: '))
    })
}
