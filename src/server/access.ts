import { createHash, randomBytes, timingSafeEqual } from 'node:crypto'
import fs from 'node:fs'
import type { IncomingHttpHeaders } from 'node:http'
import { isIP } from 'node:net'
import path from 'node:path'
import { OWN_FOLDER, writeAtomically } from './files.ts'
import { Refusal } from './refusal.ts'

/** The folder's token, made at the first start and readable by its owner alone. */
export function tokenOf(root: string): { token: string; file: string; isNew: boolean } {
  const file = path.join(root, OWN_FOLDER, 'token')
  const kept = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim() : ''
  if (kept) return { token: kept, file, isNew: false }
  const token = randomBytes(24).toString('base64url')
  writeAtomically(file, `${token}\n`, 0o600)
  return { token, file, isNew: true }
}

const digest = (text: string) => createHash('sha256').update(text).digest()

export function checkToken({ authorization = '' }: IncomingHttpHeaders, token: string): void {
  const given = /^bearer +(.+)$/i.exec(authorization)?.[1] ?? ''
  if (!timingSafeEqual(digest(given), digest(token)))
    throw new Refusal(401, "send this server's token as a Bearer token")
}

/** Keeps out pages of other sites, also those whose name has been pointed at this machine. */
export function checkCaller({ host = '', origin }: IncomingHttpHeaders, names: readonly string[]): void {
  const name = host
    .toLowerCase()
    .replace(/:\d+$/, '')
    .replace(/^\[(.*)\]$/, '$1')
  if (name !== 'localhost' && !isIP(name) && !names.includes(name)) {
    throw new Refusal(403, 'this server does not go by that Host. To let it, start serve with --server-name')
  }
  if (origin !== undefined && origin.toLowerCase().replace(/^https?:\/\//, '') !== host.toLowerCase()) {
    throw new Refusal(403, 'requests from a page of another Origin are refused')
  }
}
