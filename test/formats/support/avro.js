// avsc, as an Avro library that shares no code with ours.
import { once } from 'node:events'
import avsc from 'avsc'

const bigLong = avsc.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (value) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value) => typeof value === 'bigint',
  compare: (a, b) => Number(a > b) - Number(a < b),
})

/** Its longs are bigints. */
export const typeOf = (schema) =>
  avsc.Type.forSchema(schema, { typeHook: (part) => ((part.type ?? part) === 'long' ? bigLong : undefined) })

export const record = (fields, name = 'Reading') => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([name, type]) =>
    type.field ? { name, ...type.field } : { name, type },
  ),
})

/** A container file with one block for each list of values. */
export function container(schema, blocks, { codec = 'null', pack = (bytes) => bytes } = {}) {
  const [type, marker] = [typeOf(schema), Buffer.from('0123456789abcdef')]
  const terms = { 'avro.schema': JSON.stringify(schema), 'avro.codec': codec }
  return Buffer.concat([
    Buffer.from('Obj\x01'),
    typeOf({ type: 'map', values: 'string' }).toBuffer(terms),
    marker,
    ...blocks.flatMap((values) => [
      typeOf('int').toBuffer(values.length),
      typeOf('bytes').toBuffer(pack(Buffer.concat(values.map((value) => type.toBuffer(value))))),
      marker,
    ]),
  ])
}

export async function readContainer(bytes) {
  const values = []
  const decoder = new avsc.streams.BlockDecoder({ parseHook: typeOf }).on('data', (value) =>
    values.push(value),
  )
  await once(decoder.end(bytes), 'end')
  return values
}
