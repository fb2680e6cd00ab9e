import type { Command } from 'commander'
import { UsageError } from '../../core/errors.ts'
import { parseDecimal } from '../../scalars/casts.ts'
import { searchUnits } from '../../units/spellings.ts'
import { terminal } from '../terminal.ts'

const MOST_LISTED = 40

const EXAMPLES = `
Examples:
  streamconnect units convert 212 DEG_F DEG_C
  streamconnect units convert 9 DEG_F K --difference
  streamconnect units search "cubic metre per hour"`

async function printConversion(text: string, from: string, to: string, options: { difference?: boolean }) {
  const value = parseDecimal(text)
  if (!Number.isFinite(value)) throw new UsageError(`"${text}" is not a number. Write it as 21.5 or 1e-3`)
  const { convertUnits } = await import('../../api/units.ts')
  console.log(convertUnits(value, from, to, options).toString())
}

function printSearch(words: string[], { all }: { all?: boolean }) {
  const found = searchUnits(words.join(' '))
  const listed = all ? found : found.slice(0, MOST_LISTED)
  const [nameWidth, symbolWidth] = (['name', 'symbol'] as const).map((key) =>
    Math.max(...listed.map((unit) => unit[key].length)),
  )
  for (const { name, symbol, labels } of listed) {
    console.log(`unit:${name.padEnd(nameWidth)}  ${symbol.padEnd(symbolWidth)}  ${labels[0] ?? ''}`)
  }
  if (found.length === 0) terminal.line('no unit matches. Try one word of its English name, or its symbol')
  if (listed.length < found.length)
    terminal.line(`and ${found.length - listed.length} more, which --all lists`)
}

export function addUnits(program: Command): void {
  const units = program
    .command('units')
    .description('convert between QUDT units, or find one')
    .addHelpText('after', EXAMPLES)
  units
    .command('convert')
    .description('convert a value')
    .argument('<value>')
    .argument('<from>', 'a QUDT name, a symbol or a code')
    .argument('<to>')
    .option('--difference', 'the value is a difference, so no offset applies')
    .action(printConversion)
  units
    .command('search')
    .description('list the units that match a name or symbol')
    .argument('<text...>')
    .option('--all', 'list every match')
    .action(printSearch)
}
