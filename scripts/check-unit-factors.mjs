// Compares the built units with a table of QUDT's (unit, multiplier, offset). A unit must agree or be
// listed in ontologies/units/differences.tsv, and each name listed there must be needed.
import fs from 'node:fs'
import { unitNamed } from '../dist/src/units/catalogue.js'
import { fraction, toNumber } from '../dist/src/units/fraction.js'

const TOLERANCE = 1e-9

const rowsOf = (file) =>
  fs
    .readFileSync(file, 'utf8')
    .split(/\r?\n/)
    .filter((line) => line && !line.startsWith('#'))
    .map((line) => line.split('\t'))

const isNear = (ours, theirs) => Math.abs(ours - theirs) <= TOLERANCE * Math.abs(theirs)

function differenceOf([name, multiplier, offset]) {
  const unit = unitNamed(name)
  if (!unit) return 'is absent'
  const ours = unit.multiplier ? toNumber(fraction(unit.multiplier)) : 0
  if (!isNear(ours, Number(multiplier))) return `has the factor ${ours}, and QUDT ${multiplier}`
  if (!isNear(unit.offset, Number(offset))) return `has the offset ${unit.offset}, and QUDT ${offset}`
}

const reference = rowsOf(process.argv[2]).slice(1)
const differing = reference.map((row) => [row[0], differenceOf(row)]).filter(([, how]) => how)
const listed = rowsOf(new URL('../ontologies/units/differences.tsv', import.meta.url))
  .flatMap(([names, reason]) => (reason ? names.split(' ') : []))
  .map((glob) => ({ glob, pattern: new RegExp(`^${glob.replaceAll('*', '.*')}$`) }))

const problems = [
  ...differing
    .filter(([name]) => !listed.some(({ pattern }) => pattern.test(name)))
    .map(([name, how]) => `${name} ${how}`),
  ...listed
    .filter(({ pattern }) => !differing.some(([name]) => pattern.test(name)))
    .map(({ glob }) => `${glob} is listed, but does not differ`),
]
for (const problem of problems) console.error(problem)
console.log(`${reference.length - differing.length} of ${reference.length} units agree with QUDT`)
process.exit(problems.length > 0 || reference.length === 0 ? 1 : 0)
