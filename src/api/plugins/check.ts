// Holds a plugin's code and its terms to one another, and to what is there already.
import type { Catalogue, Plugin } from '../../core/catalogue.ts'
import { messageOf, UsageError } from '../../core/errors.ts'
import { localName, SC } from '../../model/rdf/namespaces.ts'
import { isValueKind } from '../../model/values.ts'
import { type TermRule, vocabularyOf } from '../../model/vocabulary.ts'

const ROLES = { sources: 'Protocol', formats: 'Format', sinks: 'Sink', agents: 'Agent' } as const
/** Fields that all settings have. */
const RESERVED = ['type', 'stated']

const hasUnknownKind = ({ kind, members }: Pick<TermRule, 'kind' | 'members'>): boolean =>
  members ? hasUnknownKind(members) : kind !== undefined && !isValueKind(kind)

function problemsOf(plugin: Plugin, catalogue: Catalogue): string[] {
  const before = vocabularyOf(catalogue.terms)
  const after = vocabularyOf([...catalogue.terms, ...plugin.terms])
  const added = after.classes().filter((iri) => !before.isClass(iri))
  const problems = added
    .filter((iri) => before.classNamed(localName(iri)))
    .map((iri) => `the class name ${localName(iri)} is taken`)
  for (const rule of added.flatMap(after.ownTermsOf)) {
    if (RESERVED.includes(rule.name)) problems.push(`no term may be named "${rule.name}"`)
    if (hasUnknownKind(rule))
      problems.push(`the sh:node of ${rule.name} is no shape of ontologies/values.ttl`)
  }
  for (const [part, role] of Object.entries(ROLES) as [keyof typeof ROLES, string][]) {
    const described = after
      .kindsOf(SC + role)
      .filter((iri) => added.includes(iri))
      .map(localName)
    const defined = Object.keys(plugin[part] ?? {})
    for (const name of defined.filter((each) => !described.includes(each)))
      problems.push(`its terms need a new rdfs:Class named ${name} that is a rdfs:subClassOf sc:${role}`)
    for (const name of described.filter((each) => !defined.includes(each)))
      problems.push(`its terms describe ${name}, which is not among its ${part}`)
  }
  return problems
}

export function checkPlugin(plugin: Plugin, catalogue: Catalogue): void {
  let problems: string[]
  try {
    problems = problemsOf(plugin, catalogue)
  } catch (error) {
    problems = [messageOf(error)]
  }
  if (problems.length > 0)
    throw new UsageError(`the plugin ${plugin.name} cannot be used: ${problems.join('; ')}`)
}
