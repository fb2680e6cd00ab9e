import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  LINE_FEED,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
  TAB,
} from '../bytes/ascii.ts'

export type Scanned = 'whole' | 'unfinished' | 'broken' | 'too deep'

const IN_LITERAL = new Uint8Array(256)
for (const byte of Buffer.from('0123456789+-.abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ'))
  IN_LITERAL[byte] = 1

/** Finds where one JSON value ends or breaks, in as many pieces as it comes. What it means is left to `JSON.parse`. */
export class ValueScanner {
  /** Where the last `scan` stopped. */
  at = 0
  private readonly closers: number[] = []
  private expects: 'value' | 'key' | 'colon' | 'comma' = 'value'
  private within: 'nothing' | 'string' | 'escape' | 'literal' = 'nothing'
  private mayClose = false
  private readonly maxDepth: number

  constructor(maxDepth: number) {
    this.maxDepth = maxDepth
  }

  scan(bytes: Buffer, from: number, to: number): Scanned {
    let outcome: Scanned | undefined
    for (this.at = from; !outcome && this.at < to; ) {
      if (this.within === 'nothing') outcome = this.token(bytes[this.at])
      else outcome = this.within === 'literal' ? this.literal(bytes, to) : this.string(bytes, to)
    }
    return outcome ?? 'unfinished'
  }

  private token(byte: number): Scanned | undefined {
    const { expects, closers } = this
    if (byte === SPACE || byte === LINE_FEED || byte === TAB) return void this.at++
    if (this.mayClose && byte === closers[closers.length - 1]) {
      closers.pop()
      this.at++
      return this.completed()
    }
    this.mayClose = false
    if (byte === QUOTE && (expects === 'key' || expects === 'value')) this.within = 'string'
    else if (byte === COLON && expects === 'colon') this.expects = 'value'
    else if (byte === COMMA && expects === 'comma')
      this.expects = closers.at(-1) === CLOSE_OBJECT ? 'key' : 'value'
    else if (expects !== 'value') return 'broken'
    else if (IN_LITERAL[byte]) this.within = 'literal'
    else if (byte !== OPEN_OBJECT && byte !== OPEN_ARRAY) return 'broken'
    else {
      if (closers.push(byte === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY) > this.maxDepth) return 'too deep'
      this.expects = byte === OPEN_OBJECT ? 'key' : 'value'
      this.mayClose = true
    }
    return void this.at++
  }

  private literal(bytes: Buffer, to: number): Scanned | undefined {
    let { at } = this
    while (at < to && IN_LITERAL[bytes[at]]) at++
    this.at = at
    return at < to ? this.completed() : undefined
  }

  private string(bytes: Buffer, to: number): Scanned | undefined {
    let isEscaped = this.within === 'escape'
    for (let at = this.at; at < to; at++) {
      const byte = bytes[at]
      if (byte === LINE_FEED) {
        this.at = at
        return 'broken'
      }
      if (byte === QUOTE && !isEscaped) {
        this.at = at + 1
        if (this.expects === 'value') return this.completed()
        this.within = 'nothing'
        this.expects = 'colon'
        return undefined
      }
      isEscaped = !isEscaped && byte === BACKSLASH
    }
    this.at = to
    this.within = isEscaped ? 'escape' : 'string'
    return undefined
  }

  private completed(): Scanned | undefined {
    this.within = 'nothing'
    this.expects = 'comma'
    this.mayClose = true
    return this.closers.length === 0 ? 'whole' : undefined
  }
}
