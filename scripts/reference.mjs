// The term reference as Markdown, from the ontology and the adapters' terms.
const ROLES = [
  ['Protocols', 'Protocol'],
  ['Formats', 'Format'],
  ['Sinks', 'Sink'],
]
const SC = 'urn:streamconnect:'

const code = (text) => `\`${text}\``
const cell = (text) => text.replace(/\s+/g, ' ').replaceAll('|', '\\|')
const row = (cells) => `| ${cells.map(cell).join(' | ')} |`
const table = (head, rows) => [row(head), `|${'---|'.repeat(head.length)}`, ...rows.map(row)].join('\n')

export function referenceOf(vocabulary) {
  const { graph } = vocabulary
  const link = (iri) => `[${graph.name(iri)}](#${graph.name(iri).replace(/\W/g, '').toLowerCase()})`
  const classes = vocabulary.classes().filter((iri) => iri.startsWith(SC))
  const mention = (iri) => (classes.includes(iri) ? link(iri) : code(graph.name(iri)))

  function takes({ choices, members, nodeClass, expected, minInclusive, minExclusive, maxInclusive }) {
    if (choices)
      return choices.map((choice) => code(/^\w+:/.test(choice) ? graph.name(choice) : choice)).join(', ')
    if (members) return `a list, each ${takes(members)}`
    if (nodeClass) return `${expected ? `${expected}, or ` : ''}a ${mention(nodeClass)}`
    const bounds = { 'at least': minInclusive, above: minExclusive, 'at most': maxInclusive }
    const stated = Object.entries(bounds).filter(([, bound]) => bound !== undefined)
    return [expected ?? 'a value', ...stated.map((pair) => pair.join(' '))].join(', ')
  }

  const termRow = (rule) => [
    code(graph.name(rule.iri)),
    takes(rule) + (rule.single ? '' : '; may be repeated'),
    rule.required ? 'required' : rule.fallback ? code(graph.show(rule.fallback)) : '',
    rule.help,
  ]

  function section(iri) {
    const [name, label] = [graph.name(iri), vocabulary.label(iri)]
    const above = graph.values(iri, 'http://www.w3.org/2000/01/rdf-schema#subClassOf')
    const terms = vocabulary.ownTermsOf(iri)
    const text = [
      vocabulary.comment(iri),
      label !== name && `Written with ${code(label)}.`,
      above.length > 0 && `A kind of ${above.map(mention).join(' and ')}.`,
    ]
    return [
      `### ${name}`,
      text.filter(Boolean).join(' '),
      terms.length > 0 && table(['term', 'takes', 'default', 'meaning'], terms.map(termRow)),
    ]
  }

  const groupOf = (iri) => {
    const lineages = vocabulary.kindsOf(iri).map((kind) => vocabulary.lineage(kind))
    const role = ROLES.find(([, name]) => lineages.some((lineage) => lineage.includes(SC + name)))
    if (role) return role[0]
    return vocabulary.termsOf(iri).length > 0 ? 'Data, sensors and properties' : 'Other classes'
  }
  const groups = ['Data, sensors and properties', ...ROLES.map(([title]) => title), 'Other classes'].map(
    (title) => [title, classes.filter((iri) => groupOf(iri) === title)],
  )
  const blocks = [
    '# Term reference',
    `Generated from the ontology by \`npm run docs\`. The prefix \`sc:\` is \`<${SC}>\`. A class also takes the terms of the classes that it is a kind of. [Models](models.md) has the general rules.`,
    groups.map(([title, members]) => `- **${title}:** ${members.map(link).join(', ')}`).join('\n'),
    ...groups.flatMap(([title, members]) => [`## ${title}`, ...members.flatMap(section)]),
  ]
  return `${blocks.filter(Boolean).join('\n\n')}\n`
}
