import path from 'node:path'
import { type Command, Option } from 'commander'
import { type LetterFilter, lettersIn, type StoredLetter, sortOf } from '../../api/dead-letters.ts'
import { runsOf } from '../../api/find-state.ts'
import { load } from '../../api/load.ts'
import { retryDeadLetters } from '../../api/retry.ts'
import { UsageError } from '../../core/errors.ts'
import { figure, plural, printable } from '../../core/text.ts'
import { openReader } from '../../store/folder.ts'
import { formatIso } from '../../time/iso.ts'
import { time } from '../arguments.ts'
import { textLog } from '../log.ts'
import { type PluginFlags, pluginOption, pluginsIn } from '../plugins.ts'
import { Summary } from '../summary.ts'
import { terminal } from '../terminal.ts'

interface Options extends Omit<LetterFilter, 'sensor'>, PluginFlags {
  readonly of?: string
  readonly state?: string
  readonly sensor?: string
  readonly input?: string
  readonly sink?: string
  readonly shard?: string
}

const EXAMPLES = `
Examples:
  streamconnect dead-letters summary rig.ttl
  streamconnect dead-letters list --state /var/lib/streamconnect --kind filtered
  streamconnect dead-letters retry rig.ttl --reason temperature`

const filterOf = ({ of, kind, reason, since }: Options): LetterFilter => ({ sensor: of, kind, reason, since })

const print = (line: string) => new Promise((done) => process.stdout.write(`${line}\n`, done))

async function* chosenLetters(models: string[], options: Options): AsyncGenerator<StoredLetter> {
  const { state, sensor, of } = options
  if (!state && models.length === 0) throw new UsageError('name the model, or its folder with --state')
  const runs = state
    ? [{ state: path.resolve(state) }]
    : runsOf(await load(models, await pluginsIn(options)), options)
  for (const run of runs) yield* lettersOf(run.state, filterOf({ ...options, of: of ?? (state && sensor) }))
}

function* lettersOf(folder: string, filter: LetterFilter): Generator<StoredLetter> {
  const reader = openReader(folder)
  try {
    yield* lettersIn(reader, filter)
    if (reader.discardedDeadLetters > 0)
      terminal.warn(
        `the --dead-letter-quota has cost ${plural(reader.discardedDeadLetters, 'older dead letter')}`,
      )
  } finally {
    reader.close()
  }
}

async function list(models: string[], options: Options) {
  for await (const letter of chosenLetters(models, options)) {
    const error = await print(printable(JSON.stringify({ ...letter, time: formatIso(letter.time) })))
    if (error) return
  }
}

async function summarise(models: string[], options: Options) {
  const sorts = new Map<string, { count: number; latest: StoredLetter }>()
  for await (const latest of chosenLetters(models, options)) {
    const sort = sortOf(latest)
    sorts.set(sort, { count: (sorts.get(sort)?.count ?? 0) + 1, latest })
  }
  if (sorts.size === 0) terminal.info('there are no such dead letters')
  for (const { count, latest } of [...sorts.values()].sort((a, b) => b.count - a.count)) {
    const { sensor, kind, reason } = latest
    await print(printable(`${figure(count).padStart(7)}  ${sensor} ${kind}, such as ${reason}`))
  }
}

async function retry(models: string[], options: Options) {
  const summary = new Summary(textLog)
  const { sensors, retried, kept } = await retryDeadLetters(
    await load(models, await pluginsIn(options)),
    filterOf(options),
    {
      ...options,
      log: terminal,
      onDeadLetter: (letter) => summary.note(letter),
    },
  )
  summary.printCounters({ sensors })
  terminal.info(`${plural(retried, 'dead letter')} retried, ${summary.letters} dropped again`)
  for (const [why, count] of kept) terminal.warn(`${plural(count, 'dead letter')} not retried: ${why}`)
}

export function addDeadLetters(program: Command): void {
  const group = program
    .command('dead-letters')
    .description('list, summarise or retry the records that were dropped')
    .addHelpText('after', EXAMPLES)
  const add = (usage: string, description: string, isDefault = false) =>
    group
      .command(usage, { isDefault })
      .description(description)
      .option('--of <sensor>', 'only those of this sensor')
      .addOption(
        new Option('--kind <kind>', 'only those of this kind').choices([
          'rejected',
          'filtered',
          'late',
          'undeliverable',
        ]),
      )
      .option('--reason <text>', 'only those whose reason holds this text')
      .option('--since <time>', 'only those written at or after this time', time)
      .optionsGroup('As the run was given them:')
      .option('--state <folder>', 'its state folder')
      .option('--sensor <name>', 'its one sensor')
      .option('--input <file>', 'its input')
      .option('--sink <url>', 'its sink')
      .option('--shard <i/n>', 'its shard')
      .addOption(pluginOption())
      .addHelpText('after', EXAMPLES)
  add('list [model...]', 'print each as a line of JSON, oldest first', true).action(list)
  add('summary [model...]', 'count them by reason').action(summarise)
  add('retry <model...>', 'take them through the model as it now is; stop the adapter first').action(retry)
}
