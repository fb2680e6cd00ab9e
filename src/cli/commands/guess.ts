import fs from 'node:fs'
import path from 'node:path'
import { type Command, Option } from 'commander'
import type { GuessOptions } from '../../api/guess.ts'
import { catalogueWith } from '../../api/load.ts'
import { sourceUrlsOf } from '../../core/catalogue.ts'
import { UsageError } from '../../core/errors.ts'
import { parsePath } from '../../core/schema.ts'
import { listOf } from '../../core/text.ts'
import { type PluginFlags, pluginOption, pluginsIn } from '../plugins.ts'
import { terminal } from '../terminal.ts'

const EXAMPLES = `
What the sample cannot settle is a "Check:" comment in the model, and a warning here.
Credentials in a URL or a header come out as \${VARIABLES}.

Examples:
  streamconnect guess log.csv > log.ttl
  streamconnect guess 'logs/{station}/*.csv.gz' --zone Europe/Berlin --date-order dmy
  streamconnect guess https://usage.com/readings --interval PT1M --header 'X-API-Key: \${KEY}'
  streamconnect guess 'mqtt://localhost:1883/plant/{device}/state' --wait 60
  streamconnect guess 'modbus://10.0.0.7:502?unitId=1,2' --registers meter.csv
  streamconnect guess kafka://localhost:9092/plant.readings`

interface Flags extends Omit<GuessOptions, 'records'>, PluginFlags {
  readonly output?: string
  readonly zone?: string
  readonly decimal?: 'point' | 'comma'
  readonly header?: string[]
  readonly records?: string
}

/** The file that standard output goes to, where the system tells. */
function redirection(): string | undefined {
  try {
    const file = fs.fstatSync(1).isFile() ? fs.realpathSync('/dev/stdout') : undefined
    return file?.startsWith('/dev/fd') ? undefined : file
  } catch {
    return undefined
  }
}

async function guessCommand(source: string, { output, zone, decimal, header, records, ...flags }: Flags) {
  if (output && fs.existsSync(output))
    throw new UsageError(`${output} exists already. Remove it, or choose another name`)
  const file = output ?? redirection()
  const { guess } = await import('../../api/guess.ts')
  const { turtle, doubts } = await guess(source, {
    ...flags,
    ...(await pluginsIn(flags)),
    timeZone: zone,
    decimalChar: decimal && (decimal === 'point' ? '.' : ','),
    headers: header,
    records: parsePath(records ?? ''),
    folder: file && path.dirname(file),
    log: terminal,
  })
  if (output) fs.writeFileSync(output, turtle)
  else process.stdout.write(turtle)
  for (const { line, message } of doubts)
    terminal.warn(`${output ? `${output}:` : 'line '}${line}: ${message}`)
}

export function addGuess(program: Command): void {
  program
    .command('guess')
    .description('sample a file, a URL or a topic, and print a model that reads it')
    .argument(
      '<source>',
      listOf(
        ['a file', 'a glob in quotes', ...sourceUrlsOf(catalogueWith()).map(({ usage }) => usage)],
        'or',
      ),
    )
    .option('-o, --output <file>', 'write the model to a new file')
    .option('--name <name>', "the sensor's name")
    .option('--zone <zone>', 'the zone of times that state none, such as Europe/Berlin or +02:00')
    .addOption(
      new Option('--date-order <order>', 'what comes first in 03/04/26').choices(['dmy', 'mdy', 'ymd']),
    )
    .addOption(new Option('--decimal <mark>', 'the decimal mark').choices(['point', 'comma']))
    .option('--encoding <name>', 'if it is not UTF-8, UTF-16 or Windows-1252')
    .option('--records <path>', 'where the records of JSON or XML are, such as data.rows')
    .option('--sheet <name>', 'the sheet of a workbook')
    .option(
      '--header <header>',
      'send "Name: value" to a URL; may be repeated',
      (one, all: string[] = []) => [...all, one],
    )
    .option('--interval <duration>', 'make a model that polls the URL, such as PT1M')
    .option('--registry <url>', "the Schema Registry of a Kafka topic's records")
    .option('--registers <file>', 'the registers of a Modbus device, as CSV')
    .option('--query <sql>', 'the SELECT to run on a database')
    .option('--follow', 'make a model that follows the file as it grows')
    .option('--wait <seconds>', 'how long to listen to a topic (default: 10)', Number)
    .addOption(pluginOption())
    .addHelpText('after', EXAMPLES)
    .action(guessCommand)
}
