import { UNIT_NAMESPACE } from '../../units/catalogue.ts'

export const PREFIXES = {
  sc: 'urn:streamconnect:',
  unit: UNIT_NAMESPACE,
  xsd: 'http://www.w3.org/2001/XMLSchema#',
  rdf: 'http://www.w3.org/1999/02/22-rdf-syntax-ns#',
  rdfs: 'http://www.w3.org/2000/01/rdf-schema#',
  owl: 'http://www.w3.org/2002/07/owl#',
  sh: 'http://www.w3.org/ns/shacl#',
  qudt: 'http://qudt.org/schema/qudt/',
  schema: 'http://schema.org/',
  sosa: 'http://www.w3.org/ns/sosa/',
  ssn: 'http://www.w3.org/ns/ssn/',
  'ssn-system': 'http://www.w3.org/ns/ssn/systems/',
} as const

export const { sc: SC, xsd: XSD, rdf: RDF, rdfs: RDFS, owl: OWL, sh: SH, 'ssn-system': SSN_SYSTEM } = PREFIXES

export const TYPE = `${RDF}type`

export const localName = (iri: string) => iri.replace(/[/#:]+$/, '').replace(/.*[/#:]/, '')

/** The IRI as Turtle would write it with these prefixes. */
export function abbreviate(iri: string, prefixes: Readonly<Record<string, string>> = PREFIXES): string {
  for (const [prefix, namespace] of Object.entries(prefixes)) {
    const rest = iri.slice(namespace.length)
    if (iri.startsWith(namespace) && /^\w([\w.-]*[\w-])?$/.test(rest)) return `${prefix}:${rest}`
  }
  return `<${iri}>`
}
