// Tells the format from the bytes, never from a file's name.
import { decodeFile } from '../core/encoding.ts'
import { UsageError } from '../core/errors.ts'
import type { SampledDocument } from '../runtime/sample.ts'
import { otherEncodingOf } from './encoding.ts'
import { type Hints, question, type Survey } from './survey.ts'
import { surveyText } from './table/text.ts'
import { surveyWorkbook } from './table/workbook.ts'
import { commonest } from './tally.ts'
import { surveyAvro } from './tree/avro.ts'
import { surveyInfluxLines } from './tree/influx.ts'
import { surveyJson } from './tree/json.ts'
import { surveyParquet } from './tree/parquet.ts'
import { surveyXml } from './tree/xml.ts'

const UNREADABLE = [
  [/^\xd0\xcf.\xe0/, 'an old Excel file, or one with a password. Save it as .xlsx or CSV'],
  [/^\p{Cc}\x8b/u, 'packed with gzip. Unpack it, or give a file whose name ends in .gz'],
  [/^[\w.$]+\([{[]\s*["{[]/, 'JSON inside a call, or JSONP. Ask for it without the callback'],
  [/^%PDF/, 'a PDF. Export the readings as CSV'],
  [/^\s*<(!doctype html|html)/i, 'a web page. Give the address of the data itself'],
] as const

function kindOf(text: string) {
  const head = text.slice(0, 4000)
  if (/^\s*(\{\s*["}]|\[\s*([{[\]]|$))/.test(head)) return 'json'
  if (/^\s*<[?!\p{L}_]/u.test(head) && /<\?xml|<\/|\/>/.test(text)) return 'xml'
  if (/^(\/[/*]|```).*\s+[{[]\s*["{[]/.test(head)) return 'json'
  // A capture may start in the middle of a line.
  return /^.*\r?\n\{".*\}\s*(\n\{"|$)/.test(head) ? 'json' : 'text'
}

export async function surveyOf(sample: readonly SampledDocument[], hints: Hints): Promise<Survey> {
  const head = sample[0].bytes.toString('latin1', 0, 200)
  if (head.startsWith('Obj\x01') || sample.some(({ document }) => document.schema)) return surveyAvro(sample)
  if (/^PAR[1E].*?(?!\s)\p{Cc}/su.test(head)) return surveyParquet(sample)
  if (head.startsWith('\0\0') && 'topic' in sample[0].document.position)
    throw new UsageError(
      'the records start with the id of a schema in a Schema Registry. Name it with --registry, or as sc:registry',
    )
  for (const [mark, what] of UNREADABLE) if (mark.test(head)) throw new UsageError(`the sample is ${what}`)
  if (head.startsWith('PK\x03\x04')) return surveyWorkbook(sample[0], hints)

  const { bytes, document } = sample[0]
  const encoding =
    hints.encoding || document.charset || /^\s*<\?xml/.test(head) ? undefined : otherEncodingOf(bytes)
  const survey = await surveyOfText(sample, { ...hints, encoding: encoding ?? hints.encoding })
  if (!encoding) return survey
  survey.format.terms.encoding = encoding
  survey.format.doubts.push(
    question(
      'encoding',
      `the text is not UTF-8, and its encoding is taken to be ${encoding}. If the names look wrong`,
      {
        withFlag: ', give --encoding',
        inForm: ', give the encoding',
      },
    ),
  )
  return survey
}

async function surveyOfText(sample: readonly SampledDocument[], hints: Hints): Promise<Survey> {
  const documents = sample.map(({ bytes, isWhole }) => ({ text: decodeFile(bytes, hints.encoding), isWhole }))
  const start = documents[0].text.slice(0, 4000).replace(/\0+/g, '\0')
  if ((start.match(/(?!\s)\p{Cc}/gu)?.length ?? 0) > 2 + start.length / 50)
    throw new UsageError(
      'the sample is not text. guess reads CSV, JSON, SenML, XML, xlsx, Parquet, Avro with its schema, and bare values',
    )
  const kinds = documents.map(({ text }) => kindOf(text))
  // Devices send words such as "online" beside their readings.
  const kind = commonest(kinds.filter((each, i) => each !== 'text' || /\d/.test(documents[i].text)))
  if (kind === 'xml') return surveyXml(sample, hints)
  if (kind !== 'json') return surveyInfluxLines(documents) ?? surveyText(documents)
  const survey = surveyJson(documents, hints)
  const { unitsAt } = sample[sample.length - 1].document
  if (!unitsAt || survey.format.terms.records) return survey
  return {
    ...survey,
    columns: survey.columns.map((column) => ({ ...column, unit: unitsAt(column.path)[0] })),
  }
}
