// Looks at what a file sink has written.
import fs from 'node:fs'
import path from 'node:path'
import { contentAt } from '../../src/formats/parquet/content.ts'
import { ParquetFile } from '../../src/formats/parquet/reader.ts'

/** Hidden ones too, by their paths within the folder. */
export const filesIn = (folder) =>
  (fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }) : [])
    .filter((name) => fs.statSync(path.join(folder, name), { throwIfNoEntry: false })?.isFile())
    .sort()

export function parquetRecords(file) {
  const parquet = new ParquetFile(contentAt(file), 1 << 28)
  return [...parquet.records(parquet.names)]
}
