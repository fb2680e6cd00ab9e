import { Unusable } from '../core/errors.ts'
import { type Fact, fact, termFacts } from '../core/facts.ts'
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
import type { SourceDefinition } from '../core/source.ts'
import { BINARY_TERMS, type BinaryTerms, checkBinary, typeOfBinary } from '../formats/binary/value.ts'
import { isStepUnit, stepColumnOf } from '../formats/rows/steps.ts'
import type { RawModel, RawProperty } from '../model/model.ts'
import { compilePattern, lacksYear } from '../time/pattern.ts'
import { isTimeUnit } from '../units/catalogue.ts'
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

/** The terms that find the text of a property with sc:decode. */
const TEXT_TERMS = ['column', 'namePattern', 'pattern', 'missingValue', 'required']

const nameAt = (path: RawField['path']) =>
  path.map((step, i) => (step === EACH ? '[]' : i ? `.${step}` : step)).join('')

/** The properties that the protocol provides, and the one among them that is a record's time. */
export interface Supply extends Pick<SourceDefinition, 'propertyTerms' | 'typeOf'> {
  /** The `propertyTerms` of all protocols. */
  readonly otherTerms?: readonly string[]
  readonly names: readonly string[]
  readonly eventTime?: string
  /** The model states a stream, whose records come at about their time. */
  readonly isLive?: boolean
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
  private outer?: boolean | number
  /** The column of the text with sc:decode that the property at hand is inside. */
  private within?: number

  constructor(raw: RawModel, format: FormatSettings, supply: Supply, problems: Problems) {
    this.format = format
    this.raw = raw
    this.supply = supply
    this.problems = problems
    if (raw.schema.length === 0)
      problems.add(raw, 'schema', 'sc:schema is empty. List the properties to read')
    this.shape = this.structureOf(raw.schema, [])
    for (const field of this.fields) this.checkCountedTime(field)
  }

  /** A time with a step or no year follows from the records before it. */
  private checkCountedTime(field: RawField): void {
    const { problems, fields } = this
    const { terms, path } = field
    const isYearless =
      lacksYear(terms.timeFormat) && !(compilePattern(terms.timeFormat as string) instanceof Unusable)
    if (path.includes(EACH)) {
      problems.noEffect(
        terms,
        ['step', 'elapsed'],
        'inside a list. Make its items the records, with sc:records',
      )
      if (isYearless) problems.add(terms, 'timeFormat', 'a time inside a list needs a year')
    } else if (isYearless && terms.year === undefined && !this.supply.isLive)
      problems.add(
        terms,
        'timeFormat',
        "it needs a year. State the first record's as sc:year, or join a column with sc:parts",
      )
    const term = terms.step === undefined ? 'elapsed' : 'step'
    const reference = terms[term]
    if (typeof reference !== 'object') return
    const source = fields[stepColumnOf(field, fields)]
    const unit = source?.terms.unit
    const isDuration = unit
      ? isNumeric(source.type) && (term === 'step' ? isStepUnit : isTimeUnit)(unit)
      : source?.type === 'string'
    if (!source)
      problems.add(terms, term, `sc:${term} names no raw property. Add "${reference.from}" to sc:schema`)
    else if (!isDuration || source.path.includes(EACH))
      problems.add(
        terms,
        term,
        `${source.name} must be a number with a unit such as unit:SEC, or an xsd:string such as "PT1S"`,
      )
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
    if (path.length === 1) this.outer = property.outer
    if (!schema)
      this.problems.noEffect(property, ['decode'], 'without a sc:schema of the values in its bytes')
    if (this.isInBytes(path))
      this.problems.noEffect(
        property,
        ['items', 'decode'],
        'among binary values. Give each its sc:byteOffset',
      )
    this.checkForeignTerms(property, this.isInBytes(path) && !schema)
    if (!schema && !items?.type) return this.leafOf(property, path)
    const leafTerms = RAW_LEAF_TERMS.filter((term) => !(property.decode && TEXT_TERMS.includes(term)))
    this.problems.noEffect(property, leafTerms, 'on a structure or a list. Set it on the values inside')
    if (schema)
      this.problems.noEffect(property, ['items'], 'beside sc:schema. Put the sc:schema inside sc:items')
    if (schema?.length === 0)
      this.problems.add(property, 'schema', 'sc:schema is empty. List the properties to read')
    if (schema && property.decode) return this.decodedOf(property, schema, path)
    if (schema) this.problems.noEffect(property, this.ownTerms, 'on a structure. Set it on the values inside')
    if (schema) return this.structureOf(schema, path)
    return { kind: 'list', items: this.shapeOf(this.itemsOf(property), [...path, EACH]) }
  }

  private get ownTerms(): readonly string[] {
    return this.supply.propertyTerms ?? []
  }

