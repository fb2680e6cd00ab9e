import { once } from 'node:events'
import net from 'node:net'
import { onTestFinished } from 'vitest'

/** Stands between a client and the server at a URL, to cut their connections or to swallow what they send. */
export async function relayTo(target) {
  const { port, hostname } = new URL(target)
  const sockets = new Set()
  const relay = {
    isSilent: false,
    /** Is shown what a client sends. With true, that is passed on, and the answer is lost with the connection. */
    losesAnswerTo: () => false,
    cut() {
      for (const socket of sockets) socket.destroy()
    },
  }
  const server = net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ port, host: hostname, noDelay: true })
    // A connection that has once been silent stays so, as when a firewall has forgotten it.
    let [isForgotten, isDoomed] = [false, false]
    const passes = () => {
      isForgotten ||= relay.isSilent
      return !isForgotten
    }
    client.on('data', (bytes) => {
      isDoomed ||= relay.losesAnswerTo(bytes)
      if (passes()) upstream.write(bytes)
    })
    upstream.on('data', (bytes) => (isDoomed ? upstream.destroy() : passes() && client.write(bytes)))
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(socket)
      socket.on('error', () => {}).on('close', () => passes() && other.destroy())
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    relay.cut()
    server.close()
  })
  return Object.assign(relay, { url: target.replace(`:${port}`, `:${server.address().port}`) })
}
