// A first model of a sensor that reads several others, which may be in any file.
import { type Column, get, modelPath, request, type Sensor, sensorPath } from '../api.ts'
import { format, parse } from './merge.ts'
import { has, iri, literal, type Node, nameOf, SC, TYPE, text, UNIT, type Value } from './tree.ts'

export interface Combination {
  sensors: string[]
  how: 'Union' | 'Latest' | 'Join'
}

const nodeOf = (terms: Record<string, Value | false | undefined>): Node => ({
  statements: Object.entries(terms).flatMap(([term, value]): Node['statements'] =>
    value ? [[term === 'a' ? TYPE : SC + term, value]] : [],
  ),
})

const pathTo = (steps: Column['path']): Value => ({ members: steps.map((step) => text(`${step}`)) })

async function iriOf({ name, file }: Sensor): Promise<Value> {
  const { nodes } = await parse(file, await (await request(modelPath(file))).text())
  const id = nodes.find((node) => has(node, 'source') && nameOf(node) === name)?.id
  if (!id || id.startsWith('_:'))
    throw new Error(`${name} has no IRI in ${file}, so no other file can read it.`)
  return iri(id.startsWith('#') ? `./${encodeURIComponent(file)}${id}` : id)
}

const valuesIn = ({ columns }: Sensor) => columns.filter(({ role }) => !role)

/** Each value that any source has, in the first one's unit. */
function unionOf(sources: Sensor[]): Node[] {
  const all = sources.flatMap(valuesIn)
  return all
    .filter((column) => column === all.find(({ name }) => name === column.name))
    .map(({ name, path, unit }) =>
      nodeOf({
        runtimeName: text(path.join('_')),
        from: path.length > 1 && pathTo(path),
        unit: unit ? iri(UNIT + unit) : undefined,
        optional: all.filter((each) => each.name === name).length < sources.length && literal('true'),
      }),
    )
}

const sideBySide = (sources: Sensor[]): Node[] =>
  sources.flatMap((source) =>
    valuesIn(source)
      .map(({ path }) => [source.name, ...path])
      .map((path) => nodeOf({ runtimeName: text(path.join('_')), from: pathTo(path) })),
  )

export async function combinationText(name: string, { sensors, how }: Combination): Promise<string> {
  if (sensors.length < 2) throw new Error('Tick at least two sensors.')
  const sources = await Promise.all(sensors.map((each) => get<Sensor>(sensorPath(each))))
  const roles = sources[0].columns.flatMap(({ name: own, role }) =>
    role
      ? nodeOf({ runtimeName: text(own), functionality: iri(SC + (role === 'key' ? 'Key' : 'Timestamp')) })
      : [],
  )
  const { statements } = nodeOf({
    combine: how !== 'Union' && nodeOf({ a: iri(SC + how), within: how === 'Join' && text('PT1S') }),
    schema: { members: [...roles, ...(how === 'Union' ? unionOf(sources) : sideBySide(sources))] },
  })
  const reads = (await Promise.all(sources.map(iriOf))).map((source) => [`${SC}source`, source])
  const namespace = `urn:example:${name}#`
  return format({
    nodes: [{ id: namespace + name, statements: [...reads, ...statements] }],
    prefixes: { '': namespace },
  })
}
