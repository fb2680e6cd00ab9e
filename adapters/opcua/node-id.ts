// The text of a node id, as OPC UA's part 6 spells it. `check` reads it without the client library.
import { type Escape, Unusable } from '../../src/plugin.ts'

export interface NodeAddress {
  /** A URI, or an index. */
  readonly namespace: string | number
  /** Such as `s=Boiler.Temp` or `i=7`. */
  readonly identifier: string
}

const NODE_ID =
  /^(?:ns=(\d+);|nsu=([^;]+);)?(i=(\d+)|s=.+|g=[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}|b=[A-Za-z\d+/]+=*)$/s

export const NODE_ID_FORMS = '"nsu=urn:plant;s=Boiler.Temp" or "ns=2;i=7"'

export function parseNodeId(text: string): NodeAddress | undefined {
  const [, index = '0', uri, identifier, number = '0'] = NODE_ID.exec(text) ?? []
  if (!identifier || Number(index) >= 2 ** 16 || Number(number) >= 2 ** 32) return undefined
  return { namespace: uri?.replace(/%(3B|25)/gi, decodeURIComponent) ?? Number(index), identifier }
}

export const formatNodeId = ({ namespace, identifier }: NodeAddress) =>
  typeof namespace === 'number'
    ? `ns=${namespace};${identifier}`
    : `nsu=${namespace.replace(/[%;]/g, encodeURIComponent)};${identifier}`

/** A fleet's value may be a whole node id, or any part of a name. Elsewhere a `;` would start another part. */
export const escapeInNodeId: Escape = (value, { term, name, text, before }) =>
  term === 'nodeId' && value.includes(';') && text !== `{${name}}` && !/(^|;)s=/.test(before)
    ? new Unusable('cannot stand there in a node id')
    : undefined
