// The words in a source's names, and the names that the sensor publishes.
import type { Steps } from './survey.ts'

/** Levels that wrap a value and say nothing of it. */
const WRAPPER = /^(properties|attributes|data|fields|tags|values?|#text|\w*(payload|message))$/i
const LONGEST = 60

/** In lower case with a space between them: `windSpeed_2m` is `wind speed 2m`. */
export const wordsOf = (name: string) =>
  name
    .slice(0, 300)
    .replace(/(\p{Ll}|\d(?=UTC|GMT))(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()

/** Without what stands in brackets or after a comma, which is a unit or a remark. */
export const headOf = (name: string) => name.slice(0, 300).replace(/[([{].*?[)\]}]|, .*/g, ' ')

export function unusedName(wanted: string, isTaken: (name: string) => boolean): string {
  let name = wanted
  for (let count = 2; isTaken(name); count++) name = `${wanted}_${count}`
  return name
}

const tidy = (name: string) =>
  (name.replaceAll('#', ' number ').match(/[\p{L}\p{N}_]+/gu) ?? []).join('_').slice(0, LONGEST)

/** A name for each path. It is short unless that would make two alike, and a plain name stays as it is. */
export function publishedNames(paths: readonly Steps[], reserved: readonly string[]): string[] {
  const choices = paths.map((path) => {
    const steps = path.join() === '#text' ? ['value'] : path.filter((step) => step !== null)
    const telling = steps.filter((step) => !WRAPPER.test(step))
    const short = (telling.length > 0 ? telling : steps.filter((step) => step !== '#text').slice(-1))
      .map((step) => tidy(headOf(step).trim()))
      .join('_')
    return { short, long: steps.map(tidy).join('_') || 'value', isPlain: steps.join('/') === short }
  })
  const taken = new Set(reserved)
  return choices.map(({ short, long, isPlain }) => {
    const isShared = choices.filter((other) => other.short === short).length > 1
    const wanted = short && (isPlain || !isShared) ? short : long
    const name = unusedName(reserved.includes(wanted) ? `source_${wanted}` : wanted, (each) =>
      taken.has(each),
    )
    taken.add(name)
    return name
  })
}

/** As the last part of an IRI. */
export const sensorName = (wanted: string) =>
  wanted
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w-]+/g, '-')
    .slice(0, LONGEST)
    .replace(/^-+|-+$/g, '') || 'sensor'
