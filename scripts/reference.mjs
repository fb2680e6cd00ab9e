// The term reference as Markdown, from the ontology and the adapters' terms.
const SC = 'urn:streamconnect:'
const TYPE = 'http://www.w3.org/1999/02/22-rdf-syntax-ns#type'
const SH = 'http://www.w3.org/ns/shacl#'

/** A class stands in the first part that has one of its kinds, and otherwise in the very first. */
const MAIN_PART = 'Data, sensors and properties'
const PARTS = {
  Protocols: ['Protocol'],
  'HTTP logins and paging': ['Authentication', 'Paging', 'RequestValue'],
  Formats: ['Format'],
  Sinks: ['Sink'],
}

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

/** Help that is shorter than this is quicker to repeat than to look up. */
const SHORT_HELP = 30

const code = (text) => `\`${text}\``
const list = (items) => items.map((item) => `- ${item}`).join('\n')
const link = (heading) =>
  `[${heading}](#${heading
    .replace(/[^\w ]/g, '')
    .replaceAll(' ', '-')
    .toLowerCase()})`

export function referenceOf(vocabulary) {
  const { graph, comment, ownTermsOf } = vocabulary
  const classes = vocabulary.classes().filter((iri) => iri.startsWith(SC))
  const named = (iri) => code(graph.name(iri))
  const linked = (iri) => link(graph.name(iri))
  const hasTerms = (iri) => ownTermsOf(iri).length > 0
  const typesOf = (iri) => graph.values(iri, TYPE)
  /** The values that terms choose from, such as sc:Mean. */
  const values = graph.subjects().filter((iri) => typesOf(iri).some((type) => classes.includes(type)))
  const isLeaf = (iri) => vocabulary.kindsOf(iri)[0] === iri
  /** A class that only groups others, or only names choices, has nothing to look up. */
  const hasSection = (iri) => hasTerms(iri) || (isLeaf(iri) && !values.flatMap(typesOf).includes(iri))

  function partOf(iri) {
    const lineages = vocabulary.kindsOf(iri).flatMap((kind) => vocabulary.lineage(kind))
    const isIn = (title) => PARTS[title].some((name) => lineages.includes(SC + name))
    return Object.keys(PARTS).find(isIn) ?? MAIN_PART
  }

  function mention(iri) {
    if (Object.keys(PARTS).includes(`${graph.name(iri).slice(3)}s`)) return `one of the ${link(partOf(iri))}`
    const isAbstract = !hasSection(iri) || (!isLeaf(iri) && partOf(iri) !== MAIN_PART)
    return (isAbstract ? vocabulary.kindsOf(iri) : [iri]).map(linked).join(', ')
  }

  const messageOf = (kind) => graph.values(SC + kind, `${SH}message`)[0]
  const nameOf = ({ kind, expected }) =>
    (expected === messageOf(kind) && (SHORT_NAMES[kind] ?? PLAIN_NAMES[kind])) || expected

  /** Lower bounds only rule out what makes no sense, and `check` names them. */
  function takes(rule) {
    const { choices, members, nodeClass, maxInclusive } = rule
    if (choices)
      return choices.map((choice) => (/^\w+:/.test(choice) ? named(choice) : code(choice))).join(', ')
    if (members) return `list of ${takes(members)}`
    if (nodeClass) return [nameOf(rule), mention(nodeClass)].filter(Boolean).join(' or ')
    return (nameOf(rule) ?? 'a value') + (maxInclusive === undefined ? '' : ` up to ${maxInclusive}`)
  }

  /** Each choice is explained under the first term that offers it. */
  const explained = new Set()
  function entry(rule) {
    const offered = rule.choices ?? values.filter((iri) => rule.expected?.includes(graph.name(iri)))
    const choices = offered.filter((choice) => values.includes(choice) && !explained.has(choice))
    for (const choice of choices) explained.add(choice)
    const notes = [
      choices.length !== rule.choices?.length && takes(rule) !== 'text' && takes(rule),
      !rule.single && 'repeatable',
      rule.required ? 'required' : rule.fallback && `default ${code(graph.show(rule.fallback))}`,
    ].filter(Boolean)
    return [
      `${named(rule.iri)}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}: ${rule.help}`,
      ...choices.map((choice) => `  - ${named(choice)}: ${comment(choice)}`),
    ].join('\n')
  }

  /** A term that several classes share word for word is explained in the first, and named in the others. */
  const homes = new Map()
  function terms(iri) {
    const byHome = new Map([[iri, []]])
    for (const rule of ownTermsOf(iri)) {
      const wording = JSON.stringify([rule.iri, rule.help, takes(rule), rule.required, rule.fallback?.value])
      if (!homes.has(wording) || rule.help.length < SHORT_HELP) homes.set(wording, iri)
      byHome.set(homes.get(wording), [...(byHome.get(homes.get(wording)) ?? []), rule])
    }
    return [...byHome].flatMap(([home, rules]) =>
      home === iri
        ? rules.map(entry)
        : `${rules.map((rule) => named(rule.iri)).join(', ')}: as for ${linked(home)}.`,
    )
  }

  function section(iri) {
    const label = vocabulary.label(iri)
    const parents = graph.values(iri, 'http://www.w3.org/2000/01/rdf-schema#subClassOf')
    const shown = parents.filter((parent) => hasTerms(parent) || !classes.includes(parent))
    const kinds = shown
      .filter((parent) => parent !== `${SC}Format`)
      .map((parent) => (classes.includes(parent) ? linked(parent) : named(parent)))
    const text = [
      comment(iri),
      label !== graph.name(iri) && label.startsWith('sc:') && `Written with ${code(label)}.`,
      kinds.length > 0 && `Extends ${kinds.join(', ')}.`,
    ]
    return [`### ${graph.name(iri)}`, text.filter(Boolean).join(' '), list(terms(iri))]
  }

  const titles = [MAIN_PART, ...Object.keys(PARTS)]
  const sectionsOf = (title) =>
    classes.filter((iri) => hasSection(iri) && partOf(iri) === title).flatMap(section)
  const blocks = [
    '# Term reference',
    `Look up any term here: ${titles.map(link).join('; ')}. \`npm run docs\` generates this page from the ontology, whose prefix \`sc:\` is \`<${SC}>\`.`,
    'A class also takes the terms of those that it extends, and every format extends `sc:Format`. A term takes text, unless its brackets say otherwise:',
    list(Object.entries(SHORT_NAMES).map(([kind, name]) => `A *${name}* is ${messageOf(kind)}.`)),
    ...titles.flatMap((title) => [`## ${title}`, ...sectionsOf(title)]),
  ]
  return `${blocks.filter(Boolean).join('\n\n')}\n`
}
