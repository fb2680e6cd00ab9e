// Reduces QUDT and our corrections to the table that `src/units/catalogue.ts` reads.
import fs from 'node:fs'
import { powersOf, product, scalar, signature } from './measure.mjs'
import { readQudtUnits } from './qudt.mjs'

const CREDIT = '# Written by scripts/units/table.mjs from QUDT (CC BY 4.0, QUDT.org) and ontologies/units.'

const DECIMAL_PREFIXES =
  'Yocto-24 Zepto-21 Atto-18 Femto-15 Pico-12 Nano-9 Micro-6 Milli-3 Centi-2 Deci-1 Deca1 Deka1 Hecto2 Kilo3 Mega6 Giga9 Tera12 Peta15 Exa18 Zetta21 Yotta24'
const PREFIXES = new Map([
  ...[...DECIMAL_PREFIXES.matchAll(/([A-Za-z]+)(\S+)/g)].map(([, name, power]) => [name, `1e${power}`]),
  ...['Kibi', 'Mebi', 'Gibi', 'Tebi', 'Pebi', 'Exbi'].map((name, i) => [name, `${1024n ** BigInt(i + 1)}`]),
])

function readRows(name) {
  const lines = fs.readFileSync(`ontologies/units/${name}.tsv`, 'utf8').split(/\r?\n/)
  return lines.filter((line) => line && !line.startsWith('#')).map((line) => line.split('\t'))
}

/** QUDT spells a compound unit's factors in its name: `W-PER-M2-K` is W · M⁻² · K⁻¹. */
function factorsInName(name) {
  let sign = 1
  return name.split('-').flatMap((part) => {
    if (part === 'PER') sign = -1
    const [, base, power = 1] = part.match(/^(.*?)(\d)?$/)
    return part === 'PER' ? [] : [[base, sign * Number(power)]]
  })
}

function createResolver(units, definitions) {
  function evaluate(expression) {
    if (expression === '-') return null
    const terms = expression.split(' ').map((word) => {
      const [, divide, base, power = 1] = word.match(/^(\/?)([^^]+)(?:\^(\d+))?$/)
      const exponent = divide ? -Number(power) : Number(power)
      if (base === '[cycle]') return [{ ...scalar('1'), cyclic: true }, 1]
      if (base.startsWith('[')) return [{ ...scalar('1'), powers: { [base.slice(1, -1)]: 1 } }, exponent]
      return [/^(\d|pi$)/.test(base) ? scalar(base) : measureOf(base), exponent]
    })
    return product(terms)
  }

  const compound = (factors, factor = '1') =>
    product([[scalar(factor), 1], ...factors.map(([base, exponent]) => [measureOf(base), exponent])])

  function measureOf(name) {
    const definition = definitions.get(name)
    if (definition === '=' && name.includes('-')) return compound(factorsInName(name))
    if (definition && definition !== '=') return evaluate(definition)
    // The older spellings of apparent and reactive power would otherwise come out as watts.
    const respelled = name.replace('V-A_Reactive', 'VAR').replace(/V-A\b/, 'VA')
    if (respelled !== name) return measureOf(respelled)
    const unit = units.get(name)
    const [prefix, factor] = [...PREFIXES].find(([prefix]) => name.startsWith(prefix)) ?? []
    const base = prefix && !/-|\d$/.test(name) ? name.slice(prefix.length) : undefined
    if (units.has(base) || definitions.has(base)) return compound([[base, 1]], factor)
    if (!unit) return null
    if (unit.currency || /CCY_|USD|CHF|DOLLAR/.test(name)) return null
    if (unit.factors) return compound(unit.factors, unit.scalar)
    if (Number(unit.multiplier) === 0) return null
    return { ...scalar(unit.multiplier), powers: powersOf(unit.dimension) }
  }
  return measureOf
}

/** What a quotient such as g/kg or mL/L is a share of, so that the two do not convert. */
function shareOf(name, unit, measureOf) {
  if (!name.includes('-PER-')) return ''
  const factors = unit.factors ?? factorsInName(name)
  const above = product(
    factors.filter(([, power]) => power > 0).map(([base, power]) => [measureOf(base), power]),
  )
  return signature(above?.powers ?? {})
}

export function writeUnitTables(folder) {
  const units = readQudtUnits()
  const definitionRows = readRows('definitions')
  const measureOf = createResolver(units, new Map(definitionRows))
  for (const [name, , label = name, symbol = ''] of definitionRows) {
    if (!units.has(name)) units.set(name, { labels: [label], symbol, codes: [], kinds: [] })
  }

  const rows = [...units].map(([name, unit]) => {
    const measure = measureOf(name)
    const isTorque = unit.kinds.some((kind) => /^(Torque|MomentOfForce)$/.test(kind)) && !/J$|^J-/.test(name)
    const quantity = signature({ ...measure?.powers, ...(isTorque && { torque: 1 }) })
    return [
      name,
      measure ? `${measure.over}/${measure.under}` : '',
      Number(unit.offset) || '',
      quantity,
      measure && !quantity ? shareOf(name, unit, measureOf) : '',
      [measure?.cyclic && 'cyclic', unit.deprecated && 'deprecated'].filter(Boolean).join(' '),
      unit.symbol,
      [...new Set(unit.labels)].join('|'),
      unit.codes.join('|'),
    ]
  })
  const write = (name, table) =>
    fs.writeFileSync(
      `${folder}/${name}.generated.tsv`,
      [CREDIT, ...table.map((row) => row.join('\t').replace(/[\r\n]/g, ' ')), ''].join('\n'),
    )
  write('qudt', rows)
  write('aliases', readRows('aliases'))
}
