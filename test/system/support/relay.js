import { once } from 'node:events'
import net from 'node:net'
import { onTestFinished } from 'vitest'

/**
 * Stands between a client and the server at a URL. Until `mend`, `cut` drops every connection, and `swallow` leaves
 * them open and silent. One that has been silent stays so, as when a firewall has forgotten it.
 */
export async function relayTo(target) {
  const { port, hostname } = new URL(target)
  const sockets = new Set()
  const forgotten = new WeakSet()
  let fault
  const track = (socket) =>
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)))
  const failBy = (harm) => () => {
    fault = harm
    for (const socket of sockets) harm(socket)
  }
  const relay = {
    cut: failBy((socket) => socket.destroy()),
    swallow: failBy((socket) => forgotten.add(socket)),
    mend() {
      fault = undefined
    },
    /** Is shown what a client sends. With true, that is passed on, and the answer is lost with the connection. */
    losesAnswerTo: () => false,
  }
  const server = net.createServer({ noDelay: true }, (client) => {
    track(client)
    if (fault) return fault(client.resume())
    const upstream = net.connect({ port, host: hostname, noDelay: true })
    track(upstream)
    const passes = () => !forgotten.has(client)
    let isDoomed = false
    client.on('data', (bytes) => {
      isDoomed ||= relay.losesAnswerTo(bytes)
      if (passes()) upstream.write(bytes)
    })
    upstream.on('data', (bytes) => (isDoomed ? upstream.destroy() : passes() && client.write(bytes)))
    client.on('close', () => passes() && upstream.destroy())
    upstream.on('close', () => passes() && client.destroy())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    relay.cut()
    server.close()
  })
  return Object.assign(relay, { url: target.replace(`:${port}`, `:${server.address().port}`) })
}