  /** With the protocol's terms that their list states. */
  private itemsOf(list: RawProperty): RawProperty {
    let items = list.items as RawProperty
    for (const term of this.ownTerms) {
      const cause = list.stated.terms[term]
      if (!cause || items.stated.terms[term]) continue
      const stated = { ...items.stated, terms: { ...items.stated.terms, [term]: cause } }
      items = { ...items, [term]: list[term as keyof RawProperty], stated }
    }
    return items
  }

  /** The text is a column of its own, which no sensor sees. */
  private decodedOf(
    property: RawProperty,
    schema: readonly RawProperty[],
    path: RawField['path'],
  ): Structure {
    const name = nameAt(path)
    const supplied = this.isSupplied(name)
    const terms = { ...property, outer: this.outer }
    checkReading(property, 'string', supplied, this.problems)
    this.within = this.fields.push({ name, path, type: 'string', supplied, terms }) - 1
    const structure = this.structureOf(schema, path)
    this.within = undefined
    return structure
  }

  private isInBytes = (path: RawField['path']) =>
    this.within !== undefined || (this.format.type === 'Binary' && !this.isSupplied(nameAt(path)))

  /** Refuses the terms that find a value in other input than this. */
  private checkForeignTerms(property: RawProperty, isBinary: boolean): void {
    const { problems, supply, within, ownTerms } = this
    const isForeign = (term: string) => !ownTerms.includes(term)
    const ofProtocols = (supply.otherTerms ?? []).filter((term) => !BINARY_TERMS.includes(term))
    problems.noEffect(property, ofProtocols.filter(isForeign), 'with this protocol')
    if (!['Csv', 'Xlsx'].includes(this.format.type))
      problems.noEffect(property, ['preamble', 'fillDown'], 'outside a table')
    else if (within !== undefined) problems.noEffect(property, ['preamble', 'fillDown'], 'under sc:decode')
    if (within !== undefined)
      problems.noEffect(
        property,
        [...ofProtocols, 'column', 'namePattern', 'parts', 'unitFrom'],
        'under sc:decode',
      )
    if (!isBinary)
      problems.noEffect(
        property,
        BINARY_TERMS.filter(isForeign),
        'here. It is for one value under sc:Binary, sc:decode or sc:Modbus',
      )
  }

  private checkBinaryValue(property: RawProperty): void {
    const { problems, within } = this
    for (const { term, message } of checkBinary(property as BinaryTerms))
      problems.add(property, term, message)
    const isFirst = !this.fields.some((field) =>
      within === undefined ? !field.supplied : field.within === within,
    )
    if (!isFirst && !property.stated.terms.byteOffset)
      problems.add(property, undefined, 'this binary value needs a sc:byteOffset')
  }

  /** Where the text with sc:decode is, if the property at hand is inside one. */
  private textFacts(): Fact[] {
    if (this.within === undefined) return []
    const { terms } = this.fields[this.within]
    return termFacts(terms, 'decode', 'column', 'pattern', ...this.ownTerms)
  }

  private leafOf(property: RawProperty, path: RawField['path']): Leaf {
    const { scale = 1, offset = 0, unit, difference, stated } = property
    const name = nameAt(path)
    const implied = this.isInBytes(path)
      ? typeOfBinary(property as BinaryTerms)
      : this.supply.typeOf?.(property)
    const type = this.typeOf(property, implied)
    const column = this.fields.length
    const isCalibrated = scale !== 1 || offset !== 0
    const supplied = this.isSupplied(name)
    const embedded = this.within !== undefined && { supplied: true, within: this.within }
    if (this.isInBytes(path)) this.checkBinaryValue(property)
    this.fields.push({ name, path, type, supplied, ...embedded, terms: { ...property, outer: this.outer } })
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
        ...termFacts(property, 'column', 'parts', 'pattern', 'unit', 'unitFrom'),
        ...termFacts(property, ...new Set([...BINARY_TERMS, ...this.ownTerms])),
        ...termFacts(property, 'preamble', 'fillDown', 'epoch', 'step', 'elapsed', 'year'),
        ...fact('outer', typeof this.outer === 'number' ? this.outer : undefined, stated.terms.outer),
        ...this.textFacts(),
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

  private typeOf(property: RawProperty, implied: ValueType = 'any'): ValueType {
    const { unit, scale, offset, stated } = property
    const isNumber =
      stated.terms.unit ||
      stated.terms.unitFrom ||
      scale !== undefined ||
      offset !== undefined ||
      statesRange(property)
    const isTime = ['timeFormat', 'parts', 'timeZone'].some((term) => stated.terms[term])
    const type = property.runtimeType ?? (isTime ? 'dateTime' : isNumber ? 'double' : implied)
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
