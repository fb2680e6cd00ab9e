import type { Encoding } from '../../core/format.ts'
import { Pairing } from '../pairing.ts'
import { parseSchema } from './schema.ts'
import { toAvroSchema } from './schema-of.ts'

/** A file is a container. A message is a bare record, under the schema that `describe --as avro` prints. */
export const avroEncoding: Encoding = {
  mediaType: 'application/avro',
  terms: [],

  async create(_, eventSchema, medium) {
    const { writeContainer } = await import('./container.ts')
    const { createAvroEncoder } = await import('./writer.ts')
    // Rewording a comment must not make it another file.
    const schema = JSON.stringify(toAvroSchema(eventSchema), (key, value) =>
      key === 'doc' ? undefined : value,
    )
    const records = createAvroEncoder(eventSchema.event, parseSchema([schema]), new Pairing(false))
    return medium === 'file' ? writeContainer(schema, records) : records
  },
}
