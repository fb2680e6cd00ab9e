import { fact, termFacts } from '../core/facts.ts'
import type { UnitSymbols } from '../core/format.ts'
import { EACH, type FormatSettings, type RawField } from '../core/format.ts'
import {
  type Field,
  formatPath,
  isNumeric,
  type Leaf,
  type Path,
  type Shape,
  type Structure,
  type ValueType,
} from '../core/schema.ts'
import { causesOf } from '../core/settings.ts'
import type { RawModel, RawProperty } from '../model/model.ts'
import { knownUnit } from '../units/catalogue.ts'
import type { Adjustment } from './calibration.ts'
import type { Note } from './plan.ts'
import type { Problems } from './problems.ts'
import { checkReading, READING_TERMS } from './reading-terms.ts'
import {
  qualityOf,
  type Rule,
  refuseReferredBounds,
  rulesOf,
  SPECIFICATION_TERMS,
  statesRange,
} from './specifications.ts'

/** The terms that make sense only on a property that holds one value. */
export const LEAF_TERMS = [
  ...SPECIFICATION_TERMS,
  ...['runtimeType', 'unit', 'difference', 'resolution', 'accuracy', 'precision', 'onInvalid', 'required'],
]
const RAW_LEAF_TERMS = [...LEAF_TERMS, ...READING_TERMS, 'scale', 'offset', 'missingValue']

export const isTimeUnit = (unit: string) => knownUnit(unit).quantity === 'T1'

/** The properties that the protocol provides, and the one among them that is a record's time. */
export interface Supply {
  readonly names: readonly string[]
  readonly eventTime?: string
  readonly propertyTerms?: readonly string[]
  readonly unitSymbols?: UnitSymbols
}

/** A raw data model as columns: what the decoder must read, and what each sensor must then do to it. */
export class RawSchema {
  readonly fields: RawField[] = []
  readonly format: FormatSettings
  readonly shape: Structure
  readonly calibrations: { adjustment: Adjustment; note: Note }[] = []
  readonly rules: { name: string; leaf: Leaf; property: RawProperty; rule: Rule }[] = []
  /** For each column whose unit comes with the record, the column of that unit. */
  readonly unitColumns = new Map<number, number>()
  private readonly raw: RawModel
  readonly supply: Supply
  private readonly problems: Problems
  /** Of the outermost property at hand, which those inside it share. */
  private isOuter?: boolean

  constructor(raw: RawModel, format: FormatSettings, supply: Supply, problems: Problems) {
    this.format = format
    this.raw = raw
    this.supply = supply
    this.problems = problems
    if (raw.schema.length === 0)
      problems.add(raw, 'schema', 'sc:schema is empty. List the properties to read')
    this.shape = this.structureOf(raw.schema, [])
  }

  /** The same cell read as a time, for a sensor whose timestamp comes from a property of another type. */
  asTime(leaf: Leaf): Leaf {
    const field = this.fields[leaf.column]
    const known = this.fields.findIndex((other) => other.path === field.path && other.type === 'dateTime')
    const column = known >= 0 ? known : this.fields.push({ ...field, type: 'dateTime' }) - 1
    return { kind: 'leaf', column, depth: leaf.depth, type: 'dateTime', facts: leaf.facts }
  }

  /** The time that the protocol gives each record, if it does. It is read only once it has been asked for. */
  recordTime(): Leaf | undefined {
    const name = this.supply.eventTime
    if (name === undefined) return undefined
    const terms = { type: 'RawProperty', stated: { ...this.raw.protocol.stated, terms: {} } }
    const known = this.fields.findIndex((field) => field.name === name && field.type === 'dateTime')
    const field = { name, path: [name], type: 'dateTime', supplied: true, terms } as const
    return {
      kind: 'leaf',
      column: known >= 0 ? known : this.fields.push(field) - 1,
      depth: 0,
      type: 'dateTime',
      facts: fact('field', name),
    }
  }

  private isSupplied = (name: string) =>
    this.supply.names.some((each) =>
      each.endsWith('*') ? name.startsWith(each.slice(0, -1)) : each === name,
    )

  private structureOf(properties: readonly RawProperty[], path: RawField['path']): Structure {
    const fields = this.problems.named(properties).map(
      (property): Field => ({
        name: property.runtimeName,
        shape: this.shapeOf(property, [...path, property.runtimeName]),
        domainProperty: property.domainProperty,
      }),
    )
    return { kind: 'structure', fields }
  }

