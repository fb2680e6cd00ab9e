// Walks through JSON text to its records, and holds no more than one of them at a time.

import { inUtf8 } from '../../core/encoding.ts'
import type { DocumentReader, FormatSettings, RawField } from '../../core/format.ts'
import { isFloat, type Path } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import { COMMA, FIRST_OF_MARK, OPEN_ARRAY, OPEN_OBJECT } from '../bytes/ascii.ts'
import { withLineFeeds } from '../bytes/lines.ts'
import { tooLong, tooMuchHeld } from '../limits.ts'
import { ANY_NAME, CLOSED, type Tree } from '../tree/values.ts'
import { outerNames, type RecordSink } from '../tree/waiting-room.ts'
import { Cursor, ENDED, type Reading } from './cursor.ts'
import type { LineFollower } from './line-follower.ts'
import { Nesting } from './nesting.ts'
import { ProvisionalSink } from './provisional.ts'
import { keysOf, recordsIn, seriesIn, transposed } from './reshape.ts'
import { withoutUndescribed } from './undescribed.ts'
import { Broken, NOT_JSON, ValueReader } from './values.ts'

export interface JsonSettings extends FormatSettings {
  readonly records?: Path
  readonly keyName?: string
  readonly columnar?: boolean
  /** For a record that is read again alone: what `sc:keyName` got. */
  readonly label?: string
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
  private readonly sink: ProvisionalSink
  /** What the last `"*"` stands for at present. */
  private label?: string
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
    this.sink = new ProvisionalSink(sink)
    this.label = settings.label
    this.path = settings.records ?? []
    this.outerNames = outerNames(fields)
    this.values = new ValueReader(this.cursor, settings.maxDepth, !fields.every(({ type }) => isFloat(type)))
    this.nesting = new Nesting(this.cursor, this.values, settings.maxRecordSize, this.sink)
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
      const count = yield* nesting.items((i) => {
        if (step === ANY_NAME) this.label = String(i)
        const isTaken = i === step || step === ANY_NAME
        return isMeant(i) ? this.descend(depth + Number(isTaken), scopes, seen) : values.skip()
      })
      if (count === 0) this.hasFoundRecords = true
    } else if (first !== OPEN_OBJECT) yield* values.skip()
    else {
      const scope: Tree = Object.create(null)
      if (scopes.length > 0 && typeof this.path[depth - 1] === 'string')
        (scopes.at(-1) as Tree)[this.path[depth - 1]] = scope
      const inner = [...scopes, scope]
      if (step === ANY_NAME) yield* this.everyMember(depth, inner, seen)
      else
        yield* nesting.members((key) =>
          key === String(step) ? this.descend(depth + 1, inner) : this.beside(key, scope, seen),
        )
      this.close(scope)
      if (depth === 0) this.sink.finish(true)
    }
  }

  private close(scope: Tree): void {
    Object.defineProperty(scope, CLOSED, { value: true })
    this.sink.reconsider()
  }

  /** Follows each member that could hold records, unless one is really called `*`. */
  private *everyMember(depth: number, scopes: Scopes, seen: string[]): Reading {
    const { cursor, sink } = this
    let [isLiteral, isEmpty] = [false, true]
    sink.begin()
    try {
      yield* this.nesting.members((key) => {
        const opens = [OPEN_ARRAY, OPEN_OBJECT].includes(cursor.peekNow() as number)
        isEmpty = false
        if (key === ANY_NAME) {
          isLiteral = true
          sink.retract()
        } else if (isLiteral || !opens || this.isOuter(key))
          return this.beside(key, scopes[scopes.length - 1], seen)
        this.label = isLiteral ? undefined : key
        return this.descend(depth + 1, scopes)
      })
    } finally {
      sink.end()
    }
    if (isEmpty) this.hasFoundRecords = true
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
    const { columnar } = this.settings
    const keyName = this.label === undefined && this.settings.keyName
    this.hasFoundRecords = true
    if (first === OPEN_ARRAY && !keyName) yield* this.nesting.items(() => this.record(scopes), true)
    else if (first === OPEN_ARRAY) yield* this.nesting.items((index) => this.item(scopes, String(index)))
    else if (keyName && !columnar) yield* first === OPEN_OBJECT ? this.keyed(scopes) : this.record(scopes)
    else yield* this.record(scopes, undefined, scopes.length > 0)
  }

  private isOuter = (key: string) =>
    this.fields.some(({ path, terms, isUnit }) =>
      isUnit
        ? terms.parts?.[0][0] === key
        : terms.outer && [...path, ...(terms.parts ?? []).flat()].includes(key),
    )

  /** Under `sc:keyName`, an item of an array is a record if it has a described value, and else an object of records. */
  private *item(scopes: Scopes, index: string): Reading {
    const { sink, cursor } = this
    const { line } = cursor
    if ((yield* cursor.peek()) !== OPEN_OBJECT) return yield* this.record(scopes, undefined, false, index)
    const own: Tree = Object.create(null)
    sink.begin()
    try {
      const scope = yield* this.keyed(scopes, own)
      if (Object.keys(own).length === 0) return
      sink.retract()
      sink.add({ value: { ...scope, ...own }, line, scopes, label: index })
    } finally {
      sink.end()
    }
  }

  /** A member under a described name goes into `own`, unless it is an object where one value is described. */
  private *described(key: string, own: Tree, scopes: Scopes): Reading {
    const isNested = this.fields.some(({ path, terms }) =>
      [path, ...(terms.parts ?? [])].some((steps) => steps[0] === key && steps.length > 1),
    )
    if (!isNested && (yield* this.cursor.peek()) === OPEN_OBJECT) return yield* this.record(scopes, key)
    const { value, problem } = yield* this.values.take(this.settings.maxRecordSize, tooLong)
    if (problem) throw new Broken(`${show(key)}: ${problem}`)
    own[key] = value
  }

  /** An object of records. Its members that are outer values are not records, and are what it gives. */
  private *keyed(scopes: Scopes, own?: Tree): Reading<Tree> {
    const scope: Tree = Object.create(null)
    if (scopes.length > 0) (scopes.at(-1) as Tree)[this.path.at(-1) as string] = scope
    const inner = [...scopes, scope]
    const described = own ? keysOf(this.fields) : []
    yield* this.nesting.members((key) => {
      if (this.isOuter(key)) return this.beside(key, scope, [])
      return own && described.includes(key) ? this.described(key, own, inner) : this.record(inner, key)
    })
    this.close(scope)
    return scope
  }

  private *record(scopes: Scopes, key?: string, mayBeSeveral = false, label = this.label): Reading {
    const { columnar, maxRecordSize, maxHeldSize } = this.settings
    const tooManyValues = (limit: number) => tooMuchHeld('the parallel arrays take', limit)
    const shorten = (bytes: Buffer) => withoutUndescribed(bytes, this.fields, mayBeSeveral)
    const { value, raw, line, problem, isTooLong } = yield* columnar
      ? this.values.take(maxHeldSize, tooManyValues, shorten)
      : this.values.take(maxRecordSize, tooLong, shorten)
    const record = { value, raw, line, problem, scopes, key, label }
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
