import { once } from 'node:events'
import http from 'node:http'
import { onTestFinished } from 'vitest'
import { serve } from '../../src/index.ts'
import { folderWith } from '../support/folder.js'
import { KEY, model, PREFIXES, property, TIME } from '../support/models.js'

export const TOKEN = 'the-token'
export const FOLLOWED = { kind: 'DataStream', protocol: 'a sc:File ; sc:path "in" ; sc:interval "PT0.02S"' }

/** A file with the sensor `name`, whose events go nowhere unless it says so. */
export function modelFile(name, { sink = 'a sc:Discard', sensor = '', v, ...terms } = {}) {
  const text = model({
    schema: TIME + KEY + property('v', v),
    ...terms,
    sensor: `sc:sink [ ${sink} ] ${sensor && `; ${sensor}`}`,
  })
  return PREFIXES + text.replace(/:raw\b/g, `:${name}Raw`).replace(/^:s\b/m, `:${name}`)
}

/** Serves a folder until the test ends. */
export async function served(files, options = {}) {
  const folder = files.root ? files : folderWith(files)
  const messages = []
  const say = (message) => messages.push(message)
  const server = await serve(folder.root, {
    port: 0,
    token: TOKEN,
    environment: {},
    log: { info: say, warn: say, error: say },
    ...options,
  })
  onTestFinished(server.close)
  const ask = (route, { headers, ...init } = {}) =>
    fetch(server.url + route, { ...init, headers: { authorization: `Bearer ${TOKEN}`, ...headers } })
  const json = async (route, init) => (await ask(route, init)).json()
  return {
    ...server,
    folder,
    messages,
    ask,
    json,
    post: (route, body, headers) => ask(route, { method: 'POST', body, headers }),
    put: (file, body, headers) => ask(`/api/models/${file}`, { method: 'PUT', body, headers }),
    sensor: (name) => json(`/api/sensors/${name}`),
    metric: async (name) =>
      Number(
        (await (await ask('/metrics')).text())
          .split('\n')
          .find((line) => line.startsWith(name))
          ?.split(' ')
          .at(-1),
      ),
  }
}

/** A response that is not read until the test does so. Unlike fetch, it may name any Host. */
export async function open(url, headers = {}) {
  const request = http.get(url, { agent: false, headers: { authorization: `Bearer ${TOKEN}`, ...headers } })
  onTestFinished(() => request.destroy())
  const [response] = await once(request, 'response')
  return response.on('error', () => {})
}

export async function listening(handle) {
  const server = http.createServer(handle)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return `127.0.0.1:${server.address().port}`
}
