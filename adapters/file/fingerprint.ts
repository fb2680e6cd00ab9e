import { hash } from 'node:crypto'
import { readRange } from './content.ts'

/** How many bytes are hashed at each end. */
export const SAMPLE = 1024

/** Identifies the first `length` bytes of a file. The tail tells apart files that start with one header. */
export interface Fingerprint {
  readonly length: number
  readonly head: string
  readonly tail: string
}

export const hashOf = (bytes: Uint8Array) => hash('sha256', bytes, 'base64url').slice(0, 16)

export const readHead = (path: string) => readRange(path, 0, SAMPLE)

export const readTail = (path: string, length: number) =>
  readRange(path, Math.max(0, length - SAMPLE), length)

export const fingerprintOf = (head: Buffer): Fingerprint => ({
  length: head.length,
  head: hashOf(head),
  tail: hashOf(head),
})

export const hasHead = (bytes: Buffer, { length, head }: Fingerprint) =>
  hashOf(bytes.subarray(0, Math.min(length, SAMPLE))) === head

/** Whether the file, whose head this is, starts with the bytes that were fingerprinted. */
export const continues = async (path: string, head: Buffer, known: Fingerprint) =>
  hasHead(head, known) && hashOf(await readTail(path, known.length)) === known.tail
