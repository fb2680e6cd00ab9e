// Walks through JSON text to its records, and holds no more than one of them at a time.

import { inUtf8 } from '../../core/encoding.ts'
import type { DocumentReader, FormatSettings, RawField } from '../../core/format.ts'
import { isFloat, type Path } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import { COMMA, FIRST_OF_MARK, OPEN_ARRAY, OPEN_OBJECT } from '../bytes/ascii.ts'
import { withLineFeeds } from '../bytes/lines.ts'
import { tooLong, tooMuchHeld } from '../limits.ts'
import type { Tree } from '../tree/values.ts'
import { outerNames, type RecordSink } from '../tree/waiting-room.ts'
import { Cursor, ENDED, type Reading } from './cursor.ts'
import type { LineFollower } from './line-follower.ts'
import { Nesting } from './nesting.ts'
import { recordsIn, seriesIn, transposed } from './reshape.ts'
import { withoutUndescribed } from './undescribed.ts'
import { Broken, NOT_JSON, ValueReader } from './values.ts'

export interface JsonSettings extends FormatSettings {
  readonly records?: Path
  readonly keyName?: string
  readonly columnar?: boolean
  readonly maxDepth: number
  readonly maxHeldSize: number
}

/** An object at the top is itself one record, and holds no others. */
export const objectIsRecord = ({ records = [], keyName, columnar }: JsonSettings) =>
  records.length === 0 && !keyName && !columnar

type Scopes = readonly Tree[]

const NO_SCOPES: Scopes = []

class Walk {
  readonly cursor = new Cursor()
  private readonly values: ValueReader
  private readonly nesting: Nesting
  private readonly path: Path
  private readonly outerNames: Set<unknown>
  private hasFoundRecords = false
  private readonly settings: JsonSettings
  private readonly fields: readonly RawField[]
  private readonly sink: RecordSink
  private readonly follower?: LineFollower

  constructor(
    settings: JsonSettings,
    fields: readonly RawField[],
    sink: RecordSink,
    follower?: LineFollower,
  ) {
    this.follower = follower
    this.settings = settings
    this.fields = fields
    this.sink = sink
    this.path = settings.records ?? []
    this.outerNames = outerNames(fields)
    this.values = new ValueReader(this.cursor, settings.maxDepth, !fields.every(({ type }) => isFloat(type)))
    this.nesting = new Nesting(this.cursor, this.values, settings.maxRecordSize, sink)
  }

  *documents(): Reading {
    const { cursor, sink } = this
    const { maxRecordSize } = this.settings
    const isPlain = objectIsRecord(this.settings)
    for (;;) {
      const first = cursor.peekNow() ?? (yield* cursor.peek())
      if (first === ENDED) return
      const quick = isPlain && first === OPEN_OBJECT ? this.values.takeLine(maxRecordSize) : undefined
      if (quick) {
        sink.add({ value: quick.value, raw: quick.raw, line: quick.line, scopes: NO_SCOPES })
        sink.finish(true)
        this.follower?.follow(quick, cursor)
      } else if (first === COMMA) cursor.advance(1)
      else if (first === OPEN_OBJECT || first === OPEN_ARRAY) yield* this.document()
      else if (first !== FIRST_OF_MARK || !(yield* cursor.skipMark())) {
        const { line } = cursor
        const raw = yield* cursor.takeLine(maxRecordSize)
        const problem = /^(".*"|[-\d.]+|true|false|null)\s*$/.test(raw)
          ? 'the record is not a JSON object'
          : NOT_JSON
        sink.add({ value: undefined, line, raw, problem, scopes: NO_SCOPES })
      }
    }
  }

  private *document(): Reading {
    const { line, column, isLineStart, offset } = this.cursor
    const keys: string[] = []
    this.hasFoundRecords = false
    try {
      yield* this.descend(0, NO_SCOPES, keys)
      if (!this.hasFoundRecords) {
        const problem = `the document has no ${this.path.map(show).join(' ')}, which sc:records names`
        this.sink.add({ value: undefined, line, raw: `{${keys.join(',')}}`, problem, scopes: NO_SCOPES })
      }
      this.sink.finish(true)
    } catch (error) {
      if (!(error instanceof Broken)) throw error
      this.sink.finish(false)
      yield* this.nesting.recover(error, isLineStart ? column : 0, offset)
    }
  }

