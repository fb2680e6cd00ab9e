/** Turns callbacks into an async iteration in which each turn takes all that has arrived. */
export class Inbox<Item> {
  private items: Item[] = []
  private failure?: { error: unknown }
  private wake?: () => void

  get size(): number {
    return this.items.length
  }

  push(item: Item): void {
    this.items.push(item)
    this.wake?.()
  }

  /** Ends the iteration with this error, once what arrived before it has been taken. */
  fail(error: unknown): void {
    this.failure ??= { error }
    this.wake?.()
  }

  async *takeUntil(signal: AbortSignal): AsyncGenerator<Item[]> {
    const wake = () => this.wake?.()
    signal.addEventListener('abort', wake)
    try {
      while (!signal.aborted) {
        if (this.items.length > 0) yield this.items.splice(0)
        else if (this.failure) throw this.failure.error
        else {
          await new Promise<void>((resolve) => {
            this.wake = resolve
          })
          // Lets the rest of the same read from the socket arrive, which makes one batch of it.
          await new Promise(setImmediate)
        }
      }
    } finally {
      signal.removeEventListener('abort', wake)
    }
  }
}
