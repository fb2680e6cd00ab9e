import type { Frame } from '../../core/format.ts'
import { alone, asText } from '../rows/origins.ts'
import type { TreeRecord } from '../tree/record-writer.ts'
import type { JsonSettings } from './walk.ts'

/** The key that leads from each enclosing object to the next. */
const INWARD = '\u0000'

const withMember = (scope: object, key: string, json: string) => {
  const members = [asText(scope).slice(1, -1), `${JSON.stringify(key)}:${json}`]
  return `{${members.filter(Boolean).join(',')}}`
}

/** A record inside what was kept of the objects around it, which is where its outer values and units are. */
export function enclosed(raw: string, { scopes, key, label }: Extract<Frame, { scopes: unknown }>) {
  let text = key === undefined ? `[${raw}]` : withMember(scopes[scopes.length - 1], key, raw)
  const around = key === undefined ? scopes : scopes.slice(0, -1)
  for (const scope of around.toReversed()) text = withMember(scope, INWARD, text)
  return {
    text,
    format: { records: around.map(() => INWARD), columnar: false, ...(label !== undefined && { label }) },
  }
}

export const framingFor =
  ({ columnar }: JsonSettings) =>
  ({ scopes, key, label }: TreeRecord): Frame =>
    label !== undefined ? { scopes, label } : scopes.length === 0 && !columnar ? alone : { scopes, key }
