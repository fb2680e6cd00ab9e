// For the tests of protocols that must come back by themselves.
import { once } from 'node:events'
import net from 'node:net'
import { expect, onTestFinished } from 'vitest'
import { startCli } from '../../support/cli.js'
import { folderWith } from '../../support/folder.js'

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
  return {
    port: relay.address().port,
    cut,
    swallow: enter('silent', (socket) => socket.unpipe().resume()),
    mend: enter('open', () => {}),
  }
}
