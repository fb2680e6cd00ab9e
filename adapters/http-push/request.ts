// What a request must be for its body to count as a document.

import { createHash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { unescape as unescapeUrl } from 'node:querystring'
import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import type { Document } from '../../src/plugin.ts'
import { charsetOf } from '../../src/plugin.ts'

/** An answer other than success. */
export class HttpError extends Error {
  readonly status: number
  readonly headers: Readonly<Record<string, string>>

  constructor(status: number, message: string, headers = {}) {
    super(message)
    this.status = status
    this.headers = headers
  }
}

const digest = (text: string) => createHash('sha256').update(text).digest()

function tokenOf({ headers, url = '' }: IncomingMessage): string {
  const [, scheme, value] = /^(bearer|basic) +(.+)$/i.exec(headers.authorization ?? '') ?? []
  if (!scheme) return new URLSearchParams(url.split('?')[1]).get('token') ?? ''
  return scheme.toLowerCase() === 'bearer'
    ? value
    : Buffer.from(value, 'base64')
        .toString()
        .replace(/^[^:]*:/, '')
}

export function documentOf(request: IncomingMessage, url: string, token: string): Document {
  if (!timingSafeEqual(digest(tokenOf(request)), digest(token))) {
    throw new HttpError(401, 'the token is missing or wrong', {
      'www-authenticate': 'Basic realm="streamconnect"',
    })
  }
  const levelsOf = (path: string) =>
    path
      .replace(/\/$/, '')
      .split('/')
      .slice(1)
      .map((level) => unescapeUrl(level))
  const [path] = (request.url ?? '').split('?')
  const [expected, given] = [levelsOf(url.replace(/^https?:\/\/[^/]+/, '')), levelsOf(path)]
  const nameOf = (level: string) => /^\{(.+)\}$/.exec(level)?.[1]
  if (given.length !== expected.length || expected.some((level, i) => !nameOf(level) && level !== given[i])) {
    throw new HttpError(404, 'nothing takes data at this path')
  }
  if (request.method !== 'POST' && request.method !== 'PUT')
    throw new HttpError(405, 'use POST', { allow: 'POST, PUT' })
  const values = expected.flatMap((level, i) =>
    nameOf(level) ? [[nameOf(level) as string, given[i] || null] as const] : [],
  )
  return { position: { path }, values: new Map(values), charset: charsetOf(request.headers['content-type']) }
}

/** `onBytes` is told of each piece that is held, and may refuse it. */
export async function bodyOf(
  request: IncomingMessage,
  limit: number,
  onBytes: (count: number) => void,
): Promise<Buffer> {
  const tooLarge = new HttpError(
    413,
    `the body is larger than ${limit} bytes. Send less at a time, or raise sc:maxBodySize`,
  )
  const encoding = request.headers['content-encoding'] ?? 'identity'
  if (encoding !== 'identity' && encoding !== 'gzip')
    throw new HttpError(415, 'the body must be plain or gzip')
  if (Number(request.headers['content-length']) > limit) throw tooLarge
  const pieces: Buffer[] = []
  let size = 0
  for await (const piece of request.iterator({ destroyOnReturn: false })) {
    size += piece.length
    if (size > limit) throw tooLarge
    onBytes(piece.length)
    pieces.push(piece)
  }
  if (encoding === 'identity') return Buffer.concat(pieces)
  const body = await promisify(gunzip)(Buffer.concat(pieces), { maxOutputLength: limit }).catch(
    ({ code }) => {
      throw code === 'ERR_BUFFER_TOO_LARGE' ? tooLarge : new HttpError(400, 'the body is not valid gzip')
    },
  )
  onBytes(body.length)
  return body
}
