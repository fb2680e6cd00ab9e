import { type Document, type Escape, show, Unusable } from '../../src/plugin.ts'

const PLACEHOLDER = /^\{([^{}+]+)(\+?)\}$/
export const SHARE = /^\$share\/[^/]+\//
const LONGEST_TOPIC = 65_535

const isMany = (level: string) => level === '#' || PLACEHOLDER.exec(level)?.[2] === '+'

export function whyNoFilter(template: string): string | undefined {
  const levels = template.split('/')
  const bad = levels.find(
    (level) => /[{}+#]/.test(level) && !/^[+#]$/.test(level) && !PLACEHOLDER.test(level),
  )
  if (bad !== undefined)
    return `in a topic, +, # and {name} each stand for a whole level, unlike ${show(bad)}`
  if (levels.slice(0, -1).includes('#')) return 'in a topic, # can only be the last level'
  if (levels[0] === '$share' && (levels.length < 3 || /^$|[{+#]/.test(levels[1])))
    return 'a shared subscription is written $share/group/topic'
  return levels.filter(isMany).length > 1 ? 'a topic can have only one {name+} or #' : undefined
}

export const whyNoTopicTemplate = (template: string) =>
  /[+#]/.test(template)
    ? 'a topic to publish to cannot hold + or #. Use {name} for a value of the event'
    : undefined

export const escapeInTopic: Escape = (value, { term }) =>
  term === 'topic' && /[+#{}]|^\$/.test(value) ? new Unusable('cannot stand in an MQTT topic') : undefined

/** What to subscribe to. After `{name+}` the broker cannot filter, so it sends more than the template matches. */
export function filterOf(template: string): string {
  const levels = template.split('/')
  const many = levels.findIndex(isMany)
  const fixed = (many < 0 ? levels : levels.slice(0, many)).map((level) =>
    PLACEHOLDER.test(level) ? '+' : level,
  )
  return [...fixed, ...(many < 0 ? [] : ['#'])].join('/')
}

function compile(template: string) {
  const names: string[] = []
  const levels = template.replace(SHARE, '').split('/')
  const parts = levels.map((level, i) => {
    const slash = i > 0 ? '/' : ''
    const [, name, many] = PLACEHOLDER.exec(level) ?? []
    if (name) names.push(name)
    if (name) return slash + (many ? '(.+)' : '([^/]*)')
    if (level === '#') return `(?:${slash}.*)?`
    return slash + (level === '+' ? '[^/]*' : level.replace(/\W/g, '\\$&'))
  })
  return { names, pattern: new RegExp(`^${parts.join('')}$`, 's') }
}

/** Gives the document for a message on a topic, or `undefined` if no template matches it. */
export function createTopicReader(templates: readonly string[]): (topic: string) => Document | undefined {
  const compiled = templates.map(compile)
  return (topic) => {
    for (const { names, pattern } of compiled) {
      const match = pattern.exec(topic)
      if (match)
        return { position: { topic }, values: new Map(names.map((name, i) => [name, match[i + 1] || null])) }
    }
    return undefined
  }
}

/** The topic for one event, or why a broker would not take it. */
export function fillTopic(
  template: string,
  values: readonly (string | null)[],
): { topic: string; refusal?: string } {
  let index = 0
  let refusal: string | undefined
  const topic = template.replace(/\{([^{}+,]+)\}/g, (_, name: string, at: number) => {
    const value = values[index++]
    const isUnsafe =
      /[+#\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]/u.test(value ?? '') || (at === 0 && value?.[0] === '$')
    if (!value || isUnsafe) refusal = `${name} is ${show(value)}, which cannot stand in an MQTT topic`
    return value ?? ''
  })
  if (Buffer.byteLength(topic) > LONGEST_TOPIC)
    refusal = `the topic would be longer than ${LONGEST_TOPIC} bytes`
  return { topic, refusal }
}
