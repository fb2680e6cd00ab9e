// A queue holds events as JSON or as columns, whichever its sink takes more cheaply. Neither is in the sink's format,
// and each gives the other. So a dead letter can be read, a queue can move to any sink, and intake goes on while a
// schema registry is down.
import { allRows, type Batch, type Column } from '../../core/batch.ts'
import {
  type EventSchema,
  instantOf,
  partOf,
  type Rows,
  type Slot,
  slotsOf,
} from '../../core/event-schema.ts'
import { isFloat, leavesOf } from '../../core/schema.ts'
import { eventBytes, type Parcel } from '../../core/sink.ts'
import { createJsonEncoder, type Encoded } from '../../formats/json/encoder.ts'
import { parseExactly } from '../../formats/json/exact.ts'
import { stringify } from '../../formats/json/stringify.ts'
import type { QueuedParcel } from '../../store/store.ts'

export function pick(column: Column, rows: ArrayLike<number>): Column {
  const picked = column instanceof Float64Array ? new Float64Array(rows.length) : new Array(rows.length)
  for (let i = 0; i < rows.length; i++) picked[i] = column[rows[i]]
  return picked
}

/** The live rows of the columns that are published. Hidden ones are left empty. */
export function publishedColumns({ columns, rows }: Batch, { event }: EventSchema): Column[] {
  const published = new Set(leavesOf(event).map(({ column }) => column))
  return columns.map((column, index) => (published.has(index) ? pick(column, rows) : []))
}

/** A copy with the events as JSON, which is written only if it is read. */
export function withJson(queued: QueuedParcel, { event }: EventSchema): Parcel {
  if (!('columns' in queued)) return { ...queued }
  const { columns, ...rest } = queued
  let json: Encoded | undefined
  const encoded = () => (json ??= createJsonEncoder(event)({ columns, rows: allRows(rest.times.length) }))
  return {
    ...rest,
    get bytes() {
      return encoded().bytes
    },
    get ends() {
      return encoded().ends
    },
  }
}

function valueIn(event: unknown, { path, shape }: Slot): unknown {
  const value = path.reduce(partOf, event)
  if (value === null || shape.kind === 'list') return value
  // A large double has the spelling of an integer.
  return shape.type === 'dateTime' ? instantOf(value) : isFloat(shape.type) ? Number(value) : value
}

export function toRows(queued: QueuedParcel, schema: EventSchema): Rows {
  const count = queued.times.length
  const parsed = (jsonAt: (row: number) => string) =>
    Array.from(queued.times, (_, row) => parseExactly(jsonAt(row)))
  const slots = slotsOf(schema.event)
  if ('columns' in queued) {
    const columns = slots.map(({ shape }) =>
      shape.kind === 'leaf'
        ? queued.columns[shape.column]
        : parsed((row) => stringify(shape, queued.columns, row, [])),
    )
    return { schema, count, columns }
  }
  const events = parsed((row) => eventBytes(queued, row).toString())
  return { schema, count, columns: slots.map((slot) => events.map((event) => valueIn(event, slot))) }
}
