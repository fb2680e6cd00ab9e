// A first model of a sensor that reads several others, which may be in any file.
import { type Column, get, type Sensor, type SensorSummary, sensorPath } from '../api.ts'
import { format } from './merge.ts'
import { iri, literal, type Node, SC, TYPE, text, UNIT, type Value } from './tree.ts'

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

const roleOf = ({ role }: Column) => role && iri(SC + (role === 'key' ? 'Key' : 'Timestamp'))

function schemaOf(columns: Column[], depth = 0): Value {
  const members = [...new Set(columns.map(({ path }) => path[depth]))].map((step) => {
    const inner = columns.filter(({ path }) => path[depth] === step)
    const [first] = inner
    const terms =
      first.path.length > depth + 1
        ? { schema: schemaOf(inner, depth + 1) }
        : { functionality: roleOf(first), unit: first.unit ? iri(UNIT + first.unit) : undefined }
    return nodeOf({ runtimeName: text(`${step}`), ...terms })
  })
  return { members }
}

/** What sensors of other files publish, as nodes that the forms can read. */
export async function describeSensors(iris: string[], signal: AbortSignal): Promise<Node[]> {
  const served = iris.length > 0 ? await get<SensorSummary[]>('sensors?brief=true', signal) : []
  const wanted = served.filter((each) => each.iri && iris.includes(each.iri))
  const sensors = await Promise.all(wanted.map(({ name }) => get<Sensor>(sensorPath(name), signal)))
  return sensors.map(({ iri: id, name, columns }) => ({
    id,
    ...nodeOf({ name: text(name), schema: schemaOf(columns) }),
  }))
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
  const roles = sources[0].columns.flatMap((column) =>
    column.role ? nodeOf({ runtimeName: text(column.name), functionality: roleOf(column) }) : [],
  )
  const { statements } = nodeOf({
    combine: how !== 'Union' && nodeOf({ a: iri(SC + how), within: how === 'Join' && text('PT1S') }),
    schema: { members: [...roles, ...(how === 'Union' ? unionOf(sources) : sideBySide(sources))] },
  })
  const reads = sources.map((source) => [`${SC}source`, iri(source.iri as string)])
  const namespace = `urn:example:${name}#`
  return format({
    nodes: [{ id: namespace + name, statements: [...reads, ...statements] }],
    prefixes: { '': namespace },
  })
}
