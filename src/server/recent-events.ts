const MOST_KEPT = 2000
const MOST_CHARACTERS = 1 << 20

/** A sensor's latest events, for pages that ask again and again. A browser has too few connections to hold one each. */
export class RecentEvents {
  private lines: string[] = []
  private count = 0

  add(text: string): void {
    const lines = text.split('\n').slice(0, -1)
    this.count += lines.length
    this.lines = [...this.lines, ...lines.slice(-MOST_KEPT)].slice(-MOST_KEPT)
    let size = 0
    const tooOld = this.lines.findLastIndex(({ length }) => {
      size += length
      return size > MOST_CHARACTERS
    })
    this.lines.splice(0, tooOld + 1)
  }

  /** `after` is the `next` of the answer before. */
  since(after = this.count - this.lines.length): { events: string[]; next: number; missed: number } {
    const wanted = after > this.count ? this.count : this.count - after
    const events = this.lines.slice(Math.max(0, this.lines.length - wanted))
    return { events, next: this.count, missed: wanted - events.length }
  }
}
