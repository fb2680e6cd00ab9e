import { unescape as unescapeUrl } from 'node:querystring'
import { type SourceUrl, UsageError } from '../../src/plugin.ts'
import { SERIAL_TERMS, UNIT_ID } from './settings.ts'

export type Target =
  | { readonly isRtu: true; readonly device: string }
  | { readonly isRtu: boolean; readonly host: string; readonly port: number }

const PORT = 502

export function targetOf(url: string): Target | undefined {
  const [, device] = /^modbus\+rtu:\/\/(\/[^?#]+)$/.exec(url) ?? []
  if (device) return { isRtu: true, device: unescapeUrl(device).replace(/^\/(?=COM\d+$)/i, '') }
  const [, rtu, name, port = PORT] = /^modbus(\+rtu)?:\/\/(\[.+\]|[^/?#@:\\]+)(?::(\d+))?\/?$/.exec(url) ?? []
  if (!name || !URL.canParse(`http://${name}:${port}`)) return undefined
  const host = new URL(`http://${name}`).hostname.replace(/[[\]]/g, '')
  return { isRtu: rtu !== undefined, host, port: Number(port) }
}

const IN_QUERY: readonly string[] = [UNIT_ID, ...SERIAL_TERMS, 'timeout']

const literalOf = (text: string) => (/^\d+$/.test(text) ? Number(text) : text)

export const sourceUrl: SourceUrl = {
  schemes: { modbus: PORT, 'modbus+rtu': PORT },
  usage: 'modbus://host:port',
  serialLines: true,
  options: ['registers', 'interval'],
  terms(address, _, { interval = 'PT10S' }) {
    const [url, query] = address.url.split('?')
    const stated = [...new URLSearchParams(query)].map(([term, value]) => {
      if (!IN_QUERY.includes(term))
        throw new UsageError(`a Modbus URL takes only ${IN_QUERY.join(', ')} after its "?", not ${term}`)
      return [term, value.split(',').map(literalOf)]
    })
    const terms = { url, interval, ...Object.fromEntries(stated) }
    return targetOf(url) && { terms, isStream: true, name: 'meter' }
  },
}
