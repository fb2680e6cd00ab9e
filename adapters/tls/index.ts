// A class gets these terms with `rdfs:subClassOf sc:Tls`.
import type { Catalogue, Objection, Settings } from '../../src/plugin.ts'

export interface TlsSettings extends Settings {
  readonly caFile?: string
  readonly certFile?: string
  readonly keyFile?: string
  readonly keyPassword?: string
  readonly insecure: boolean
}

export function checkTls({ stated, insecure }: TlsSettings, usesTls: boolean): Objection[] {
  const idle = (terms: string[], why: string) =>
    terms
      .filter((term) => stated.terms[term])
      .map((term) => ({ term, message: `sc:${term} has no effect ${why}` }))
  if (!usesTls)
    return idle(
      ['caFile', 'certFile', 'keyFile', 'keyPassword', 'insecure'],
      'without TLS. Check the scheme of sc:url',
    )
  return [
    ...(stated.terms.certFile ? [] : idle(['keyFile', 'keyPassword'], 'without sc:certFile')),
    ...(insecure ? idle(['caFile'], 'with sc:insecure true') : []),
  ]
}

export const tls: Partial<Catalogue> = { terms: [new URL('terms.ttl', import.meta.url)] }
