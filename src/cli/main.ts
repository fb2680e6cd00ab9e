#!/usr/bin/env node
import { createRequire } from 'node:module'
import { Command, CommanderError } from 'commander'
import { FatalError, ModelError, messageOf, UsageError } from '../core/errors.ts'
import { addCheck } from './commands/check.ts'
import { addDeadLetters } from './commands/dead-letters.ts'
import { addDescribe } from './commands/describe.ts'
import { addExplain } from './commands/explain.ts'
import { addExport } from './commands/export.ts'
import { addGuess } from './commands/guess.ts'
import { addRun } from './commands/run.ts'
import { addServe } from './commands/serve.ts'
import { addStatus } from './commands/status.ts'
import { addTest } from './commands/test.ts'
import { addUnits } from './commands/units.ts'
import { type CommandLog, textLog } from './log.ts'
import { terminal } from './terminal.ts'
import { keepHeapSmall } from './v8-flags.ts'

const EXAMPLES = `
Examples:
  streamconnect guess log.csv > rig.ttl    write a model for a file, a URL or a topic
  streamconnect check rig.ttl              find every problem in a model
  streamconnect run rig.ttl --sink -       look at its events
  streamconnect run rig.ttl                publish them
  streamconnect help run                   all that a command can do

Data goes to standard output, and everything else to standard error.
Exit status: 0 done, 1 failed at run time, 2 wrong usage or model.`

keepHeapSmall()

let log = textLog

function exitStatusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2
  if (error instanceof ModelError) (log.isJson ? log.error : terminal.info)(error.message)
  else if (error instanceof UsageError || error instanceof FatalError || 'syscall' in Object(error)) {
    log.error(messageOf(error))
  } else log.error(`${messageOf(error)}. This is a fault in streamconnect; STREAMCONNECT_DEBUG=1 shows where`)
  if (process.env.STREAMCONNECT_DEBUG) console.error(error)
  return error instanceof ModelError || error instanceof UsageError ? 2 : 1
}

const program = new Command('streamconnect')
  .description(
    'Describe a sensor in Turtle, and get clean, converted, timestamped events in a broker, a database or a file.',
  )
  .version(createRequire(import.meta.url)('streamconnect/package.json').version)
  .addHelpText('after', EXAMPLES)
  .showHelpAfterError('Add --help to see what it takes.')
  .exitOverride()
addGuess(program)
const onLog = (chosen: CommandLog) => {
  log = chosen
}
addRun(program, onLog)
for (const add of [addCheck, addExplain, addTest, addDescribe, addStatus, addDeadLetters, addUnits])
  add(program)
addExport(program)
addServe(program, onLog)

process.on('uncaughtException', (error) => process.exit(exitStatusOf(error)))
// A failed write is reported to whoever wrote it. This keeps it from being thrown as well.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

await program.parseAsync().catch((error) => {
  process.exitCode = exitStatusOf(error)
})
// A client library that was abandoned in mid-connection may still hold a socket or a timer.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
)
process.exit()
