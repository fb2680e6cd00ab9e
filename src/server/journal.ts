import type { Log, Topic } from '../core/log.ts'

export interface Message {
  readonly level: keyof Log
  readonly text: string
  /** Epoch milliseconds. */
  readonly at: number
}

const MESSAGES_KEPT = 20

/** What an adapter has said, and what of that still holds. Drift is no error, and has a list of its own. */
export class Journal {
  readonly messages: Message[] = []
  lastError?: string
  /** By source or sink, since one may be back while another is still down. */
  private readonly outages = new Map<string, string>()
  /** The last message that is about no source or sink, unless that was good news. */
  warning?: Message

  /** What is wrong in the present run. */
  get troubles(): string[] {
    return [...this.outages.values(), ...(this.warning ? [this.warning.text] : [])]
  }

  isDown = (end: string): boolean => this.outages.has(end)

  outagesOf = (isChosen: (end: string) => boolean): string[] =>
    [...this.outages].flatMap(([end, text]) => (isChosen(end) ? text : []))

  startRun(): void {
    this.outages.clear()
    this.warning = undefined
  }

  note(message: Message, topic?: Topic): void {
    const { level, text } = message
    if (this.messages.push(message) > MESSAGES_KEPT) this.messages.shift()
    if (topic && 'drift' in topic) return
    if (level !== 'info') this.lastError = text
    if (!topic) this.warning = level === 'info' ? undefined : message
    else if (topic.isOver) this.outages.delete(topic.outage)
    else this.outages.set(topic.outage, text)
  }
}
