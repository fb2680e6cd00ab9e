import type { Command } from 'commander'
import { check } from '../../api/load.ts'
import { ModelError } from '../../core/errors.ts'
import { terminal } from '../terminal.ts'

export function addCheck(program: Command): void {
  program
    .command('check')
    .description('report every problem in a model, and connect to nothing')
    .argument('<model...>', 'model files, or folders of them')
    .addHelpText('after', '\nExample:\n  streamconnect check rig.ttl shared-properties.ttl')
    .action(async (models: string[]) => {
      const findings = await check(models)
      if (findings.length > 0) throw new ModelError(findings)
      terminal.line(`no problems in ${models.join(', ')}`, terminal.paint('green', 'ok: '))
    })
}
