import { isatty } from 'node:tty'
import type { Command } from 'commander'
import { sinkUsage } from '../../api/ends.ts'
import { catalogueWith, load } from '../../api/load.ts'
import type { RunOptions } from '../../api/options.ts'
import { type RunHandle, run } from '../../api/run.ts'
import { address, time } from '../arguments.ts'
import { type CommandLog, createLog } from '../log.ts'
import {
  acceptChangesOption,
  commitIntervalOption,
  deadLetterQuotaOption,
  diskFloorOption,
  logOption,
  quotaOption,
} from '../options.ts'
import { type PluginFlags, pluginOption, pluginsIn } from '../plugins.ts'
import { showProgress } from '../progress.ts'
import { Summary } from '../summary.ts'
import { terminal } from '../terminal.ts'

const EXAMPLES = `
Examples:
  streamconnect run rig.ttl
  streamconnect run rig.ttl --sink - --limit 5
  streamconnect run rig.ttl --input export.csv --sink kafka://127.0.0.1:9092/rig.history
  streamconnect run history.ttl --from 2026-03-01 --to 2026-03-02 --speed 60 --shift`

type Flags = RunOptions & PluginFlags & { readonly metrics?: ReturnType<typeof address> }

async function runModels(models: string[], options: Flags, log: CommandLog) {
  const loaded = await load(models, await pluginsIn(options))
  const summary = new Summary(log)
  let watched: RunHandle | undefined
  const monitor =
    options.metrics &&
    (await (await import('../../server/monitor.ts')).serveMetrics(options.metrics, () => watched))
  const running = run(loaded, { ...options, log, onDeadLetter: (letter) => summary.note(letter) })
  watched = running
  if (monitor) log.info(`metrics are at ${monitor.url}/metrics`)
  const { stateFolder, destinations } = running
  if (log.isJson) log.info('started', { sensors: loaded.sensors, destinations, stateFolder })
  else if (stateFolder && !options.state) log.info(`state is kept in ${stateFolder}`)

  // A second signal finds no handler, and ends the process at once.
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => {
      if (log.isJson) log.info('stopping', { signal })
      running.stop()
    })
  }
  // Log rotation sends this, and a file sink follows its path by itself. From a terminal it means goodbye.
  if (![0, 1, 2].some(isatty)) process.on('SIGHUP', () => {})
  process.stdout.on('error', running.stop)
  // Events that scroll past are progress enough, and a status line would be drawn into them.
  const printsToTerminal = process.stdout.isTTY && destinations.includes('standard output')
  const hideProgress =
    terminal.isInteractive && !log.isJson && !printsToTerminal ? showProgress(running) : undefined
  try {
    await running.finished
  } finally {
    hideProgress?.()
    monitor?.close()
    summary.print(running, options.deadLetters)
  }
}

export function addRun(program: Command, onLog: (log: CommandLog) => void): void {
  program
    .command('run')
    .description('run every sensor of a model')
    .argument('<model...>', 'model files, or folders of them')
    .option('--sensor <name>', 'print or publish only this sensor')
    .option('--input <file>', 'read this file, or - for standard input, in place of the protocol')
    .option('--sink <url>', `replace the sinks: ${sinkUsage(catalogueWith())}`)
    .option('--limit <n>', 'stop after this many events', Number)
    .option('--dead-letters <file>', 'write each dropped record, with its place and reason, as JSON Lines')
    .option('--report <file>', "write each sensor's counters and measurements as JSON")
    .option('--shard <i/n>', 'be worker i of n, and read only the Kafka partitions that are its own')
    .option(
      '--metrics <port>',
      'serve /metrics and /healthz at this port of 127.0.0.1, or at address:port',
      address,
    )
    .addOption(logOption())
    .addOption(pluginOption())
    .optionsGroup('State:')
    .option('--state <folder>', 'keep positions, windows, queued events and dead letters here')
    .option('--no-state', 'keep nothing, even for a stream that publishes to a broker')
    .option('--reset-state', 'drop positions and windows; queued events and dead letters stay')
    .addOption(acceptChangesOption())
    .option('--drop-removed', 'drop the state of steps that the model no longer has, and keep the rest')
    .option(
      '--reroute',
      "move events queued for a destination that is no longer named to their sensor's new one",
    )
    .addOption(quotaOption())
    .addOption(deadLetterQuotaOption())
    .addOption(diskFloorOption())
    .addOption(commitIntervalOption())
    .optionsGroup('Replay of a data set:')
    .option('--speed <factor>', 'pace by event time, in time order: 60 plays a minute in a second', Number)
    .option('--from <time>', 'skip records before this time (ISO 8601; UTC unless it has an offset)', time)
    .option('--to <time>', 'skip records at or after this time', time)
    .option('--loop', 'start again at the end, with the times carried on')
    .option('--shift', 'move all times so that the first event is stamped now')
    .addHelpText('after', EXAMPLES)
    .action(async (models, { log: format, ...options }) => {
      const log = await createLog(format)
      onLog(log)
      await runModels(models, options, log)
    })
}
