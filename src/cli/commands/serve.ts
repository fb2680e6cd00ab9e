import { type Command, InvalidArgumentError } from 'commander'
import type { ServeOptions } from '../../server/serve.ts'
import { terminal } from '../terminal.ts'

const EXAMPLES = `
The token comes from STREAMCONNECT_TOKEN. Without it, one is made at the first start and kept in the folder.

Examples:
  streamconnect serve models/
  streamconnect serve models/ --allow-host plc.example.com --allow-host kafka.example.com:9092 --allow-env PLC_TOKEN`

const gather = (text: string, earlier: string[] = []) => [...earlier, ...text.split(',')]

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text)
  throw new InvalidArgumentError('Give a number from 0 to 65535.')
}

async function serveFolder(folder: string, options: ServeOptions) {
  const stopped = new Promise((stop) => process.once('SIGINT', stop).once('SIGTERM', stop))
  const { serve } = await import('../../server/serve.ts')
  const { url, link, kept, close } = await serve(folder, { ...options, log: terminal })
  if (kept?.isNew)
    terminal.line(`serving ${folder}. Open the editor with this link, which holds the token:\n${link}`)
  else terminal.line(`serving ${folder} at ${url} with the token in ${kept?.file ?? 'STREAMCONNECT_TOKEN'}`)
  await stopped
  await close()
}

export function addServe(program: Command): void {
  program
    .command('serve')
    .description('run the models in a folder, with an HTTP API and the editor')
    .argument('<folder>', 'its model files are picked up as they change')
    .option('--port <n>', 'where to listen; 8470 unless given, and 0 takes a free one', port)
    .option('--host <address>', 'the address to listen at; 127.0.0.1 unless given')
    .option('--server-name <name>', 'a further name that requests may have as their Host', gather)
    .optionsGroup('What models from the API and the editor may reach:')
    .option('--allow-host <host>', 'host, host:port or *.domain; may be repeated', gather)
    .option('--allow-env <name>', 'an environment variable; may be repeated', gather)
    .addHelpText('after', EXAMPLES)
    .action(serveFolder)
}
