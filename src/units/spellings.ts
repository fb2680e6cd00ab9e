import { distance } from 'fastest-levenshtein'
import { nearest } from '../core/text.ts'
import { aliases, allUnits, knownUnit, UNIT_NAMESPACE, type Unit, unitNamed } from './catalogue.ts'

/** Letter case is kept, because it tells mW from MW. */
const normalise = (text: string) =>
  text
    .normalize('NFKC')
    .replaceAll('μ', 'u')
    .replaceAll('−', '-')
    .replace(/[\s^]/g, '')
    .replace(/[·⋅*_]/g, '.')

const asWords = (text: string) =>
  text
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '')
    .replaceAll('metre', 'meter')
    .replaceAll('litre', 'liter')

let index: { symbols: Map<string, Unit[]>; words: Map<string, Unit[]> } | undefined

function buildIndex() {
  const symbols = new Map<string, Unit[]>()
  const words = new Map<string, Unit[]>()
  const add = (map: Map<string, Unit[]>, key: string, unit: Unit) => {
    const known = map.get(key) ?? []
    if (key && !known.some(({ name }) => name === unit.name)) map.set(key, [...known, unit])
  }
  const units = allUnits().sort((a, b) => Number(a.deprecated) - Number(b.deprecated))
  for (const [spelling, name] of aliases()) add(symbols, normalise(spelling), knownUnit(name))
  for (const unit of units) add(symbols, normalise(unit.symbol), unit)
  for (const unit of units) for (const code of [unit.name, ...unit.codes]) add(symbols, normalise(code), unit)
  for (const unit of units) for (const label of unit.labels) add(words, asWords(label), unit)
  return { symbols, words }
}

/** Every unit that a symbol, code, name or label can stand for, the usual one first. */
export function unitsSpelled(text: string): Unit[] {
  index ??= buildIndex()
  const bare = text.replace(UNIT_NAMESPACE, '').replace(/^\w+:(?!\/)/, '')
  return index.symbols.get(normalise(bare)) ?? index.words.get(asWords(bare)) ?? []
}

/** The same, by their QUDT names. */
export const unitsMeantBy = (text: string): string[] => unitsSpelled(text).map(({ name }) => name)

/** Those that have this UN/CEFACT or UCUM code, whatever else it may be the symbol of. */
export const unitsWithCode = (code: string): string[] =>
  unitsSpelled(code).flatMap(({ name, codes }) => (codes.includes(code) ? name : []))

/** The unit behind an IRI of today's QUDT or of QUDT 1.1. */
export function unitOfIri(iri: string): Unit | undefined {
  const [, old, name] = iri.match(/^https?:\/\/qudt\.org\/(?:1\.1\/)?vocab\/unit(?:(#)|\/)(.+)$/) ?? []
  if (name === undefined) return undefined
  const isOldName = /^([A-Z][a-z]{2,})+$/.test(name) && name.length > 3
  return old ? unitsSpelled(name)[0] : (unitNamed(name) ?? (isOldName ? unitsSpelled(name)[0] : undefined))
}

/** Those with an everyday spelling. */
export const everydayUnits = (): Unit[] => [...new Set(aliases().map(([, name]) => name))].map(knownUnit)

export function nearestUnit(text: string): string | undefined {
  const current = allUnits().filter((unit) => !unit.deprecated)
  const sameLetters = current.find(({ name }) => name.toLowerCase() === text.toLowerCase())
  const usual = aliases().map(([, name]) => name)
  const names = current.map((unit) => unit.name)
  // Of two that are equally near, an everyday unit is the likelier.
  const close = [nearest(text, usual), nearest(text, names)].filter((name) => name !== undefined)
  const [likeliest] = close.sort((a, b) => distance(text, a) - distance(text, b))
  return unitsSpelled(text)[0]?.name ?? sameLetters?.name ?? likeliest
}

/** Units whose spelling is the text, then those whose name or labels hold all its words. */
export function searchUnits(text: string): Unit[] {
  const exact = unitsSpelled(text)
  const wanted = text.split(/\s+/).map(asWords).filter(Boolean)
  const partial = allUnits().filter((unit) => {
    const about = [unit.name, ...unit.labels].map(asWords).join(' ')
    const isListed = exact.some(({ name }) => name === unit.name)
    return !isListed && !unit.deprecated && wanted.length > 0 && wanted.every((word) => about.includes(word))
  })
  return [...exact, ...partial.sort((a, b) => a.name.length - b.name.length)]
}

/** What the `x-unit` or `unit` of a part of an Avro or JSON schema can mean. */
export function unitsAnnotated(node: Readonly<Record<string, unknown>>): string[] {
  const text = node['x-unit'] ?? node.unit
  if (typeof text !== 'string') return []
  const named = unitOfIri(text)
  return (named ? [named] : unitsSpelled(text)).map(({ name }) => name)
}
