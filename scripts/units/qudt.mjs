// Reads the QUDT unit vocabulary into plain records.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import { Parser } from 'n3'

const localName = (iri) => iri.replace(/.*[/#]/, '')

export function readQudtUnits() {
  const file = createRequire(import.meta.url).resolve('@vocabulary/unit/unit.nq')
  const nodes = new Map()
  for (const { subject, predicate, object } of new Parser().parse(fs.readFileSync(file, 'utf8'))) {
    if (object.language && !object.language.startsWith('en')) continue
    const name = localName(subject.value)
    const term = localName(predicate.value)
    const node = nodes.get(name) ?? nodes.set(name, {}).get(name)
    node[term] ??= []
    node[term].push(object.termType === 'Literal' ? object.value : localName(object.value))
  }

  const units = new Map()
  for (const [name, node] of nodes) {
    if (!node.type?.some((type) => type.endsWith('Unit'))) continue
    units.set(name, {
      labels: node.label ?? [],
      symbol: node.symbol?.[0] ?? '',
      codes: [...(node.ucumCode ?? []), ...(node.uneceCommonCode ?? [])],
      kinds: node.hasQuantityKind ?? [],
      dimension: node.hasDimensionVector?.[0] ?? '',
      multiplier: node.conversionMultiplier?.[0] ?? '0',
      offset: node.conversionOffset?.[0] ?? '0',
      currency: node.type.includes('CurrencyUnit'),
      deprecated: node.deprecated?.[0] === 'true',
      scalar: node.factorUnitScalar?.[0] ?? '1',
      factors: node.hasFactorUnit?.map((id) => [nodes.get(id).hasUnit[0], Number(nodes.get(id).exponent[0])]),
    })
  }
  return units
}
