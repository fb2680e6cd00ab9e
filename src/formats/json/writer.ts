// Shapes events for a JSON Schema that somebody else owns, and finds beforehand what does not fit it.
import { instantOf, type PlainEvent, partOf } from '../../core/event-schema.ts'
import { isFloat, isInteger, type Leaf, type Path, type Shape, type Structure } from '../../core/schema.ts'
import { listOf } from '../../core/text.ts'
import { formatLocalIso } from '../../time/local-iso.ts'
import { knownUnit } from '../../units/catalogue.ts'
import { areConvertible } from '../../units/convert.ts'
import { describeShape, isRoundedWhole, Pairing } from '../pairing.ts'
import { stringifyExactly } from './exact.ts'
import { type Part, type References, readJsonSchema, type View } from './schema-view.ts'

type Convert = (value: unknown) => unknown

/** What the `x-unit` of each array around a value can mean. It holds for all the items. */
type OuterUnits = readonly (readonly string[])[]

const same: Convert = (value) => value

const COUNT_OF_TIME = 'MilliSEC'
const measuresTime = (unit: string) => areConvertible(knownUnit(unit), knownUnit(COUNT_OF_TIME))

function checkUnits(
  leaf: Leaf,
  isCountOfTime: boolean,
  own: string[],
  outer: OuterUnits,
  path: Path,
  trial: Pairing,
) {
  const written: Leaf = isCountOfTime ? { ...leaf, type: 'long', unit: COUNT_OF_TIME } : leaf
  // In a pair of a time and a value, the array's unit may be meant for the value alone.
  const around = isCountOfTime ? outer.map((units) => units.filter(measuresTime)) : outer
  const other = [own, ...around].find((units) => units.length > 0 && !units.includes(written.unit ?? ''))
  if (other) trial.unit(written, other, path)
}

function leafConverter(leaf: Leaf, view: View): Convert | undefined {
  const { type, epoch } = leaf
  const [takesText, takesCount] = [view.allows('string'), view.allows('integer') || view.allows('number')]
  if (type === 'dateTime') {
    if (takesCount && (epoch || !takesText)) return instantOf
    return takesText ? (value) => formatLocalIso(instantOf(value), leaf.timeZone) : undefined
  }
  if (type === 'any') return takesText || takesCount || view.allows('boolean') ? same : undefined
  if (isInteger(type) || (isFloat(type) && isRoundedWhole(leaf))) return takesCount ? same : undefined
  return view.allows(isFloat(type) ? 'number' : type) ? same : undefined
}

/** `pairing` is told of each mismatch. The result gives an event's JSON, which is yet to be validated. */
export function createJsonWriter(
  event: Structure,
  schema: string,
  references: References,
  pairing: Pairing,
): (values: PlainEvent) => string {
  const { views: forms, viewsOf } = readJsonSchema(schema, references)

  function objectConverter({ fields }: Structure, view: View, path: Path, trial: Pairing): Convert {
    const { names, required } = view
    // Such a schema takes any object.
    if (names.length === 0) return same
    const wanted = names.map((name) => ({ names: [name], isOptional: !required.includes(name) }))
    const members = trial.fields(fields, wanted, path).flatMap((field) => {
      if (!field) return []
      const views = viewsOf(view.property(field.name))
      const omitsNull = !required.includes(field.name) && !views.some((each) => each.allows('null'))
      return {
        name: field.name,
        omitsNull,
        convert: converterOf(field.shape, views, [...path, field.name], trial),
      }
    })
    return (value) =>
      Object.fromEntries(
        members.map(({ name, omitsNull, convert }) => [
          name,
          convert(partOf(value, name)) ?? (omitsNull ? undefined : null),
        ]),
      )
  }

  /** For values other than null. Nothing if the form is of another kind altogether. */
  function formConverter(
    shape: Shape,
    view: View,
    path: Path,
    trial: Pairing,
    units: OuterUnits,
  ): Convert | undefined {
    if (shape.kind === 'structure')
      return view.allows('object') ? objectConverter(shape, view, path, trial) : undefined
    if (shape.kind === 'leaf') {
      const convert = leafConverter(shape, view)
      checkUnits(shape, convert === instantOf, view.units, units, path, trial)
      return convert
    }
    if (!view.allows('array')) return undefined
    const inner = (item: Shape, parts: Part[], at: Path) =>
      converterOf(item, viewsOf(parts), at, trial, [view.units, ...units])
    const converters =
      shape.kind === 'list'
        ? [inner(shape.items, view.item(), path)]
        : shape.elements.map((element, i) => inner(element, view.item(i), [...path, i]))
    return (items) => (items as unknown[]).map((item, i) => (converters[i] ?? converters[0])(item))
  }

  function converterOf(
    shape: Shape,
    views: readonly View[],
    path: Path,
    outer: Pairing,
    units: OuterUnits = [],
  ): Convert {
    const candidates = views.flatMap((view) => {
      const trial = new Pairing(outer.isLax)
      const convert = formConverter(shape, view, path, trial, units)
      return convert ? { convert, mismatches: trial.mismatches } : []
    })
    const [best] = candidates.sort((a, b) => a.mismatches.length - b.mismatches.length)
    const types = listOf(
      views.flatMap((view) => view.types),
      'or',
    )
    if (best) outer.mismatches.push(...best.mismatches)
    else outer.note(path, `the sensor has ${describeShape(shape)}, and the subject has ${types}`)
    return (value) => (value === null ? null : best.convert(value))
  }

  const convert = converterOf(event, forms, [], pairing)
  return (values) => stringifyExactly(convert(values))
}
