// Turns what a user types for a file, a URL or a topic into a protocol, with its credentials taken out.
import path from 'node:path'
import { unescape as unescapeUrl } from 'node:querystring'
import { isCredentialName, publicUrl } from '../core/credentials.ts'
import { UsageError } from '../core/errors.ts'
import { literal } from '../guess/turtle.ts'
import { isOnlyVariable } from '../model/environment.ts'

export interface SourceOptions {
  /** For a URL, each as `Name: value`. */
  readonly headers?: readonly string[]
  /** Polls a URL this often, as an ISO 8601 duration. Without it, the URL is fetched once. */
  readonly interval?: string
  /** For a Kafka topic, the URL of its Schema Registry. */
  readonly registry?: string
  /** Follows a file as it grows. */
  readonly follow?: boolean
  /** Where the model will be saved, since its relative paths start there. The default is the current folder. */
  readonly folder?: string
}

export interface GuessedSource {
  readonly name: string
  readonly kind: 'DataSet' | 'DataStream'
  readonly protocol: string
  /** The credentials, by the names of the variables that stand for them. */
  readonly variables: Record<string, string>
}

const PLAIN_HEADER = /^(accept(-\w+)?|content-type|user-agent|cache-control)$/i

const node = (type: string, terms: readonly (readonly [string, string | undefined])[]) =>
  `[ ${[`a sc:${type}`, ...terms.flatMap(([term, value]) => (value ? `sc:${term} ${value}` : []))].join(' ; ')} ]`

class Credentials {
  readonly variables: Record<string, string> = {}

  /** A reference to a variable that holds the value. One that the user wrote is kept. */
  hide(wanted: string, value: string): string {
    if (!value || isOnlyVariable(value)) return value
    let name = wanted.toUpperCase().replace(/\W+/g, '_')
    while (Object.hasOwn(this.variables, name)) name += '_'
    this.variables[name] = value
    return `\${${name}}`
  }

  login(prefix: string, userInfo = '') {
    const [, user, password = ''] = /^([^:]*)(?::(.*))?$/s.exec(userInfo) as string[]
    const term = (name: string, value: string) =>
      value && literal(this.hide(`${prefix}_${name}`, unescapeUrl(value)))
    return [
      ['username', term('user', user)],
      ['password', term('password', password)],
    ] as const
  }

  registry(url = '') {
    const login = this.login('REGISTRY', /\/\/([^/]*)@/.exec(url)?.[1])
    return [
      ['registry', url && literal(publicUrl(url))],
      ['registryUsername', login[0][1]],
      ['registryPassword', login[1][1]],
    ] as const
  }

  header(text: string): string {
    const [, name, scheme = '', value] =
      /^([\w.-]+):\s*((?:Bearer|Basic|Token) )?(.*?)\s*$/is.exec(text) ?? []
    if (!name) throw new UsageError('--header takes a name, a colon and a value, such as "Accept: text/csv"')
    return `${name}: ${scheme}${PLAIN_HEADER.test(name) ? value : this.hide(`HTTP_${name.replace(/^x-/i, '')}`, value)}`
  }

  query(text: string): string {
    return text.replace(/([?&])([^=&]+)=([^&]*)/g, (all, mark, name, value) =>
      isCredentialName(name) ? `${mark}${name}=${this.hide(`HTTP_${name}`, value)}` : all,
    )
  }
}

/** Names each wildcard, so that what it matches becomes a key. */
const withNamedLevels = (topic: string) =>
  topic
    .split('/')
    .map((level, i) => (level === '+' ? `{level${i + 1}}` : level === '#' ? '{subtopic+}' : level))
    .join('/')

const lastName = (text: string) =>
  text
    .split(/[/\\]/)
    .map((part) => part.replace(/\$?\{.*?\}|[*?+#]|(\.\w{1,7})?(\.gz)?$/g, ''))
    .findLast((part) => /[\p{L}\d]/u.test(part)) ?? 'sensor'

export function sourceAt(
  source: string,
  { headers = [], interval, registry, follow, folder = '.' }: SourceOptions,
): GuessedSource {
  const [, scheme, userInfo, host, rest] = /^([a-z]+):\/\/(?:([^/]*)@)?([^/?]*)(.*)$/is.exec(source) ?? []
  const isHttp = /^https?$/i.test(scheme)
  if (!isHttp && (headers.length > 0 || interval))
    throw new UsageError('--header and --interval are for an http or https URL')
  if (scheme && follow) throw new UsageError('--follow is for a file. To poll a URL, give --interval')
  if (registry && !/^kafkas?$/i.test(scheme)) throw new UsageError('--registry is for a Kafka topic')
  const credentials = new Credentials()
  const { variables } = credentials

  if (!scheme) {
    if (source === '-')
      throw new UsageError('a model names its source, so guess needs a file rather than standard input')
    const file = path.isAbsolute(source) ? source : path.relative(folder, source)
    const protocol = node('File', [['path', literal(file)]])
    return { name: lastName(source), kind: follow ? 'DataStream' : 'DataSet', protocol, variables }
  }
  const origin = `${scheme.toLowerCase()}://${host}`
  if (isHttp) {
    const protocol = node('HttpPoll', [
      ['url', literal(origin + credentials.query(rest.replace(/#.*/s, '')))],
      ['interval', interval && literal(interval)],
      ['headers', headers.map((header) => literal(credentials.header(header))).join(', ')],
      ['auth', userInfo && node('Basic', credentials.login('HTTP', userInfo))],
    ])
    return {
      name: lastName(rest.replace(/[?#].*/s, '')),
      kind: interval ? 'DataStream' : 'DataSet',
      protocol,
      variables,
    }
  }
  if (/^kafkas?$/i.test(scheme) && rest.length > 1) {
    const terms = [
      ['url', literal(origin)],
      ['topic', literal(rest.slice(1))],
    ] as const
    const protocol = node('Kafka', [
      ...terms,
      ...credentials.login('KAFKA', userInfo),
      ...credentials.registry(registry),
    ])
    return { name: rest.slice(1), kind: 'DataStream', protocol, variables }
  }
  if (!/^mqtts?$/i.test(scheme) || rest.length < 2)
    throw new UsageError(
      `guess takes a file, a glob, an http or https URL, mqtt://host:port/topic or kafka://host:port/topic, not ${publicUrl(source)}`,
    )
  const protocol = node('Mqtt', [
    ['url', literal(origin)],
    ['topic', literal(withNamedLevels(rest.slice(1)))],
    ...credentials.login('MQTT', userInfo),
  ])
  return { name: lastName(rest), kind: 'DataStream', protocol, variables }
}
