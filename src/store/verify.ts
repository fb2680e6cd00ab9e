// A program that reads whole databases, which its standard input lists, and prints a line for each: whether it is
// sound and has the given id. It runs as a child, since LMDB meets a truncated file with SIGBUS.
import fs from 'node:fs'
import { lmdb, openDatabase } from './database.ts'
import { decode, isIntact } from './encoding.ts'
import { METADATA_KEY } from './keys.ts'
import type { Check } from './verification.ts'

function isSound({ file, id, mode }: Check): boolean {
  const database = openDatabase(file, mode === 'read')
  const transaction = database.useReadTransaction()
  const head = database.get(Buffer.from(METADATA_KEY), { transaction }) as Buffer
  let isWhole = (decode(head) as { id: string }).id === id
  for (const { value } of database.getRange({ transaction, start: Buffer.of(0) })) isWhole &&= isIntact(value)
  transaction.done()

  // Only a write reads the list of free pages.
  if (isWhole && mode === 'write') {
    database.transactionSync(() => {
      database.putSync(Buffer.from(METADATA_KEY), head)
      return lmdb().ABORT
    })
  }
  database.close()
  return isWhole
}

for (const check of JSON.parse(fs.readFileSync(0, 'utf8'))) fs.writeSync(1, `${isSound(check)}\n`)
process.exit()
