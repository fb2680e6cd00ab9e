// The term reference as Markdown, from the ontology and the adapters' terms.
const ROLES = [
  ['Protocols', 'Protocol'],
  ['Formats', 'Format'],
  ['Sinks', 'Sink'],
]
const SC = 'urn:streamconnect:'
const TYPE = 'http://www.w3.org/1999/02/22-rdf-syntax-ns#type'
const SH = 'http://www.w3.org/ns/shacl#'

/** These are explained once at the top. A term with a message of its own keeps that. */
const SHORT_NAMES = {
  DurationValue: 'duration',
  PeriodValue: 'period',
  TimeValue: 'time',
  PathValue: 'path',
  FileValue: 'file',
  SecretValue: 'secret',
  LiteralValue: 'literal',
}
const PLAIN_NAMES = {
  TextValue: 'text',
  NameValue: 'text',
  NumberValue: 'number',
  IntegerValue: 'integer',
  BooleanValue: 'boolean',
}

const code = (text) => `\`${text}\``
const cell = (text) => text.replace(/\s+/g, ' ').replaceAll('|', '\\|')
const row = (cells) => `| ${cells.map(cell).join(' | ')} |`
const table = (head, rows) => [row(head), `|${'---|'.repeat(head.length)}`, ...rows.map(row)].join('\n')

export function referenceOf(vocabulary) {
  const { graph } = vocabulary
  const link = (iri) => `[${graph.name(iri)}](#${graph.name(iri).replace(/\W/g, '').toLowerCase()})`
  const classes = vocabulary.classes().filter((iri) => iri.startsWith(SC))
  const mention = (iri) => (classes.includes(iri) ? link(iri) : code(graph.name(iri)))

  const messageOf = (kind) => graph.values(SC + kind, `${SH}message`)[0]
  const nameOf = ({ kind, expected }) =>
    (expected === messageOf(kind) && (SHORT_NAMES[kind] ?? PLAIN_NAMES[kind])) || expected

  function takes(rule) {
    const { kind, choices, members, nodeClass, minInclusive, minExclusive, maxInclusive } = rule
    const expected = nameOf(rule)
    if (choices)
      return choices.map((choice) => code(/^\w+:/.test(choice) ? graph.name(choice) : choice)).join(', ')
    if (members) return `list of ${takes(members)}`
    if (nodeClass) return `${expected ? `${expected} or ` : ''}${mention(nodeClass)}`
    // A duration's bounds are in milliseconds, and only rule out zero.
    if (kind === 'DurationValue' || kind === 'PeriodValue')
      return (minInclusive ?? minExclusive) === undefined ? expected : `${expected} above 0`
    const bounds = { 'at least': minInclusive, above: minExclusive, 'at most': maxInclusive }
    const stated = Object.entries(bounds).filter(([, bound]) => bound !== undefined)
    return [expected ?? 'a value', ...stated.map((pair) => pair.join(' '))].join(', ')
  }

  const termRow = (rule) => [
    code(graph.name(rule.iri)),
    takes(rule) + (rule.single ? '' : '; repeatable'),
    rule.required ? 'required' : rule.fallback ? code(graph.show(rule.fallback)) : '',
    rule.help,
  ]

  function section(iri) {
    const [name, label] = [graph.name(iri), vocabulary.label(iri)]
    const above = graph.values(iri, 'http://www.w3.org/2000/01/rdf-schema#subClassOf')
    const terms = vocabulary.ownTermsOf(iri)
    const values = graph.subjects().filter((each) => graph.values(each, TYPE).includes(iri))
    const text = [
      vocabulary.comment(iri),
      label !== name && label.startsWith('sc:') && `Written with ${code(label)}.`,
      above.length > 0 && `A kind of ${above.map(mention).join(' and ')}.`,
    ]
    return [
      `### ${name}`,
      text.filter(Boolean).join(' '),
      terms.length > 0 && table(['term', 'takes', 'default', 'meaning'], terms.map(termRow)),
      values.map((value) => `- ${code(graph.name(value))}: ${vocabulary.comment(value)}`).join('\n'),
    ]
  }

  const groupOf = (iri) => {
    const lineages = vocabulary.kindsOf(iri).map((kind) => vocabulary.lineage(kind))
    const role = ROLES.find(([, name]) => lineages.some((lineage) => lineage.includes(SC + name)))
    if (role) return role[0]
    return vocabulary.termsOf(iri).length > 0 ? 'Data, sensors and properties' : 'Choices and other classes'
  }
  const groups = [
    'Data, sensors and properties',
    ...ROLES.map(([title]) => title),
    'Choices and other classes',
  ].map((title) => [title, classes.filter((iri) => groupOf(iri) === title)])
  const blocks = [
    '# Term reference',
    `Generated from the ontology by \`npm run docs\`. The prefix \`sc:\` is \`<${SC}>\`. A class also takes the terms of the classes that it is a kind of. [Models](models.md) has the general rules.`,
    table(
      ['a term that takes a', 'takes'],
      Object.entries(SHORT_NAMES).map(([kind, name]) => [name, messageOf(kind)]),
    ),
    groups.map(([title, members]) => `- **${title}:** ${members.map(link).join(', ')}`).join('\n'),
    ...groups.flatMap(([title, members]) => [`## ${title}`, ...members.flatMap(section)]),
  ]
  return `${blocks.filter(Boolean).join('\n\n')}\n`
}
