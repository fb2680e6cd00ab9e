// Checks the terms of a raw property that say where its value stands and how it is spelled.
import { messageOf, Unusable } from '../core/errors.ts'
import { isNumeric, type ValueType } from '../core/schema.ts'
import { nearest, show } from '../core/text.ts'
import type { RawProperty } from '../model/model.ts'
import { compilePattern, lacksYear } from '../time/pattern.ts'
import { zoneNamed } from '../time/zone.ts'
import type { Problems } from './problems.ts'

const PLACE_TERMS = ['parts', 'column', 'namePattern', 'preamble']
const TIME_TERMS = ['timeFormat', 'timeZone', 'localEpoch', 'epoch', 'step', 'elapsed', 'year']

export const READING_TERMS = [...PLACE_TERMS, ...TIME_TERMS, 'fillDown', 'pattern', 'unitFrom']

function whyBadPattern(term: string, pattern: string): string | undefined {
  try {
    const { source } = new RegExp(pattern)
    // With an empty alternative it always matches, and so shows its groups.
    const groups = (new RegExp(`${source}|`).exec('') as string[]).length - 1
    return groups > 0 ? undefined : `sc:${term} needs a group in ( ) around the value`
  } catch (error) {
    return `sc:${term} cannot be used. ${messageOf(error)}`
  }
}

function checkTime(property: RawProperty, problems: Problems): void {
  const { timeFormat, timeZone, localEpoch, unit } = property
  const parser = timeFormat && compilePattern(timeFormat)
  if (parser instanceof Unusable)
    problems.add(property, 'timeFormat', `${show(timeFormat)} cannot be used: ${parser.why}`)
  if (timeZone && !zoneNamed(timeZone)) {
    const meant = nearest(timeZone, Intl.supportedValuesOf('timeZone')) ?? 'Europe/Berlin'
    const advice = `Use a name such as "${meant}", or an offset such as "+02:00"`
    problems.add(property, 'timeZone', `${show(timeZone)} is not a time zone. ${advice}`)
  }
  if (!lacksYear(timeFormat)) problems.noEffect(property, ['year'], 'unless sc:timeFormat has no year')
  if (!unit) problems.noEffect(property, ['epoch'], "without the count's sc:unit")
  if (property.step !== undefined) problems.noEffect(property, ['elapsed'], 'beside sc:step')
  if (property.step === 0) problems.add(property, 'step', 'sc:step must be above zero')
  if (timeFormat) problems.noEffect(property, ['unit'], 'beside sc:timeFormat')
  if (unit && !localEpoch && !timeFormat) {
    const advice = 'If it follows the local clock, add sc:localEpoch true'
    problems.noEffect(property, ['timeZone'], `on a count since 1970, which is in UTC. ${advice}`)
  }
  if (localEpoch && !(unit && timeZone))
    problems.add(
      property,
      'localEpoch',
      "sc:localEpoch needs the count's sc:unit and the clock's sc:timeZone",
    )
}

export function checkReading(
  property: RawProperty,
  type: ValueType,
  isSupplied: boolean,
  problems: Problems,
) {
  const [place, ...others] = PLACE_TERMS.filter((term) => property.stated.terms[term])
  problems.noEffect(property, others, `beside sc:${place}`)
  if (isSupplied)
    problems.noEffect(
      property,
      [...PLACE_TERMS, 'fillDown', 'outer'],
      'on a value that the protocol supplies',
    )
  if (property.parts?.length === 0)
    problems.add(property, 'parts', 'sc:parts is empty. List the columns or keys')
  for (const term of ['pattern', 'preamble'] as const) {
    const why = property[term] && whyBadPattern(term, property[term])
    if (why) problems.add(property, term, why)
  }
  if (type === 'dateTime') checkTime(property, problems)
  else problems.noEffect(property, TIME_TERMS, `on a value of type xsd:${type}`)
  if (!isNumeric(type)) problems.noEffect(property, ['unitFrom'], `on a value of type xsd:${type}`)
  else if (property.unitFrom) problems.noEffect(property, ['unit'], 'beside sc:unitFrom')
}