  /** Follows the path from its step `depth`. `seen` gathers the head of a document that has no records. */
  private *descend(depth: number, scopes: Scopes, seen: string[] = []): Reading {
    const { nesting, values } = this
    const first = yield* this.cursor.peek()
    const step = this.path[depth]
    if (step === undefined) return yield* this.records(first, scopes)
    if (first === OPEN_ARRAY) {
      // A name after an array is sought in each of its items.
      const isMeant = (index: number) => typeof step === 'string' || index === step
      const count = yield* nesting.items((i) =>
        isMeant(i) ? this.descend(depth + (i === step ? 1 : 0), scopes, seen) : values.skip(),
      )
      if (count === 0) this.hasFoundRecords = true
    } else if (first !== OPEN_OBJECT) yield* values.skip()
    else {
      const scope: Tree = Object.create(null)
      if (scopes.length > 0 && typeof this.path[depth - 1] === 'string')
        (scopes.at(-1) as Tree)[this.path[depth - 1]] = scope
      const inner = [...scopes, scope]
      yield* nesting.members((key) =>
        key === String(step) ? this.descend(depth + 1, inner) : this.beside(key, scope, seen),
      )
      if (depth === 0) this.sink.finish(true)
    }
  }

  /** A member that is not on the way to the records. */
  private *beside(key: string, scope: Tree, seen: string[]): Reading {
    const { values } = this
    const first = yield* this.cursor.peek()
    const isShown = !this.hasFoundRecords && seen.length < 20
    if (!this.outerNames.has(key) && (!isShown || first === OPEN_ARRAY)) {
      if (isShown) seen.push(`${JSON.stringify(key)}:[…]`)
      return yield* values.skip()
    }
    const isOuter = this.outerNames.has(key)
    const { value, raw, problem, isTooLong } = yield* values.take(
      isOuter ? this.settings.maxRecordSize : 1024,
      tooLong,
    )
    if (isShown) seen.push(`${JSON.stringify(key)}:${raw}`)
    if (isOuter && problem) throw new Broken(`${show(key)}: ${problem}`)
    if (isTooLong) yield* values.skip()
    if (!isOuter) return
    scope[key] = value
    this.sink.reconsider?.()
  }

  private *records(first: number, scopes: Scopes): Reading {
    const { keyName, columnar } = this.settings
    this.hasFoundRecords = true
    if (first === OPEN_ARRAY && !keyName) yield* this.nesting.items(() => this.record(scopes), true)
    else if (first === OPEN_ARRAY) yield* this.nesting.items(() => this.keyed(scopes))
    else if (keyName && !columnar) yield* this.keyed(scopes)
    else yield* this.record(scopes, undefined, scopes.length > 0)
  }

  /** An object of records. Its members that are outer values are not records. */
  private *keyed(scopes: Scopes): Reading {
    if ((yield* this.cursor.peek()) !== OPEN_OBJECT) return yield* this.record(scopes)
    const scope: Tree = Object.create(null)
    if (scopes.length > 0) (scopes.at(-1) as Tree)[this.path.at(-1) as string] = scope
    const inner = [...scopes, scope]
    const isOuter = (key: string) =>
      this.fields.some(({ path, terms, isUnit }) =>
        isUnit
          ? terms.parts?.[0][0] === key
          : terms.outer && [...path, ...(terms.parts ?? []).flat()].includes(key),
      )
    yield* this.nesting.members((key) =>
      isOuter(key) ? this.beside(key, scope, []) : this.record(inner, key),
    )
  }

  private *record(scopes: Scopes, key?: string, mayBeSeveral = false): Reading {
    const { columnar, maxRecordSize, maxHeldSize } = this.settings
    const tooManyValues = (limit: number) => tooMuchHeld('the parallel arrays take', limit)
    const shorten = (bytes: Buffer) => withoutUndescribed(bytes, this.fields, mayBeSeveral)
    const { value, raw, line, problem, isTooLong } = yield* columnar
      ? this.values.take(maxHeldSize, tooManyValues, shorten)
      : this.values.take(maxRecordSize, tooLong, shorten)
    const record = { value, raw, line, problem, scopes, key }
    const split = columnar ? transposed : mayBeSeveral ? recordsIn : Array.isArray(value) && seriesIn
    if (problem || !split) this.sink.add(record)
    else for (const each of split(record, this.fields)) this.sink.add(each)
    if (isTooLong) yield* this.values.skip('')
  }
}

export function readJson(
  settings: JsonSettings,
  fields: readonly RawField[],
  sink: RecordSink,
  follower?: LineFollower,
): DocumentReader {
  const walk = new Walk(settings, fields, sink, follower)
  const reading = walk.documents()
  const reader = {
    write(bytes: Buffer) {
      walk.cursor.append(bytes)
      reading.next()
    },
    end() {
      walk.cursor.hasEnded = true
      reading.next()
    },
  }
  return inUtf8(settings, withLineFeeds(reader))
}
