// A plugin with a sink of rows and a format with a footer, written against the public API alone.
import { FatalError, messageFormat, rowsOf, slotsOf, valueAt } from '../../src/plugin.ts'

export const namesOf = (schema) => slotsOf(schema.event).map(({ path }) => path.join('_'))

function recordsOf({ schema, columns, count }) {
  const names = namesOf(schema)
  return Array.from({ length: count }, (_, row) =>
    Object.fromEntries(names.map((name, i) => [name, valueAt(columns[i], row)])),
  )
}

/** Stores the queue's sequence with the rows, as a database would in one transaction. */
export function database({ isExact = true } = {}) {
  const self = { isDown: false, refuses: () => false }
  self.clear = () => Object.assign(self, { rows: [], schemas: [], sequences: new Map() })
  self.sink = {
    medium: 'rows',
    url: {
      schemes: { tbl: 7001, 'tbl+tls': 7002 },
      usage: 'tbl://server',
      terms: (server) => (server.endsWith('//') ? undefined : { server }),
    },
    label: ({ server }) => server,
    check: ({ maxColumns }, schema) =>
      namesOf(schema).length > maxColumns
        ? [{ term: 'maxColumns', message: `${schema.name} has ${namesOf(schema)}` }]
        : [],
    create: async (settings, { clientId, schemas }) => ({
      open: async () => void Object.assign(self, { settings, opened: schemas }),
      async write(parcels, sequence) {
        if (self.isDown) throw new FatalError('it is down')
        const done = isExact ? (self.sequences.get(clientId) ?? 0) : 0
        const refusals = []
        for (const parcel of parcels.filter((_, i) => sequence + i >= done)) {
          self.schemas.push(rowsOf(parcel).schema)
          for (const [index, record] of recordsOf(rowsOf(parcel)).entries()) {
            if (self.refuses(record)) refusals.push({ parcel, index, reason: 'it breaks a constraint' })
            else self.rows.push(record)
          }
        }
        self.sequences.set(clientId, sequence + parcels.length)
        return refusals
      },
      async close() {},
    }),
  }
  return self.clear()
}

/** The last line lists each part's place and count of records. As in Parquet, nothing can be read without it. */
export const INDEX = {
  add: (parts = [], { offset, length, summary }) => [...parts, [offset, length, summary]],
  bytes: (parts = []) => Buffer.from(`\n${JSON.stringify(parts)}`),
}

export function indexedFile(records) {
  const part = Buffer.from(JSON.stringify(records))
  return Buffer.concat([part, INDEX.bytes([[0, part.length, records.length]])])
}

export function readIndexed(bytes) {
  return JSON.parse(bytes.subarray(bytes.lastIndexOf('\n'))).flatMap(([offset, length, count]) => {
    const records = JSON.parse(bytes.subarray(offset, offset + length))
    if (records.length !== count) throw new Error('the index is wrong')
    return records
  })
}

function encodeRows(rows, refuse) {
  const taken = recordsOf(rows).filter(({ v }, row) => v !== 13 || refuse(row, 'it is unlucky'))
  return { bytes: Buffer.from(JSON.stringify(taken)), summary: taken.length }
}

/** `encoder` replaces members of the format's encoder. */
export const typed = ({ sink } = database(), encoder = {}) => ({
  name: 'typed',
  terms: [new URL('typed.ttl', import.meta.url)],
  sinks: { Table: sink },
  formats: {
    Indexed: messageFormat({
      decode: readIndexed,
      encoding: {
        mediaType: 'application/octet-stream',
        terms: [],
        create: async (_, schema) => ({
          head: Buffer.from(`${namesOf(schema)};`),
          encodeRows,
          footer: INDEX,
          ...encoder,
        }),
      },
    }),
  },
})
