import { onTestFinished } from 'vitest'
import { NAMESPACE, startOpcUa } from '../../../scripts/services/opcua.mjs'
import { PREFIXES } from '../../support/models.js'

export { running } from './devices.js'

export const T0 = Math.floor(Date.now() / 1000) * 1000 - 3_600_000

/** A server for this test alone. */
export async function serverWith(config) {
  const server = await startOpcUa(config)
  onTestFinished(server.remove)
  return withWrite(server)
}

/** `write` takes [name, value, time, status] for each change. */
export const withWrite = (server) => ({
  ...server,
  write: (...changes) =>
    server.command('write', {
      changes: changes.map(([name, value, time, status]) => ({ name, value, time, status })),
    }),
})

/** `nodes` gives the further terms of each raw property, by the name that it has on the server too. */
export function modelOf(url, nodes, terms = '', kind = 'DataStream') {
  const raw = Object.entries(nodes).map(
    ([name, own]) => `[ sc:runtimeName "${name}" ; sc:nodeId "nsu=${NAMESPACE};s=${name}" ; ${own} ]`,
  )
  return `${PREFIXES} :raw a sc:${kind} ; sc:protocol [ a sc:OpcUa ; sc:url "${url}" ; ${terms} ] ; sc:schema ( ${raw.join('\n')} ) .
    :s sc:source :raw ; sc:schema ( ${Object.keys(nodes)
      .map((name) => `[ sc:runtimeName "${name}" ]`)
      .join(' ')} ) .`
}
