import { InvalidArgumentError } from 'commander'
import { parseDuration } from '../time/duration.ts'
import { parseMoment } from '../time/iso.ts'

export function time(text: string): number {
  const parsed = parseMoment(text)
  if (Number.isNaN(parsed))
    throw new InvalidArgumentError('Give a time such as 2026-03-01 or 2026-03-01T06:00:00+01:00.')
  return parsed
}

export function size(text: string): number {
  const [, figure, prefix = '', binary] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?)?b?$/i.exec(text) ?? []
  if (!figure) throw new InvalidArgumentError('Give a size such as 500MB or 2GiB.')
  return Number(figure) * (binary ? 1024 : 1000) ** ['', 'k', 'm', 'g', 't'].indexOf(prefix.toLowerCase())
}

export function address(text: string): { host: string; port: number } {
  const [, host = '127.0.0.1', port] = /^(?:\[?([^[\]]+)\]?:)?(\d+)$/.exec(text) ?? []
  if (Number(port) <= 65_535) return { host, port: Number(port) }
  throw new InvalidArgumentError('Give a port, such as 9464, or an address and a port, such as 0.0.0.0:9464.')
}

const MILLISECONDS = { ms: 1, s: 1000, m: 60_000, min: 60_000 }

/** In milliseconds. */
export function duration(text: string): number {
  const [, figure, unit] = /^(\d+(?:\.\d+)?) ?(ms|s|m|min)$/.exec(text) ?? []
  const parsed = figure
    ? Number(figure) * MILLISECONDS[unit as keyof typeof MILLISECONDS]
    : parseDuration(text)
  if (parsed === undefined) throw new InvalidArgumentError('Give a duration such as 500ms, 5s or PT5S.')
  return parsed
}
