import { execFile } from 'node:child_process'
import path from 'node:path'
import { promisify } from 'node:util'
import { pythonWithClients } from '../../../scripts/services/python.mjs'
import { stringifyExactly } from '../../../src/formats/json/exact.ts'

/** The results of these calls of clients.py, each given as `[function, arguments]`. */
export async function python(calls) {
  const script = path.join(import.meta.dirname, 'clients.py')
  const running = promisify(execFile)(pythonWithClients(), [script], { maxBuffer: 1 << 28 })
  running.child.stdin.end(stringifyExactly(calls))
  return JSON.parse((await running).stdout)
}
