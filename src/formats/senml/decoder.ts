// Sensor Measurement Lists (RFC 8428) in JSON.
import { textSettingsOf } from '../../core/encoding.ts'

import { Unusable } from '../../core/errors.ts'
import type { FormatDefinition, RawField } from '../../core/format.ts'
import { listOf, show } from '../../core/text.ts'
import { roundToDigits } from '../../units/rounding.ts'
import { checkEncoding, unusedTerms } from '../checks.ts'
import type { JsonSettings } from '../json/walk.ts'
import { RecordWriter } from '../tree/record-writer.ts'
import { digitsOf, isObject, type Tree } from '../tree/values.ts'
import type { RecordSink } from '../tree/waiting-room.ts'
import { FIRST_ABSOLUTE_TIME, NEWEST_VERSION, senmlEncoding } from './encoder.ts'
import { SENML_UNITS, symbolsAtOddsWith } from './units.ts'

const RESOLVED = ['n', 'u', 'v', 'vs', 'vb', 'vd', 's', 't', 'ut', 'bn']
const BASES = ['bn', 'bt', 'bu', 'bv', 'bs', 'bver']
const KINDS = { string: ['bn', 'bu', 'n', 'u'], number: ['bt', 'bv', 'bs', 'bver', 'v', 's', 't'] }

const numberOf = (value: unknown) => Number(digitsOf(value) ?? value ?? 0)

function sum(base: unknown, value: unknown): unknown {
  if (base === undefined || value === undefined) return value
  const [a, b] = [numberOf(base), numberOf(value)]
  return roundToDigits(a + b, 15, Math.max(Math.abs(a), Math.abs(b)))
}

/** In seconds. Rounding to the microsecond keeps binary noise from costing a millisecond. */
function timeOf({ bt, t }: Tree, now: number): number {
  const time = numberOf(bt) + numberOf(t)
  return Math.round(1e6 * (time < FIRST_ABSOLUTE_TIME ? now / 1000 + time : time)) / 1e6
}

/** `record` holds the base fields in force too. */
export function resolveSenml(record: Tree, now: number): Tree | Unusable {
  for (const [kind, keys] of Object.entries(KINDS)) {
    const isWrong = (value: unknown) =>
      value !== undefined && (digitsOf(value) ? 'number' : typeof value) !== kind
    const key = keys.find((each) => isWrong(record[each] ?? undefined))
    if (key) return new Unusable(`${key}: ${show(record[key])} is not a ${kind}`)
  }
  const demanded = Object.keys(record).find((key) => key.endsWith('_'))
  if (demanded) return new Unusable(`the field ${show(demanded)} must be understood, and is not`)
  if (numberOf(record.bver) > NEWEST_VERSION)
    return new Unusable(`SenML version ${record.bver} is not supported`)
  const { bn, n, bu, u = bu, bv, v, bs, s, vs, vb, vd, ut } = record
  // A record has one value, so a base value is none of a record with a text, a truth value or data.
  const isNumeric = [vs, vb, vd].every((each) => each === undefined)
  const name = `${bn ?? ''}${n ?? ''}`
  return {
    n: name,
    u,
    v: sum(bv, v ?? (isNumeric && bv !== undefined ? 0 : undefined)),
    vs,
    vb,
    vd,
    s: sum(bs, s ?? (bs === undefined ? undefined : 0)),
    t: timeOf(record, now),
    ut,
    bn,
  }
}

type UnitCheck = (record: Tree | Unusable) => Tree | Unusable

/** Rejects a `v` whose own unit belies the model's. Other quantities pass, since `sc:where` may pick one out of a pack. */
function unitCheckFor(fields: readonly RawField[]): UnitCheck {
  const terms = fields.find(({ name, supplied }) => name === 'v' && !supplied)?.terms
  // The unit of a calibrated value is not that of what arrives.
  if (!terms?.unit || ['unitFrom', 'scale', 'offset'].some((term) => Reflect.get(terms, term) !== undefined))
    return (record) => record
  const atOdds = symbolsAtOddsWith(terms.unit, Reflect.get(terms, 'difference'))
  return (record) =>
    record instanceof Unusable || record.v === undefined || !atOdds.has(record.u as string)
      ? record
      : new Unusable(
          `v is in SenML's ${show(record.u)}, which is not the model's unit:${terms.unit}. Put sc:unitFrom "u" in its place to convert it, or add sc:scale 1 if the device names the wrong unit`,
        )
}

function resolving(writer: RecordWriter, checkUnit: UnitCheck, now: () => number): RecordSink {
  let bases: Tree = {}
  let arrival: number | undefined
  /** The records after a broken one may depend on base fields that it held. */
  let isInDoubt = false
  return {
    add(record) {
      const { value, raw = '', problem } = record
      if (problem && /"b[ntuvs]"/.test(raw)) isInDoubt = true
      if (problem || !isObject(value)) return writer.write(record)
      for (const key of BASES) if (value[key] !== undefined) bases[key] = value[key]
      const keys = Object.keys(value)
      if (keys.length > 0 && keys.every((key) => BASES.includes(key))) return
      arrival ??= now()
      const resolved = isInDoubt
        ? new Unusable('its base fields are in a record that could not be read')
        : checkUnit(resolveSenml({ ...bases, ...value }, arrival))
      writer.write(
        resolved instanceof Unusable ? { ...record, problem: resolved.why } : { ...record, value: resolved },
      )
    },
    finish() {
      ;[bases, arrival, isInDoubt] = [{}, undefined, false]
    },
  }
}

export const senml: FormatDefinition<JsonSettings> = {
  mediaTypes: ['application/senml+json', 'application/json'],
  encoding: senmlEncoding,
  unitSymbols: SENML_UNITS,

  check: (settings, fields) => [
    ...checkEncoding(settings),
    ...unusedTerms(fields, ['namePattern', 'column', 'outer', 'timeFormat'], 'sc:SenML'),
    ...fields.flatMap((field) => {
      const names = field.terms.parts?.flat() ?? [field.name]
      const unknown = names.find((name) => !field.supplied && !RESOLVED.includes(String(name)))
      const message = `sc:SenML yields ${listOf(RESOLVED)}, not ${show(unknown)}. Rename it in the sensor, with sc:from`
      return unknown === undefined ? [] : { field, term: 'runtimeName', message }
    }),
  ],

  async create(settings, fields, rows, { now }) {
    const { readJson } = await import('../json/walk.ts')
    // Resolved records differ in their keys by design, which is no drift.
    const writer = new RecordWriter(fields, rows, { isUniform: false })
    const checkUnit = unitCheckFor(fields)
    return {
      open: (document) =>
        readJson(textSettingsOf(settings, document, rows), fields, resolving(writer, checkUnit, now)),
    }
  },
}
