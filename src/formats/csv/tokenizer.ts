const [QUOTE, LINE_FEED, RETURN, SPACE, TAB] = Buffer.from('"\n\r \t')

/** The record runs past the bytes at hand. */
export const INCOMPLETE = -1

/** Finds the fields of one record at a time, without copying them. */
export class Tokenizer {
  count = 0
  /** Where the record ends, before its line end. */
  end = 0
  /** How many line ends it spans, its own included. */
  lines = 0
  /** A quote is not closed, or text follows a closing quote. */
  malformed = false
  readonly starts: number[] = []
  readonly ends: number[] = []
  /** Whether the field holds doubled quotes. */
  readonly escaped: boolean[] = []

  /** Reads the record at `from`, and gives where the next one starts. Blanks around a field are left out. */
  read(bytes: Buffer, from: number, delimiter: number, isLast: boolean): number {
    const { length } = bytes
    const isBlank = (byte: number) => (byte === SPACE || byte === TAB) && byte !== delimiter
    this.count = 0
    this.lines = 1
    this.malformed = false
    for (let at = from; ; at++) {
      while (at < length && bytes[at] <= SPACE && isBlank(bytes[at])) at++
      const isQuoted = at < length && bytes[at] === QUOTE
      if (isQuoted) at = this.readQuoted(bytes, at)
      const start = at
      let byte = 0
      for (; at < length; at++) {
        byte = bytes[at]
        if (byte === delimiter || (byte <= RETURN && (byte === LINE_FEED || byte === RETURN))) break
      }
      let end = at
      while (end > start && bytes[end - 1] <= SPACE && isBlank(bytes[end - 1])) end--
      if (!isQuoted) this.add(start, end, false)
      else if (end > start) this.malformed = true
      if (at < length && byte === delimiter) continue

      this.end = at
      // A carriage return at the very end may be the first half of a line end.
      if (at >= length || (byte === RETURN && at + 1 === length)) return isLast ? length : INCOMPLETE
      return byte === RETURN && bytes[at + 1] === LINE_FEED ? at + 2 : at + 1
    }
  }

  /** The bytes of a field that holds doubled quotes, with single ones. */
  unescaped(bytes: Buffer, field: number): Buffer {
    const text = bytes.toString('latin1', this.starts[field], this.ends[field])
    return Buffer.from(text.replaceAll('""', '"'), 'latin1')
  }

  private readQuoted(bytes: Buffer, opening: number): number {
    let escaped = false
    for (let at = opening + 1; at < bytes.length; at++) {
      if (bytes[at] === LINE_FEED) this.lines++
      if (bytes[at] !== QUOTE) continue
      if (bytes[at + 1] !== QUOTE) {
        this.add(opening + 1, at, escaped)
        return at + 1
      }
      escaped = true
      at++
    }
    this.add(opening + 1, bytes.length, escaped)
    this.malformed = true
    return bytes.length
  }

  private add(start: number, end: number, escaped: boolean): void {
    this.starts[this.count] = start
    this.ends[this.count] = end
    this.escaped[this.count++] = escaped
  }
}
