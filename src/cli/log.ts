import fs from 'node:fs'
import type { Log } from '../core/log.ts'
import { terminal } from './terminal.ts'

export type LogFormat = 'text' | 'json'

/** `fields` say to a program what the message says to a person. */
export interface CommandLog extends Log {
  readonly isJson: boolean
  info(message: string, fields?: object): void
  warn(message: string, fields?: object): void
}

/** systemd names the stream that leads to its journal. A child with another standard error inherits the name. */
function isJournal(): boolean {
  const { dev, ino } = fs.fstatSync(process.stderr.fd, { bigint: true })
  return process.env.JOURNAL_STREAM === `${dev}:${ino}`
}

export const textLog: CommandLog = {
  isJson: false,
  info: terminal.info,
  warn: terminal.warn,
  error: terminal.error,
}

export async function createLog(format: LogFormat = isJournal() ? 'json' : 'text'): Promise<CommandLog> {
  if (format === 'text') return textLog
  const { pino } = await import('pino')
  const formatters = { level: (level: string) => ({ level }) }
  const logger = pino({ formatters, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr)
  const at =
    (level: keyof Log) =>
    (message: string, fields = {}) =>
      logger[level](fields, message)
  return { isJson: true, info: at('info'), warn: at('warn'), error: at('error') }
}
