// Writes events under an Avro schema, their own or another's, and finds beforehand what does not fit it.
import { Unusable } from '../../core/errors.ts'
import { type PlainEvent, partOf, type RowColumn, valueAt } from '../../core/event-schema.ts'
import type { RowEncoder } from '../../core/format.ts'
import { type Field, formatPath, type Path, type Shape, type Structure } from '../../core/schema.ts'
import { listOf, show } from '../../core/text.ts'
import { describeShape, Pairing } from '../pairing.ts'
import { Output } from './binary.ts'
import { writeDefault } from './defaults.ts'
import { scalarWriter } from './scalar-writer.ts'
import { type AvroField, type AvroRecord, type AvroType, branchesOf } from './schema.ts'
import { avroName, fieldsOfTuple } from './schema-of.ts'

/** Gives the reason if it cannot write the value. */
type Write = (value: unknown, output: Output) => string | undefined

function describeType(type: AvroType): string {
  if (type.kind === 'union') return listOf(type.branches.map(describeType), 'or')
  if (type.kind === 'enum') return `one of ${listOf(type.symbols.map(show))}`
  if (!('logical' in type)) return type.kind
  return type.logical === 'decimal' ? `decimal(${type.precision}, ${type.scale})` : `${type.logical}`
}

/** What is written where the sensor lacks the field: its default, or else null if that is allowed. */
function absenceOf({ type, fallback = null }: AvroField): Buffer | undefined {
  const output = new Output()
  return writeDefault(type, fallback, output) ? output.take() : undefined
}

const holdsCounts = (type: AvroType): boolean =>
  branchesOf(type).some((each) =>
    each.kind === 'array' ? holdsCounts(each.items) : each.kind === 'long' && !each.logical,
  )

/** A field's unit holds for each item of its array, and for a time that it takes as a bare count. */
function checkUnits(shape: Shape, field: AvroField, path: Path, pairing: Pairing): void {
  if (shape.kind === 'list') checkUnits(shape.items, field, path, pairing)
  else if (shape.kind === 'tuple')
    for (const [i, element] of shape.elements.entries()) checkUnits(element, field, [...path, i], pairing)
  else if (shape.kind === 'leaf' && shape.type === 'dateTime' && holdsCounts(field.type))
    pairing.unit({ ...shape, type: 'long', unit: 'MilliSEC' }, field.units, path)
  else pairing.unit(shape, field.units, path)
}

function recordWriter(ours: readonly Field[], type: AvroRecord, path: Path, pairing: Pairing): Write {
  const absences = type.fields.map(absenceOf)
  const wanted = type.fields.map(({ name, otherNames }, i) => ({
    names: [name, ...otherNames],
    isOptional: absences[i] !== undefined,
  }))
  const writers = pairing.fields(ours, wanted, path, avroName).map((field, i): Write => {
    if (!field) return (_, output) => void output.raw(absences[i] as Buffer)
    const { name, shape } = field
    const position = ours.indexOf(field)
    checkUnits(shape, type.fields[i], [...path, name], pairing)
    const write = writerOf(shape, type.fields[i].type, [...path, name], pairing)
    return (value, output) => write(Array.isArray(value) ? value[position] : partOf(value, name), output)
  })
  return (value, output) => {
    for (const write of writers) {
      const why = write(value, output)
      if (why) return why
    }
    return undefined
  }
}

const arrayWriter =
  (writerAt: (index: number) => Write): Write =>
  (value, output) => {
    const items = value as unknown[]
    if (items.length > 0) output.long(items.length)
    for (const [index, item] of items.entries()) {
      const why = writerAt(index)(item, output)
      if (why) return why
    }
    return void output.long(0)
  }

