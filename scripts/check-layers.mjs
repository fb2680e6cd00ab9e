// Fails if an import points down the list of layers, or if imports go round in a circle.
import fs from 'node:fs'
import path from 'node:path'
import { globSync } from 'tinyglobby'

/** A file may import from its own layer and from those before it. */
const LAYERS = [
  'src/core/',
  'src/units/',
  'src/time/',
  'src/scalars/',
  'src/formulas/',
  'src/model/',
  'src/formats/',
  'src/driver/',
  'src/plan/',
  'src/steps/',
  'src/planner/',
  'src/store/',
  'src/deprecated.ts',
  'src/runtime/',
  'src/guess/',
  'src/export/',
  'src/plugin.ts',
  'adapters/',
  'src/api/',
  'src/conformance/',
  'src/server/',
  'src/index.ts',
  'src/cli/',
]

const layerOf = (file) => LAYERS.findIndex((layer) => file.startsWith(layer))

function importsOf(file) {
  const statements = fs
    .readFileSync(file, 'utf8')
    .matchAll(/\b(?:import|export)( type)?\b[^'=]*?(?:from |\()'(\.[^']+)'/g)
  return [...statements].map(([, typeOnly, target]) => ({
    target: path.posix.join(path.posix.dirname(file), target),
    typeOnly,
  }))
}

function whyNot(file, target) {
  if (layerOf(target) > layerOf(file)) return 'which is in a later layer'
  const reachesIn = file.startsWith('adapters/') && target.startsWith('src/') && target !== 'src/plugin.ts'
  return reachesIn ? 'but of src/ an adapter imports plugin.ts alone' : undefined
}

const imports = new Map(globSync(['src/**/*.ts', 'adapters/**/*.ts']).map((file) => [file, importsOf(file)]))
const problems = []
const visited = new Set()

function visit(file, trail) {
  if (trail.includes(file))
    problems.push(`circle: ${[...trail.slice(trail.indexOf(file)), file].join(' → ')}`)
  if (visited.has(file)) return
  visited.add(file)
  if (layerOf(file) < 0) problems.push(`${file} is in no layer`)
  for (const { target, typeOnly } of imports.get(file) ?? []) {
    const why = whyNot(file, target)
    if (why) problems.push(`${file} imports ${target}, ${why}`)
    if (!typeOnly) visit(target, [...trail, file])
  }
}

for (const file of imports.keys()) visit(file, [])
console.log(problems.join('\n') || `layers: ${imports.size} files import only what they may`)
process.exit(problems.length > 0 ? 1 : 0)
