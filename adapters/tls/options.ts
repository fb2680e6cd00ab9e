import { readFileSync } from 'node:fs'
import { createSecureContext } from 'node:tls'
import { FatalError, messageOf } from '../../src/plugin.ts'
import type { TlsSettings } from './index.ts'

/** As `tls.connect` takes them. */
export interface TlsOptions {
  readonly ca?: string
  readonly cert?: string
  readonly key?: string
  readonly passphrase?: string
  readonly rejectUnauthorized: boolean
}

const ADVICE: readonly (readonly [code: RegExp, advice: string])[] = [
  [
    /ALERT_(CERTIFICATE_|\w+_CERTIFICATE|UNKNOWN_CA)/,
    'The server wants a client certificate that it trusts. Check sc:certFile',
  ],
  [
    /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|CERT_SIGNATURE/,
    'Name the authority that signed it with sc:caFile',
  ],
  [/CERT_ALTNAME/, 'In sc:url, use the name that the certificate is for'],
  [/WRONG_VERSION_NUMBER/, 'The server does not speak TLS on this port. Check sc:url'],
]

function readPem(path: string | undefined, term: string): string | undefined {
  if (path === undefined) return undefined
  try {
    const text = readFileSync(path, 'utf8').replace(/^\ufeff/, '')
    if (text.includes('-----BEGIN ')) return text
    throw new Error('it is not in PEM format. Convert it with openssl')
  } catch (error) {
    throw new FatalError(`cannot use ${path} as sc:${term}: ${messageOf(error)}`)
  }
}

/** Call it for each connection, so that a renewed certificate needs no restart. */
export function readTlsOptions({
  caFile,
  certFile,
  keyFile,
  keyPassword,
  insecure,
}: TlsSettings): TlsOptions {
  const cert = readPem(certFile, 'certFile')
  const identity = cert ? { cert, key: readPem(keyFile, 'keyFile') ?? cert, passphrase: keyPassword } : {}
  try {
    if (cert) createSecureContext(identity)
  } catch (error) {
    const advice = 'Check that sc:keyFile and sc:keyPassword belong to it'
    throw new FatalError(`cannot use the client certificate ${certFile}: ${messageOf(error)}. ${advice}`)
  }
  return { ...identity, ...(caFile && { ca: readPem(caFile, 'caFile') }), rejectUnauthorized: !insecure }
}

/** A fault in the model's TLS terms becomes fatal. Any other, such as an expired server certificate, is retried. */
export function explainedTls(error: unknown): unknown {
  const { code, reason, cause } = error as { code?: unknown; reason?: string; cause?: { reason?: string } }
  const clue = `${code} ${messageOf(error).toUpperCase().replaceAll(' ', '_')}`
  const advice = ADVICE.find(([pattern]) => pattern.test(clue))?.[1]
  if (!advice || error instanceof FatalError) return error
  return new FatalError(`TLS failed: ${reason ?? cause?.reason ?? messageOf(error).trim()}. ${advice}`)
}
