// A program that reads a whole database, and exits with 0 if it is sound and has the given id.
// It runs as a child, since LMDB meets a truncated file with SIGBUS.
import { lmdb, openDatabase } from './database.ts'
import { decode, isIntact } from './encoding.ts'
import { METADATA_KEY } from './keys.ts'

const [file, id, mode] = process.argv.slice(2)
const database = openDatabase(file, mode === 'read')
const transaction = database.useReadTransaction()
const head = database.get(METADATA_KEY, { transaction }) as Buffer
let isSound = (decode(head) as { id: string }).id === id
for (const { value } of database.getRange({ transaction, start: Buffer.of(0) })) isSound &&= isIntact(value)
transaction.done()

// Only a write reads the list of free pages.
if (isSound && mode === 'write') {
  database.transactionSync(() => {
    database.putSync(METADATA_KEY, head)
    return lmdb().ABORT
  })
}
process.exit(isSound ? 0 : 1)
