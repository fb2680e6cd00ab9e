import type { Catalogue } from '../core/catalogue.ts'
import { avro } from './avro/decoder.ts'
import { csv } from './csv/decoder.ts'
import { json } from './json/decoder.ts'
import { senml } from './senml/decoder.ts'
import { text } from './text.ts'
import { xlsx } from './xlsx/decoder.ts'
import { xml } from './xml/decoder.ts'

export const builtInFormats: Partial<Catalogue> = {
  formats: { Csv: csv, Json: json, Text: text, SenML: senml, Xml: xml, Xlsx: xlsx, Avro: avro },
}
