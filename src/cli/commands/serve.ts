import { type Command, InvalidArgumentError } from 'commander'
import type { ServeOptions } from '../../server/serve.ts'
import { type CommandLog, createLog } from '../log.ts'
import {
  commitIntervalOption,
  deadLetterQuotaOption,
  diskFloorOption,
  logOption,
  quotaOption,
} from '../options.ts'
import { pluginOption, pluginsIn } from '../plugins.ts'
import { optimiseOnlyHotCode } from '../v8-flags.ts'

const EXAMPLES = `
The token comes from STREAMCONNECT_TOKEN. Without it, one is made at the first start and kept in the folder.

Examples:
  streamconnect serve plant/
  streamconnect serve plant/ --allow-host plc.example.com --allow-host kafka.example.com:9092 --allow-env PLC_TOKEN`

const gather = (text: string, earlier: string[] = []) => [...earlier, ...text.split(',')]

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text)
  throw new InvalidArgumentError('Give a number from 0 to 65535.')
}

async function serveFolder(folder: string, options: ServeOptions, log: CommandLog) {
  const stopped = new Promise((stop) => process.once('SIGINT', stop).once('SIGTERM', stop))
  const starting = new AbortController()
  stopped.then(() => starting.abort())
  optimiseOnlyHotCode()
  const { serve } = await import('../../server/serve.ts')
  const { url, link, kept, close } = await serve(folder, { ...options, log, signal: starting.signal })
  const tokenIn = kept?.file ?? 'STREAMCONNECT_TOKEN'
  // JSON goes to a collector, which must not get the token.
  if (log.isJson) log.info('started', { folder, url, tokenIn })
  else if (kept?.isNew)
    log.info(`serving ${folder}. Open the editor with this link, which holds the token:\n${link}`)
  else log.info(`serving ${folder} at ${url} with the token in ${tokenIn}`)
  const signal = await stopped
  if (log.isJson) log.info('stopping', { signal })
  await close()
}

export function addServe(program: Command, onLog: (log: CommandLog) => void): void {
  program
    .command('serve')
    .description('run the models in a folder, with an HTTP API and the editor')
    .argument('<folder>', 'its model files are picked up as they change')
    .option('--port <n>', 'where to listen; 8470 unless given, and 0 takes a free one', port)
    .option('--host <address>', 'the address to listen at; 127.0.0.1 unless given')
    .option('--server-name <name>', 'a further name that requests may have as their Host', gather)
    .addOption(logOption())
    .addOption(pluginOption())
    .optionsGroup('What models from the API and the editor may reach:')
    .option('--allow-host <host>', 'host, host:port, *.domain or a serial line; may be repeated', gather)
    .option('--allow-env <name>', 'an environment variable; may be repeated', gather)
    .optionsGroup('The state of each stream:')
    .addOption(quotaOption())
    .addOption(deadLetterQuotaOption())
    .addOption(diskFloorOption())
    .addOption(commitIntervalOption())
    .addHelpText('after', EXAMPLES)
    .action(async (folder, { log: format, ...options }) => {
      const log = await createLog(format)
      onLog(log)
      await serveFolder(folder, { ...options, ...(await pluginsIn(options)) }, log)
    })
}
