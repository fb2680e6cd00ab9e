// How a value lies in the store: a checksum, the length of a JSON text, that text, and the bytes of its typed arrays.
// What JSON cannot say is an object `{ "$": [kind, …] }`. Nothing here depends on the version of Node.
import { hash } from 'node:crypto'

const CHECKSUM = 4
const HEAD = CHECKSUM + 4
const TYPED_ARRAYS = { Uint8Array, Uint32Array, Float64Array }

type TypedKind = keyof typeof TYPED_ARRAYS
type Json = null | boolean | number | string | Json[] | { [name: string]: Json }

const checksumOf = (bytes: Buffer) => hash('sha256', bytes.subarray(CHECKSUM), 'buffer').readUInt32BE()

/** A column of keys needs no copy. Unlike `every`, this sees holes. */
function isAllText(items: readonly unknown[]): items is string[] {
  for (let i = 0; i < items.length; i++) if (typeof items[i] !== 'string') return false
  return true
}

export const isIntact = (bytes: Buffer) => bytes.length > HEAD && bytes.readUInt32BE() === checksumOf(bytes)

export function encode(value: unknown): Buffer {
  const blobs: Uint8Array[] = []
  let blobLength = 0

  function typedToJson(array: ArrayBufferView): Json {
    const kind = Buffer.isBuffer(array) ? 'Uint8Array' : array.constructor.name
    if (!(kind in TYPED_ARRAYS)) throw new Error(`a ${kind} cannot be saved`)
    blobs.push(new Uint8Array(array.buffer, array.byteOffset, array.byteLength))
    blobLength += array.byteLength
    return { $: [kind, blobLength - array.byteLength, blobLength] }
  }

  function toJson(each: unknown): Json {
    if (typeof each === 'number') {
      if (Object.is(each, -0)) return { $: ['number', '-0'] }
      return Number.isFinite(each) ? each : { $: ['number', String(each)] }
    }
    if (typeof each === 'string' || typeof each === 'boolean' || each === null) return each
    if (Array.isArray(each)) return isAllText(each) ? each : [...each].map(toJson)
    if (each === undefined) return { $: ['undefined'] }
    if (typeof each === 'bigint') return { $: ['bigint', String(each)] }
    if (ArrayBuffer.isView(each)) return typedToJson(each)
    if (typeof each !== 'object' || Symbol.iterator in each) throw new Error('only plain data can be saved')
    const fields = { ...each } as Record<string, Json>
    for (const name in fields) fields[name] = toJson(fields[name])
    return Object.hasOwn(each, '$') ? { $: ['object', Object.entries(fields)] } : fields
  }

  const text = JSON.stringify(toJson(value))
  const textLength = Buffer.byteLength(text)
  const bytes = Buffer.allocUnsafe(HEAD + textLength + blobLength)
  bytes.writeUInt32BE(textLength, CHECKSUM)
  let at = HEAD + bytes.write(text, HEAD)
  for (const blob of blobs) {
    bytes.set(blob, at)
    at += blob.length
  }
  bytes.writeUInt32BE(checksumOf(bytes))
  return bytes
}

const startOfBlobs = (bytes: Buffer) => HEAD + bytes.readUInt32BE(CHECKSUM)

const jsonIn = (bytes: Buffer) => JSON.parse(bytes.toString('utf8', HEAD, startOfBlobs(bytes)))

/** The result shares no memory with `bytes`. */
export function decode(bytes: Buffer): unknown {
  const blobsAt = startOfBlobs(bytes)
  const objectOf = (entries: [string, Json][]) =>
    Object.fromEntries(entries.map(([name, field]) => [name, fromJson(field)]))

  function fromJson(json: Json): unknown {
    if (typeof json !== 'object' || json === null) return json
    if (Array.isArray(json)) return isAllText(json) ? json : json.map(fromJson)
    if (!Object.hasOwn(json, '$')) return objectOf(Object.entries(json))
    const [kind, content, end] = json.$ as [string, never, number]
    if (kind === 'undefined') return undefined
    if (kind === 'number') return Number(content)
    if (kind === 'bigint') return BigInt(content)
    if (kind === 'object') return objectOf(content)
    const { buffer } = new Uint8Array(bytes.subarray(blobsAt + content, blobsAt + end))
    return new TYPED_ARRAYS[kind as TypedKind](buffer)
  }

  return fromJson(jsonIn(bytes))
}

/** How many items the typed array under this name has, without the copies that decoding the whole would make. */
export function lengthOfField(bytes: Buffer, name: string): number {
  const [kind, start, end] = jsonIn(bytes)[name].$ as [TypedKind, number, number]
  return (end - start) / TYPED_ARRAYS[kind].BYTES_PER_ELEMENT
}