  private shapeOf(property: RawProperty, path: RawField['path']): Shape {
    const { schema, items } = property
    if (path.length > 1) this.problems.noEffect(property, ['outer'], 'here. Set it on the outermost property')
    if (path.length === 1) this.isOuter = property.outer
    if (!schema && !items?.type) return this.leafOf(property, path)
    this.problems.noEffect(property, RAW_LEAF_TERMS, 'on a structure or a list. Set it on the values inside')
    if (schema)
      this.problems.noEffect(property, ['items'], 'beside sc:schema. Put the sc:schema inside sc:items')
    if (schema?.length === 0)
      this.problems.add(property, 'schema', 'sc:schema is empty. List the properties to read')
    if (schema) this.problems.noEffect(property, this.ownTerms, 'on a structure. Set it on the values inside')
    if (schema) return this.structureOf(schema, path)
    return { kind: 'list', items: this.shapeOf(this.itemsOf(property), [...path, EACH]) }
  }

  private get ownTerms(): readonly string[] {
    return this.supply.propertyTerms ?? []
  }

  /** With the protocol's terms that their list states. */
  private itemsOf(list: RawProperty): RawProperty {
    return this.ownTerms.reduce((items, term) => {
      const cause = list.stated.terms[term]
      if (!cause || items.stated.terms[term]) return items
      const stated = { ...items.stated, terms: { ...items.stated.terms, [term]: cause } }
      return { ...items, [term]: list[term as keyof RawProperty], stated }
    }, list.items as RawProperty)
  }

  private leafOf(property: RawProperty, path: RawField['path']): Leaf {
    const { scale = 1, offset = 0, unit, difference, stated } = property
    const name = path.map((step, i) => (step === EACH ? '[]' : i ? `.${step}` : step)).join('')
    const type = this.typeOf(property)
    const column = this.fields.length
    const isCalibrated = scale !== 1 || offset !== 0
    const supplied = this.isSupplied(name)
    this.fields.push({ name, path, type, supplied, terms: { ...property, outer: this.isOuter } })
    checkReading(property, type, supplied, this.problems)
    if (property.unitFrom) this.addUnitField(this.fields[column], property.unitFrom)

    const bare: Leaf = {
      kind: 'leaf',
      column,
      depth: path.filter((step) => step === EACH).length,
      type: isCalibrated ? 'double' : type,
      unit: type === 'dateTime' ? undefined : unit,
      difference,
      facts: [
        ...(stated.terms.column ? [] : fact('field', name, stated.terms.runtimeName)),
        ...termFacts(property, 'column', 'parts', 'pattern', 'unit', 'unitFrom', ...this.ownTerms),
        ...fact('scale', scale, stated.terms.scale),
        ...fact('offset', offset, stated.terms.offset),
      ],
    }
    const [accuracy, precision] = (['Accuracy', 'Precision'] as const).map(
      (kind) => qualityOf(property, kind, bare, this.problems).size,
    )
    const leaf = { ...bare, accuracy, precision }
    if (isCalibrated) {
      const text = `${name} × ${scale} + ${offset}`
      this.calibrations.push({
        adjustment: { name, column, linear: { factor: scale, offset } },
        note: { stage: 'calibrate', text, because: causesOf(property, 'scale', 'offset') },
      })
    }
    refuseReferredBounds(property, this.problems)
    const rules = rulesOf(property, leaf, this.problems)
    if (rules.length === 0 && !this.problems.isMisread(property))
      this.problems.noEffect(property, ['onInvalid'], 'without a range or a list of values')
    this.rules.push(...rules.map((rule) => ({ name, leaf, property, rule })))
    return leaf
  }

  private addUnitField(value: RawField, unitFrom: Path): void {
    const { type, stated, outer } = value.terms
    const name = formatPath(unitFrom)
    const terms = { type, stated, outer, parts: [unitFrom] }
    const unit: RawField = {
      name,
      path: value.path,
      type: 'string',
      supplied: this.isSupplied(name),
      isUnit: true,
      terms,
    }
    this.unitColumns.set(this.fields.length - 1, this.fields.push(unit) - 1)
  }

  private typeOf(property: RawProperty): ValueType {
    const { unit, scale, offset, stated } = property
    const isNumber =
      stated.terms.unit ||
      stated.terms.unitFrom ||
      scale !== undefined ||
      offset !== undefined ||
      statesRange(property)
    const isTime = ['timeFormat', 'parts', 'timeZone'].some((term) => stated.terms[term])
    const type = property.runtimeType ?? (isTime ? 'dateTime' : isNumber ? 'double' : 'any')
    if (!isNumeric(type))
      this.problems.noEffect(property, ['scale', 'offset'], `on a value of type xsd:${type}`)
    if (type === 'boolean') this.problems.noEffect(property, ['unit'], 'on a value of type xsd:boolean')
    if (scale === 0) this.problems.add(property, 'scale', 'sc:scale 0 would erase every value')
    if (type === 'dateTime' && unit && !isTimeUnit(unit)) {
      this.problems.add(
        property,
        'unit',
        `a time counts in a unit such as unit:SEC or unit:MilliSEC, not unit:${unit}`,
      )
    }
    return type
  }
}
