import type { Catalogue } from '../core/catalogue.ts'
import { avro } from './avro/decoder.ts'
import { binary } from './binary/decoder.ts'
import { csv } from './csv/decoder.ts'
import { influxLine } from './influxline/decoder.ts'
import { json } from './json/decoder.ts'
import { parquet } from './parquet/decoder.ts'
import { senml } from './senml/decoder.ts'
import { sosa } from './sosa/encoder.ts'
import { text } from './text/decoder.ts'
import { xlsx } from './xlsx/decoder.ts'
import { xml } from './xml/decoder.ts'

/** Each has a folder, named as its class in lower case, with its `terms.ttl`. */
const formats = {
  Csv: csv,
  Json: json,
  Text: text,
  SenML: senml,
  Xml: xml,
  Xlsx: xlsx,
  Avro: avro,
  Parquet: parquet,
  Binary: binary,
  InfluxLine: influxLine,
  Sosa: sosa,
}

const folders = ['.', ...Object.keys(formats).map((type) => type.toLowerCase())]

export const builtInFormats: Partial<Catalogue> = {
  terms: folders.map((folder) => new URL(`${folder}/terms.ttl`, import.meta.url)),
  formats,
}
