// Text in another script, saved in neither UTF-8 nor UTF-16.
import { isUtf8 } from 'node:buffer'
import { best, shareOf } from './tally.ts'

/** Each with the bytes that start its everyday letters, the narrowest first. */
const SCRIPTS = [
  { encoding: 'shift_jis', letter: /[\x81-\x9f].|[\x80-\xff]/gs, isUsual: /^[\x81-\x98]./s },
  { encoding: 'euc-kr', letter: /[\x80-\xff]{1,2}/g, isUsual: /^[\xa1-\xa7\xb0-\xc8][\xa1-\xfe]/ },
  { encoding: 'gbk', letter: /[\x80-\xff]{1,2}/g, isUsual: /^[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]/ },
  { encoding: 'big5', letter: /[\x80-\xff].?/gs, isUsual: /^[\xa1-\xc6][\x40-\x7e\xa1-\xfe]/ },
  { encoding: 'windows-1251', letter: /[\x80-\xff]/g, isUsual: /[\xb0\xb8\xc0-\xff]/ },
]

/** The likeliest encoding, if the bytes beyond ASCII come in runs. In western text they stand alone. */
export function otherEncodingOf(bytes: Buffer): string | undefined {
  const head = bytes.subarray(0, 1 << 16)
  const lines = head.subarray(0, head.length < bytes.length ? head.lastIndexOf('\n') + 1 : undefined)
  // Stray bytes in a damaged line are no script.
  if (isUtf8(lines) || lines.includes(0) || lines.includes(Buffer.from([255, 255]))) return undefined
  const text = lines
    .toString('latin1')
    .replace(/[\xc2-\xdf][\x80-\xbf](?![\x80-\xff])(?<![\x80-\xff]{3})/g, '')
  const runs = text.match(/[\x80-\xff]+/g) ?? []
  if (!runs.some(({ length }) => length > 2) || shareOf(runs, ({ length }) => length > 1) < 0.4)
    return undefined
  const fitOf = ({ letter, isUsual }: (typeof SCRIPTS)[0]) =>
    shareOf(text.match(letter) ?? [], (each) => isUsual.test(each))
  const likeliest = best(SCRIPTS, fitOf)
  return likeliest && fitOf(likeliest) > 0.7 ? likeliest.encoding : undefined
}
