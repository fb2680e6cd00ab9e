import { type Escape, Unusable } from '../../src/plugin.ts'

const [JSON_TYPE, XML_TYPE, FORM_TYPE] = [
  'application/json',
  'application/xml',
  'application/x-www-form-urlencoded',
]

export function mediaTypeOf(body: string): string {
  if (/^\s*[{[]/.test(body)) return JSON_TYPE
  if (/^\s*</.test(body)) return XML_TYPE
  return /^[^\s=]+=\S*$/.test(body) ? FORM_TYPE : 'text/plain; charset=utf-8'
}

const isInQuotes = (json: string) => json.replace(/\\./g, '').split('"').length % 2 === 0

export const escapeInBody: Escape = (value, { term, text, before }) => {
  const type = term === 'body' && mediaTypeOf(text)
  if (type === FORM_TYPE) return encodeURIComponent(value)
  if (type === XML_TYPE) return value.replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`)
  if (type !== JSON_TYPE) return undefined
  if (isInQuotes(before)) return JSON.stringify(value).slice(1, -1)
  return /^(-?(0|[1-9]\d*)(\.\d+)?|true|false)$/.test(value)
    ? value
    : new Unusable('cannot stand outside quotes in a JSON body')
}
