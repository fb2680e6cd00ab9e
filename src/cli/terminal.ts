import { styleText } from 'node:util'
import type { Log } from '../core/log.ts'
import { printable } from '../core/text.ts'

const CLEAR_LINE = '\r\x1b[K'

/** Standard error: messages, and below them one line of status that is drawn over and over. */
class Terminal implements Log {
  readonly isInteractive = process.stderr.isTTY === true && process.env.TERM !== 'dumb'
  private status = ''

  paint(colour: 'red' | 'yellow' | 'green' | 'dim' | 'bold', text: string): string {
    return this.isInteractive && !process.env.NO_COLOR
      ? styleText(colour, text, { validateStream: false })
      : text
  }

  /** `prefix` is written as it is. `text` may hold data, so it is made harmless. */
  line(text: string, prefix = ''): void {
    process.stderr.write(`${this.status ? CLEAR_LINE : ''}${prefix}${printable(text)}\n${this.status}`)
  }

  info = (message: string) => this.line(message)

  warn = (message: string) => this.line(message, this.paint('yellow', 'warning: '))

  error = (message: string) => {
    for (const line of message.split('\n')) this.line(line, this.paint('red', 'error: '))
  }

  setStatus(text: string): void {
    if (!text && !this.status) return
    this.status = printable(text).slice(0, (process.stderr.columns || 80) - 1)
    process.stderr.write(CLEAR_LINE + this.status)
  }
}

export const terminal = new Terminal()
