import type { Command } from 'commander'
import type { LoadedModel } from '../../api/load.ts'
import { check, load } from '../../api/load.ts'
import type { RunOptions } from '../../api/options.ts'
import { redacting } from '../../core/credentials.ts'
import { formatFinding, ModelError } from '../../core/errors.ts'
import { isVoid } from '../../runtime/state/resume.ts'
import { readManifest } from '../../store/manifest.ts'
import { time } from '../arguments.ts'
import { acceptChangesOption } from '../options.ts'
import type { PluginFlags } from '../plugins.ts'
import { pluginOption, pluginsIn } from '../plugins.ts'
import { terminal } from '../terminal.ts'

type Flags = PluginFlags &
  Pick<RunOptions, 'acceptChanges' | 'sensor' | 'input' | 'shard' | 'from' | 'to'> & { state?: string }

async function reportState(loaded: LoadedModel, state: string, flags: Flags): Promise<void> {
  const { checkState } = await import('../../api/check-state.ts')
  const { changes, refusal } = checkState(loaded, { ...flags, state })
  const redact = redacting(loaded.model.secrets)
  if (!readManifest(state))
    terminal.line(
      `${state} holds no state. If this model has run before, check that path`,
      terminal.paint('yellow', 'warning: '),
    )
  for (const change of changes) {
    // The refusal names the others.
    if (refusal && isVoid(change)) continue
    const label = isVoid(change)
      ? terminal.paint('yellow', 'drop: ')
      : terminal.paint('green', change.outcome === 'new' ? 'new: ' : 'keep: ')
    terminal.line(`${change.name} ${change.summary}`, label)
    for (const reason of change.reasons) terminal.line(`  ${redact(reason)}`)
  }
  if (refusal) throw refusal
  const { filesThatDoNotFit } = await import('../../api/check-outputs.ts')
  for (const file of await filesThatDoNotFit(loaded, { ...flags, state }, changes))
    terminal.line(
      `${file} was begun with other columns, so a run will not append to it. Move it away, or name another sc:path`,
      terminal.paint('yellow', 'warning: '),
    )
}

export function addCheck(program: Command): void {
  program
    .command('check')
    .description('report every problem in a model, and connect to nothing')
    .argument('<model...>', 'model files, or folders of them')
    .addOption(pluginOption())
    .option('--state <folder>', 'also say what a run would keep and drop of this state, and alter nothing')
    .optionsGroup('With --state, as they would be given to run:')
    .addOption(acceptChangesOption())
    .option('--sensor <name>', 'only this sensor')
    .option('--input <file>', 'this file in place of the protocol')
    .option('--shard <i/n>', 'worker i of n')
    .option('--from <time>', 'records from this time', time)
    .option('--to <time>', 'records before this time', time)
    .addHelpText(
      'after',
      '\nExamples:\n  streamconnect check rig.ttl shared-properties.ttl\n  streamconnect check rig.ttl --state state',
    )
    .action(async (models: string[], flags: Flags) => {
      const options = await pluginsIn(flags)
      const findings = await check(models, options)
      if (findings.length > 0) throw new ModelError(findings)
      const loaded = await load(models, options)
      for (const warning of loaded.warnings ?? [])
        terminal.line(formatFinding(warning), terminal.paint('yellow', 'warning: '))
      if (flags.state !== undefined) await reportState(loaded, flags.state, flags)
      terminal.line(`no problems in ${models.join(', ')}`, terminal.paint('green', 'ok: '))
    })
}