/** For values other than null. Nothing if the type is of another kind altogether. */
function branchWriter(shape: Shape, type: AvroType, path: Path, pairing: Pairing): Write | undefined {
  if (shape.kind === 'leaf') {
    const write = scalarWriter(shape, type)
    const why = (value: unknown) => `${formatPath(path)}: ${show(value)} does not fit ${describeType(type)}`
    return write && ((value, output) => (write(value, output) ? undefined : why(value)))
  }
  if (type.kind === 'record' && shape.kind !== 'list')
    return recordWriter(shape.kind === 'tuple' ? fieldsOfTuple(shape) : shape.fields, type, path, pairing)
  if (type.kind !== 'array' || shape.kind === 'structure') return undefined
  const writers =
    shape.kind === 'list'
      ? [writerOf(shape.items, type.items, path, pairing)]
      : shape.elements.map((element, i) => writerOf(element, type.items, [...path, i], pairing))
  return arrayWriter((index) => writers[index] ?? writers[0])
}

function writerOf(shape: Shape, type: AvroType, path: Path, pairing: Pairing): Write {
  const branches = branchesOf(type)
  const candidates = branches.flatMap((branch, index) => {
    const trial = new Pairing(pairing.isLax)
    const write = branchWriter(shape, branch, path, trial)
    return write ? { index, write, mismatches: trial.mismatches, isRough: branch.kind === 'float' } : []
  })
  const fitting = candidates
    .filter(({ mismatches }) => mismatches.length === 0)
    .sort((a, b) => Number(a.isRough) - Number(b.isRough))
  if (candidates.length === 0)
    pairing.note(path, `the sensor has ${describeShape(shape)}, and the subject has ${describeType(type)}`)
  else if (fitting.length === 0) pairing.mismatches.push(...candidates[0].mismatches)

  const nullAt = branches.findIndex(({ kind }) => kind === 'null')
  return (value, output) => {
    if (value === null)
      return nullAt < 0
        ? `${formatPath(path)} is missing, which its schema forbids`
        : void output.long(nullAt)
    const { length } = output
    let why: string | undefined
    for (const { index, write } of fitting) {
      output.length = length
      why = write(value, type.kind === 'union' ? output.long(index) : output)
      if (!why) break
    }
    return why
  }
}

/** `pairing` is told of each mismatch. With any, the result must not be used. */
export function createAvroWriter(event: Structure, type: AvroType, pairing: Pairing) {
  const write = writerOf(event, type, [], pairing)
  const output = new Output()
  return (values: PlainEvent): Buffer | Unusable => {
    output.length = 0
    const why = write(values, output)
    return why ? new Unusable(why) : output.take()
  }
}

/** Gives a row with each structure as an array of its fields, which it reuses. It takes its slots' columns off the list. */
function rowReader(shape: Shape, columns: RowColumn[]): (row: number) => unknown {
  if (shape.kind === 'leaf' || shape.kind === 'list') {
    const column = columns.shift() as RowColumn
    return (row) => valueAt(column, row)
  }
  const parts = shape.kind === 'tuple' ? shape.elements : shape.fields.map((field) => field.shape)
  const readers = parts.map((part) => rowReader(part, columns))
  const values: unknown[] = []
  return (row) => {
    for (let i = 0; i < readers.length; i++) values[i] = readers[i](row)
    return values
  }
}

/** As `createAvroWriter`, for many events at once. Each record follows `prefix`. */
export function createAvroEncoder(
  event: Structure,
  type: AvroType,
  pairing: Pairing,
  prefix?: Uint8Array,
): RowEncoder {
  const write = writerOf(event, type, [], pairing)
  const output = new Output()
  return {
    encodeRows({ columns, count }, refuse) {
      const read = rowReader(event, [...columns])
      const ends = new Uint32Array(count)
      for (let row = 0; row < count; row++) {
        const { length } = output
        const why = write(read(row), prefix ? output.raw(prefix) : output)
        if (why) {
          output.length = length
          refuse(row, why)
        }
        ends[row] = output.length
      }
      return { bytes: output.take(), ends }
    },
  }
}
