// Turns what a user types for a file, a URL or a topic into a protocol, with its credentials taken out.
import path from 'node:path'
import { unescape as unescapeUrl } from 'node:querystring'
import { type AddressOptions, type Credentials, schemeOf, type Terms } from '../core/address.ts'
import { type Catalogue, sourceUrlsOf } from '../core/catalogue.ts'
import { publicUrl } from '../core/credentials.ts'
import { UsageError } from '../core/errors.ts'
import { listOf } from '../core/text.ts'
import { literal } from '../guess/turtle.ts'
import { isOnlyVariable } from '../model/environment.ts'
import { abbreviate, SC } from '../model/rdf/namespaces.ts'
import { type Vocabulary, vocabularyOf } from '../model/vocabulary.ts'

export interface SourceOptions extends AddressOptions {
  /** Follows a file as it grows. */
  readonly follow?: boolean
  /** Where the model will be saved, since its relative paths start there. The default is the current folder. */
  readonly folder?: string
}

export interface GuessedSource {
  readonly name: string
  readonly isStream: boolean
  readonly terms: Terms & { readonly type: string }
}

const FLAGS = {
  headers: '--header',
  interval: '--interval',
  registry: '--registry',
  query: '--query',
  registers: '--registers',
} as const

/** Moves each credential into `variables`. Without those, it stays in the model. */
export function credentialsIn(variables?: Record<string, string>): Credentials {
  function hide(wanted: string, value: string): string {
    if (!variables || !value || isOnlyVariable(value)) return value
    let name = wanted.toUpperCase().replace(/\W+/g, '_')
    while (Object.hasOwn(variables, name)) name += '_'
    variables[name] = value
    return `\${${name}}`
  }
  return {
    hide,
    login(prefix, url) {
      const [, user, password] = /^[^/]*\/\/([^:/]*)(?::([^/]*))?@/.exec(url) ?? []
      const term = (name: string, value = '') => hide(`${prefix}_${name}`, unescapeUrl(value)) || undefined
      return { username: term('user', user), password: term('password', password) }
    },
  }
}

/** The terms of a node of the class `type`, each as a predicate and its objects. */
export function statementsOf(type: string, terms: Terms, vocabulary: Vocabulary): string[] {
  const iri = vocabulary.classNamed(type) as string
  const objectOf = (value: unknown) =>
    typeof value === 'object' ? nodeText(value as Terms, vocabulary) : literal(value)
  return Object.entries(terms).flatMap(([name, value]) => {
    const term = vocabulary.termsOf(iri).find((rule) => rule.name === name)?.iri ?? SC + name
    const objects = [value ?? []].flat().map(objectOf)
    return objects.length > 0 ? `${abbreviate(term)} ${objects.join(', ')}` : []
  })
}

function nodeText({ type, ...terms }: Terms, vocabulary: Vocabulary): string {
  const iri = vocabulary.classNamed(`${type}`) as string
  const statements = statementsOf(`${type}`, terms, vocabulary)
  return `[ ${[`a ${iri.startsWith(SC) ? vocabulary.label(iri) : `<${iri}>`}`, ...statements].join(' ; ')} ]`
}

/** As the object of `sc:protocol`. */
export const protocolText = (terms: Terms, catalogue: Catalogue) =>
  nodeText(terms, vocabularyOf(catalogue.terms))

const lastName = (text: string) =>
  text
    .split(/[/\\]/)
    .map((part) => part.replace(/\$?\{.*?\}|[*?+#]|(\.\w{1,7})?(\.gz)?$/g, ''))
    .findLast((part) => /[\p{L}\d]/u.test(part)) ?? 'sensor'

function fileAt(source: string, { follow = false, folder = '.' }: SourceOptions): GuessedSource {
  if (source === '-')
    throw new UsageError('a model names its source, so guess needs a file rather than standard input')
  const file = path.isAbsolute(source) ? source : path.relative(folder, source)
  return { name: lastName(source), isStream: follow, terms: { type: 'FileSource', path: file } }
}

export function sourceAt(
  url: string,
  options: SourceOptions,
  catalogue: Catalogue,
  credentials: Credentials,
): GuessedSource {
  const scheme = schemeOf(url)
  const rules = sourceUrlsOf(catalogue)
  const [, host, rest = ''] = /:\/\/(?:[^/]*@)?([^/?]*)(.*)$/s.exec(url) ?? []
  const ofScheme = rules.filter(({ schemes }) => scheme && Object.hasOwn(schemes, scheme))
  const rule =
    ofScheme.find(({ pathPrefix }) => pathPrefix && rest.startsWith(pathPrefix)) ??
    ofScheme.find(({ pathPrefix }) => !pathPrefix)
  const usages = (some = rules) => some.map(({ usage }) => usage)
  const advice = `guess takes ${listOf(['a file', 'a glob', ...usages()], 'or')}`
  if (scheme && !rule) throw new UsageError(`no protocol has the scheme ${scheme}://. ${advice}`)
  for (const [option, flag] of Object.entries(FLAGS) as [keyof AddressOptions, string][]) {
    const takers = rules.filter((each) => each.options?.includes(option))
    if (options[option]?.length && !(rule && takers.includes(rule)))
      throw new UsageError(`${flag} is for ${listOf(usages(takers), 'or')}`)
  }
  if (!rule) return fileAt(url, options)
  if (options.follow) throw new UsageError('--follow is for a file. To poll a URL, give --interval')

  const found = rule.terms({ url, origin: `${scheme}://${host}`, path: rest }, credentials, options)
  if (!found) throw new UsageError(`${advice}, not ${publicUrl(url)}`)
  const { name = lastName(rest.replace(/[?#].*/s, '')), isStream, terms } = found
  return { name, isStream, terms: { ...terms, type: rule.type } }
}
