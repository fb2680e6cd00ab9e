import { UsageError } from '../../core/errors.ts'
import { parseJson } from '../../formats/json/parse.ts'
import { resolveSenml } from '../../formats/senml/decoder.ts'
import { isObject, type Tree } from '../../formats/tree/values.ts'
import type { Hints, Survey } from '../survey.ts'
import type { TextDocument } from '../table/text.ts'
import { columnsOf } from './columns.ts'
import { type Root, surveyTree } from './survey.ts'

const TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[[\]{},]/g
const SENML_KEY = /^(b[ntuvs]|bver|[nuvst]|v[sbd]|ut)$/

/** Each value of a text. One that the sample cuts short is closed after its last whole item. */
function valuesIn(text: string): unknown[] {
  const whole = parseJson(text)
  if (whole !== undefined) return [whole]
  const lines = text.split(/[\r\n]+/).filter((line) => line.trim())
  const records = lines.map((line) => (/^[{[]/.test(line) ? parseJson(line.replace(/,\s*$/, '')) : undefined))
  const parsed = records.filter((value) => value !== undefined)
  if (parsed.length >= lines.length / 2 && !/[[{]\s*$/.test(lines[0] ?? '')) return parsed

  const values: unknown[] = []
  let closers = ''
  let start = 0
  let cut: { at: number; closers: string } | undefined
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === '{' || token === '[') {
      if (!closers) [start, cut] = [index, undefined]
      closers = (token === '{' ? '}' : ']') + closers
    } else if (token === closers[0]) {
      closers = closers.slice(1)
      if (!closers) values.push(parseJson(text.slice(start, index + 1)))
    } else if (token === ',' && closers && (closers[0] === ']' || /[}\]]/.test(text[index - 1]))) {
      cut = { at: index, closers }
    }
  }
  if (closers && cut) values.push(parseJson(text.slice(start, cut.at) + cut.closers))
  return values.filter((value) => value !== undefined)
}

function isSenml({ value }: Root): boolean {
  if (!Array.isArray(value) || !value.every(isObject)) return false
  const keys = value.flatMap(Object.keys)
  const has = (pattern: RegExp) => keys.some((key) => pattern.test(key))
  return keys.every((key) => SENML_KEY.test(key)) && has(/^b?n$/) && has(/^(v[sbd]?|s)$/)
}

function surveySenml(roots: readonly Root[]): Survey {
  const found = roots.flatMap(({ value, origin }) => {
    const bases: Tree = {}
    return (value as Tree[]).map((record) => {
      for (const key in record) if (key[0] === 'b') bases[key] = record[key]
      // Any present will do for relative times, since only the kind of value matters here.
      return { record: resolveSenml({ ...bases, ...record }, 1.8e12), origin }
    })
  })
  const records = found.map(({ record }) => record)
  const columns = columnsOf(records, false).filter(
    ({ label, values }) =>
      /^[nuvst]|^v[sbd]$/.test(label) && (label === 'v' || values.some((value) => value !== null)),
  )
  const origins = found.map(({ origin }) => origin)
  return { type: 'SenML', format: { terms: {}, doubts: [] }, columns, remarks: [], origins }
}

export function surveyJson(documents: readonly TextDocument[], hints: Hints): Survey {
  const roots = documents
    .flatMap(({ text }, origin) => valuesIn(text).map((value) => ({ value, origin })))
    .filter(({ value }) => isObject(value) || Array.isArray(value))
  if (roots.length === 0) throw new UsageError('the sample starts as JSON does, but is not valid JSON')
  return roots.every(isSenml) ? surveySenml(roots) : surveyTree('Json', roots, hints)
}
