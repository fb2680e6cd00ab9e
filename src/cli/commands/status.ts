import type { Command } from 'commander'
import { load } from '../../api/load.ts'
import { type SensorStatus, type StatusOptions, status } from '../../api/status.ts'
import { figure, printable } from '../../core/text.ts'
import type { KeyCounters, KeyHealth } from '../../runtime/health/saved.ts'
import { formatIso } from '../../time/iso.ts'
import { type PluginFlags, pluginOption, pluginsIn } from '../plugins.ts'
import { terminal } from '../terminal.ts'

const EXAMPLES = `
Counters are those of the last two days. It works while the adapter runs, and for a served model.

Examples:
  streamconnect status plant.ttl
  streamconnect status plant.ttl --key pump-7
  streamconnect status plant.ttl --json`

const AGES = [
  [86_400_000, 'd'],
  [3_600_000, 'h'],
  [60_000, 'min'],
] as const

function ago(time: number): string {
  const age = Math.max(0, Date.now() - time)
  const [length, unit] = AGES.find(([each]) => age >= 2 * each) ?? [1000, 's']
  return `${Math.floor(age / length)} ${unit} ago`
}

const nameOf = ({ key }: KeyHealth) => (key === null ? '(unknown)' : key || '(no key)')

const FIGURES = ['read', 'published', 'missing', 'not published']

function figuresOf({ read, published, ...others }: KeyCounters, missingShare: number | null): string[] {
  const dropped = Object.entries(others).flatMap(([name, count]) =>
    count > 0 ? `${figure(count)} ${name}` : [],
  )
  const missing = missingShare === null ? '' : `${Number((100 * missingShare).toPrecision(2))}%`
  return [figure(read), figure(published), missing, dropped.join(', ')]
}

function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable))
  const widths = cells[0].map((_, i) => cells.reduce((most, row) => Math.max(most, row[i].length), 0))
  return cells.map((row) => `  ${row.map((cell, i) => cell.padEnd(widths[i])).join('  ')}`.trimEnd())
}

function overviewOf(keys: readonly KeyHealth[]): string[] {
  const rows = keys.map((each) => [
    each.expected === false && each.key !== null ? `${nameOf(each)} (not expected)` : nameOf(each),
    each.lastSeen === null ? 'never' : ago(each.lastSeen),
    ...figuresOf(each.counters, each.missingShare),
    each.lastDrop ? `${ago(each.lastDrop.time)}: ${each.lastDrop.reason}` : '',
  ])
  return table([['key', 'last seen', ...FIGURES, 'last dead letter'], ...rows])
}

function detailsOf({ lastEvent, hours }: KeyHealth): string[] {
  const rows = hours.map(({ start, missingShare, ...counters }) => [
    `${formatIso(start).slice(0, 16)}Z`,
    ...figuresOf(counters, missingShare),
  ])
  const last = `  last event: ${lastEvent === null ? 'none' : printable(JSON.stringify(lastEvent))}`
  return ['', last, ...(rows.length > 0 ? ['', ...table([['hour', ...FIGURES], ...rows])] : [])]
}

function linesOf(name: string, { keys }: SensorStatus, key?: string): string[] {
  if (keys.length === 0)
    return [`${name}: ${key === undefined ? 'nothing' : `no key ${printable(key)}`} has been seen`]
  return [name, ...overviewOf(keys), ...(key === undefined ? [] : detailsOf(keys[0]))]
}

export function addStatus(program: Command): void {
  program
    .command('status')
    .description('show when each device was last seen, and what became of its records')
    .argument('<model...>', 'model files, or folders of them')
    .option('--key <key>', 'only this device, with its last event and its counters by the hour')
    .option('--json', 'print all of it as JSON')
    .addOption(pluginOption())
    .optionsGroup('As the run was given them:')
    .option('--state <folder>', 'its state folder')
    .option('--sensor <name>', 'its one sensor')
    .option('--input <file>', 'its input')
    .option('--sink <url>', 'its sink')
    .option('--shard <i/n>', 'its shard')
    .addHelpText('after', EXAMPLES)
    .action(async (models: string[], options: StatusOptions & PluginFlags & { json?: boolean }) => {
      const report = await status(await load(models, await pluginsIn(options)), options)
      const sensors = Object.entries(report.sensors)
      for (const [name, { expectError }] of sensors)
        if (expectError) terminal.warn(`${name}: the keys of sc:expect are left out: ${expectError}`)
      const text = options.json
        ? printable(JSON.stringify(report))
        : sensors.map(([name, each]) => linesOf(name, each, options.key).join('\n')).join('\n\n')
      process.stdout.write(`${text}\n`)
    })
}
