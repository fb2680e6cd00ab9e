import { once } from 'node:events'
import net from 'node:net'
import { expect, onTestFinished } from 'vitest'
import { NAMESPACE, startOpcUa } from '../../../scripts/services/opcua.mjs'
import { startCli } from '../../support/cli.js'
import { folderWith } from '../../support/folder.js'
import { PREFIXES } from '../../support/models.js'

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

export const eventually = (value) => expect.poll(value, { timeout: 30_000, interval: 25 })

/** Runs a model from the command line. Any line of its output that is no event fails the test. */
export function running(model, { args = [], folder = folderWith({ 'model.ttl': model }), env } = {}) {
  const run = startCli(['run', 'model.ttl', ...args], { cwd: folder.root, env })
  const events = () =>
    run.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
  return Object.assign(run, {
    events,
    says: (text) => eventually(() => run.stderr).toContain(text),
    ends: (event) => eventually(() => events().at(-1) ?? run.stderr).toMatchObject(event),
    async stop() {
      run.child.kill('SIGTERM')
      expect((await run.exited).status).toBe(0)
    },
  })
}

/** Stands between a client and a server on loopback. `cut` drops the sockets, and `swallow` leaves them open and silent. */
export async function relayTo(port) {
  const sockets = new Set()
  let mode = 'open'
  const relay = net.createServer((client) => {
    const pair = mode === 'open' ? [client, net.connect(port, '127.0.0.1')] : [client]
    for (const socket of pair) {
      sockets.add(socket.on('error', () => {}))
      socket.on('close', () => sockets.delete(socket) && pair.map((each) => each.destroy()))
    }
    if (mode === 'open') client.pipe(pair[1]).pipe(client)
    else if (mode === 'cut') client.destroy()
  })
  await once(relay.listen(0, '127.0.0.1'), 'listening')
  const enter = (next, change) => () => {
    mode = next
    for (const socket of sockets) change(socket)
  }
  const cut = enter('cut', (socket) => socket.destroy())
  onTestFinished(() => {
    cut()
    relay.close()
  })
  const url = `opc.tcp://127.0.0.1:${relay.address().port}`
  return {
    url,
    cut,
    swallow: enter('silent', (socket) => socket.unpipe().resume()),
    mend: enter('open', () => {}),
  }
}
