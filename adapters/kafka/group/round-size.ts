const [FIRST_SIZE, LARGEST_SIZE] = [256, 65_536]

/**
 * How many records a round may take. One that outlasts its transaction would fail in the same way for ever,
 * so each connection starts small, and rounds grow only while they take a small part of the time allowed.
 */
export class RoundSize {
  records = FIRST_SIZE
  private readonly allowed: number

  constructor(allowed: number) {
    this.allowed = allowed
  }

  /** A round has taken so many records, and so long. */
  learn(records: number, milliseconds: number): void {
    if (records === 0) return
    const fitting = Math.ceil((records * this.allowed) / 5 / Math.max(1, milliseconds))
    // A small round's time is mostly overhead, and says nothing against a larger one.
    const isQuick = milliseconds < this.allowed / 5
    const size = isQuick
      ? Math.max(this.records, Math.min(4 * records, fitting))
      : Math.max(fitting, FIRST_SIZE)
    this.records = Math.min(size, LARGEST_SIZE)
  }
}
