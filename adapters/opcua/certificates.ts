// Keys and trust come from the model's files alone. They are read for each connection, so renewing needs no restart.
import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { isIP } from 'node:net'
import { FatalError, messageOf, show } from '../../src/plugin.ts'
import type { OpcUaSettings } from './settings.ts'

export interface Identity {
  readonly chain: readonly X509Certificate[]
  readonly key: KeyObject
}

function using<Result>(file: string, term: string, read: (bytes: Buffer) => Result): Result {
  try {
    return read(readFileSync(file))
  } catch (error) {
    throw new FatalError(`cannot use ${file} as sc:${term}: ${messageOf(error)}`)
  }
}

const readCertificates = (file: string, term: string) =>
  using(file, term, (bytes) => {
    const blocks = bytes
      .toString('latin1')
      .match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g)
    try {
      return (blocks ?? [bytes]).map((each) => new X509Certificate(each))
    } catch {
      throw new Error('it holds no certificate, as PEM or DER')
    }
  })

export function readIdentity(
  settings: OpcUaSettings,
  certTerm: 'certFile' | 'userCertFile',
  keyTerm: 'keyFile' | 'userKeyFile',
): Identity | undefined {
  const { [certTerm]: certFile, [keyTerm]: keyFile, keyPassword: passphrase = '' } = settings
  if (!certFile) return undefined
  const chain = readCertificates(certFile, certTerm)
  const key = using(keyFile ?? certFile, keyTerm, (bytes) => {
    try {
      return createPrivateKey({ key: bytes, passphrase })
    } catch {
      throw new Error('it holds no private key as PEM, or sc:keyPassword does not open it')
    }
  })
  const refusal = (why: string) => new FatalError(`cannot use ${certFile} as sc:${certTerm}: ${why}`)
  if (!chain[0].checkPrivateKey(key)) throw refusal(`the key in sc:${keyTerm} does not belong to it`)
  if (key.asymmetricKeyType !== 'rsa') throw refusal('its key must be RSA')
  if (certTerm === 'certFile' && !chain[0].subjectAltName?.includes('URI:'))
    throw refusal('OPC UA needs a URI in its subjectAltName, such as URI:urn:gateway:streamconnect')
  return { chain, key }
}

const hasSigned = (issuer: X509Certificate, certificate: X509Certificate) =>
  issuer.ca && certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey)

/** From the first of the chain to the trusted authority that it leads to, if there is one. */
function pathToAuthority(chain: readonly X509Certificate[], trusted: readonly X509Certificate[]) {
  for (const [i, certificate] of chain.entries()) {
    if (i > 0 && !hasSigned(certificate, chain[i - 1])) break
    const authority = trusted.find((each) => hasSigned(each, certificate))
    if (authority) return [...chain.slice(0, i + 1), authority]
  }
  return undefined
}

/** Throws unless the server's certificate is in the trust list, or an authority there has signed it for this host. */
export function verifyServer(ders: readonly Buffer[], settings: OpcUaSettings, now: number): void {
  const { insecure, trustFile = [], trustFingerprint = [], url } = settings
  if (insecure) return
  const chain = ders.map((der) => new X509Certificate(der))
  const [own] = chain
  const trusted = trustFile.flatMap((file) => readCertificates(file, 'trustFile'))
  const digits = (fingerprint: string) => fingerprint.replaceAll(':', '').toLowerCase()
  const pinned = [...trustFingerprint, ...trusted.map((each) => each.fingerprint256)].map(digits)
  if (pinned.includes(digits(own.fingerprint256))) return

  const path = pathToAuthority(chain, trusted)
  const pin = `sc:trustFingerprint "${digits(own.fingerprint256)}"`
  if (!path)
    throw new FatalError(
      `the server's certificate ${show(own.subject?.replaceAll('\n', ', ') ?? '')} is not trusted. Name it with sc:trustFile, or compare its fingerprint with the server's own and set ${pin}`,
    )
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '')
  if (!(isIP(host) ? own.checkIP(host) : own.checkHost(host)))
    throw new FatalError(
      `the server's certificate is not for ${host}. In sc:url, use the name that it is for, or set ${pin}`,
    )
  const lapsed = path.find((each) => now < Date.parse(each.validFrom) || now > Date.parse(each.validTo))
  if (lapsed)
    throw new Error(`a certificate of the server is valid only from ${lapsed.validFrom} to ${lapsed.validTo}`)
}
