/** Up to this length, a loop is faster than the call into Node. */
const SHORT = 32

/** Writes UTF-8 where there is room for it, and gives the place after it. */
export function putText(bytes: Buffer, at: number, text: string): number {
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i)
    if (code > 127 || text.length > SHORT) return at + bytes.write(text, at)
    bytes[at + i] = code
  }
  return at + text.length
}
