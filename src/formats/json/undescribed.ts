// Parsing takes many times a text's size, so a long record first loses the contents that no property describes.
import { decodeText } from '../../core/encoding.ts'
import { EACH, type RawField } from '../../core/format.ts'
import { COLON, OPEN_ARRAY, OPEN_OBJECT, QUOTE, SPACE } from '../bytes/ascii.ts'
import { parseJson } from './parse.ts'
import { ValueScanner } from './scanner.ts'

/** Undescribed objects are kept up to this size in all, so that drift is still seen in their keys. */
const KEPT_OF_OBJECTS = 1 << 16

/** The keys that lead to described values, at whatever depth. */
interface DescribedKeys {
  readonly onTheWay: ReadonlySet<unknown>
  /** All under these may be needed. */
  readonly last: ReadonlySet<unknown>
}

const isName = (step: unknown) => typeof step === 'string' && !/^\d+$/.test(step)

/** Nothing, if a value is found by its position alone. */
function describedKeysOf(fields: readonly RawField[]): DescribedKeys | undefined {
  const paths = fields.flatMap(({ supplied, path, terms }) =>
    supplied ? [] : [path, ...(terms.parts ?? [])],
  )
  const last = new Set(paths.map((path) => path.findLast((step) => step !== EACH && isName(step))))
  if (last.has(undefined) || fields.some(({ terms }) => terms.column !== undefined)) return undefined
  return { onTheWay: new Set(paths.flat().map(String)), last }
}

function endOfValue(bytes: Buffer, from: number): number {
  const scanner = new ValueScanner(Infinity)
  scanner.scan(bytes, from, bytes.length)
  return scanner.at
}

function pastBlanks(bytes: Buffer, from: number): number {
  let at = from
  while (bytes[at] <= SPACE) at++
  return at
}

/**
 * The text of a well-formed value, in which arrays and objects under other keys are empty.
 * With `holdsRecords`, an object under any key may be a record.
 */
export function withoutUndescribed(
  bytes: Buffer,
  fields: readonly RawField[],
  holdsRecords: boolean,
): string {
  const keys = describedKeysOf(fields)
  if (!keys) return decodeText(bytes)
  let [text, from, room] = ['', 0, KEPT_OF_OBJECTS]
  for (let quote = bytes.indexOf(QUOTE), at = 0; quote >= 0; quote = bytes.indexOf(QUOTE, at)) {
    const keyEnd = endOfValue(bytes, quote)
    const colon = pastBlanks(bytes, keyEnd)
    at = bytes[colon] === COLON ? pastBlanks(bytes, colon + 1) : colon
    const [start, isObject] = [at, bytes[at] === OPEN_OBJECT]
    if (!isObject && bytes[start] !== OPEN_ARRAY) continue
    const key = parseJson(decodeText(bytes, quote, keyEnd))
    if (!keys.last.has(key) && (keys.onTheWay.has(key) || (isObject && holdsRecords))) continue
    at = endOfValue(bytes, start)
    if (keys.last.has(key)) continue
    if (isObject && at - start <= room) room -= at - start
    else [text, from] = [text + decodeText(bytes, from, start + 1), at - 1]
  }
  return text + decodeText(bytes, from)
}
