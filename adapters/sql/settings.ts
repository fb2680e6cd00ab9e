import { type Path, parseDuration, type Settings } from '../../src/plugin.ts'
import type { ServerSettings } from './address.ts'

type Literal = string | number | bigint | boolean

export interface SqlPollSettings extends ServerSettings {
  readonly query: string
  readonly interval?: number
  readonly since?: Settings & {
    readonly nextFrom: Path
    readonly initial?: Literal
    readonly overlap?: Literal
  }
  readonly overlap?: Literal
}

/** A count, or milliseconds. */
export interface Overlap {
  readonly size: number
  readonly isDuration: boolean
}

/** Its size is NaN if it is neither a count nor a duration. */
export function overlapOf({ since, overlap = since?.overlap }: SqlPollSettings): Overlap | undefined {
  if (overlap === undefined) return undefined
  const isDuration = !/^\d+$/.test(`${overlap}`)
  return { size: isDuration ? (parseDuration(`${overlap}`) ?? Number.NaN) : Number(overlap), isDuration }
}
