// A unit as a product of powers, such as `W m-2`, `mAh/g` or `cubic feet per second`.
import { allUnits, unitNamed } from '../../units/catalogue.ts'
import { dimensionOf, multiply } from '../../units/dimension.ts'
import { fraction, toNumber } from '../../units/fraction.ts'

type Factor = readonly [name: string, power: number]

/** QUDT names a unit after its factors: `W-PER-M2-K`. */
const factorsOf = (name: string): Factor[] =>
  `-${name}`.split('-PER').flatMap((side, isBelow) =>
    (side.match(/[^-]+/g) ?? []).map((part): Factor => {
      const [, base, power = 1] = /^(.+?)(\d)?$/.exec(part) as string[]
      return [base, isBelow ? -power : +power]
    }),
  )

const byNames = (factors: readonly Factor[]) => factors.map(String).sort().join(' ')

/** The same for `mWh/g` and `Wh/kg`, whose factors measure the same things and come to the same size. */
function bySize(factors: readonly Factor[]): string {
  let size = 1
  const kinds = factors.map(([name, power]): Factor => {
    const unit = unitNamed(name)
    if (!unit?.multiplier || !unit.quantity || unit.offset) return [name, power]
    size *= toNumber(fraction(unit.multiplier)) ** power
    return [JSON.stringify(multiply({}, dimensionOf(unit), Math.abs(power))), Math.sign(power)]
  })
  return `${byNames(kinds)} ${size.toPrecision(12)}`
}

let index: Map<string, string> | undefined

function unitWith(factors: readonly Factor[]): string | undefined {
  index ??= new Map(
    allUnits()
      .filter(({ deprecated }) => !deprecated)
      .sort((a, b) => b.name.length - a.name.length)
      .flatMap(({ name }) => [byNames, bySize].map((key) => [key(factorsOf(name)), name] as const)),
  )
  // Pa/kPa is a pressure in kPa, and no ratio.
  const kinds = new Set(factors.map(([name]) => unitNamed(name)?.quantity))
  return index.get(byNames(factors)) ?? (kinds.size > 1 ? index.get(bySize(factors)) : undefined)
}

/** With `/` for every division, a digit for every power, and a blank between other factors. */
const inSymbols = (text: string) =>
  text
    .normalize('NFKC')
    .replaceAll('−', '-')
    .replace(/\^|\*\*/g, '')
    .replace(/(?<=\p{L})\+(\d)/gu, (_, power) => (power === '1' ? ' ' : power))
    .replace(/(^|[ _-])per[ _-]/gi, '/')
    .replace(/\b(?:square |sq\.? ?)(\p{L}+)|(\p{L}+) squared/giu, '$1$22')
    .replace(/\b(?:cubic|cu\.?) (\p{L}+)|(\p{L}+) cubed/giu, '$1$23')
    .replace(/(?<=[gWJl])(?=m-[23])|(?<=[WA]|lx)(?=[hs]\b)|(?<=\d)(?=\p{L})|[.·⋅*]|-(?=\p{L})/gu, ' ')
    .replace(/\/ ?\(([^/()]+)\)$/, '/$1')

/** `unitOfWord` knows single symbols and words. All that follows a `/` divides, as in `W/m2 K`. */
export function unitOfExpression(text: string, unitOfWord: (word: string) => string | undefined) {
  // A normal cubic metre is an amount of gas, and ms-1 is either of two units.
  if (/^[NS] ?m\^?[3³]|\bms\^?[-−⁻]/.test(text)) return undefined
  const factors: Factor[] = []
  const sides = inSymbols(text.replace(/^1 ?(?=\/)/, '')).split('/')
  for (const [isBelow, side] of sides.entries()) {
    if (isBelow && !side.trim()) return undefined
    for (const term of side.match(/\S+/g) ?? []) {
      const [, word, power = 1] = /^([\p{L}°%#]+)(-1|-?[2-4])?$/u.exec(term) ?? []
      const name = word && unitOfWord(word)
      if (!name) return undefined
      const outer = isBelow ? -Math.abs(+power) : +power
      factors.push(...factorsOf(name).map(([base, inner]): Factor => [base, inner * outer]))
    }
  }
  // A word alone is no expression, and N2 or ch2 is a name.
  const [[base, power] = ['', 0]] = factors
  const isExpression = factors.length > 1 || power < 0 || (power > 1 && /^(\w*[a-z])?M$|^FT$/.test(base))
  return isExpression ? unitWith(factors) : undefined
}
