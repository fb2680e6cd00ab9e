import { constants, createReadStream, openSync } from 'node:fs'
import { Socket } from 'node:net'
import { addAbortSignal, type Readable } from 'node:stream'
import type { Delivery } from '../../src/plugin.ts'
import { NOTHING } from './content.ts'
import { statOf } from './listing.ts'

function openPipe(path: string): Readable {
  if (path === '/dev/stdin') return process.stdin
  if (!statOf(path)?.isFIFO()) return createReadStream(path)
  // A blocking read could not be given up, and would keep the process from stopping.
  return new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false })
}

/** Reads a pipe or a device until its writer closes it. It has no position: what is read is gone. */
export async function* readPipe(
  path: string,
  strict: boolean,
  signal: AbortSignal,
): AsyncGenerator<Delivery> {
  const document = { position: { file: path }, strict }
  for await (const bytes of addAbortSignal(signal, openPipe(path)))
    yield { chunks: [{ document, bytes, last: false }] }
  yield { chunks: [{ document, bytes: NOTHING, last: true }] }
}
