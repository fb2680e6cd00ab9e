import { once } from 'node:events'
import http from 'node:http'
import { buffer } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { model, property, RAW_VALUE } from '../../support/models.js'

/** A server on loopback. `answer` returns a body to send as JSON, `[status, headers, body]`, or nothing if it has replied. */
export async function serve(answer, server = http.createServer()) {
  const requests = []
  server.on('request', async (message, response) => {
    const { pathname: path, searchParams } = new URL(message.url, 'http://server')
    // A run that stops hangs up on its request.
    const body = await buffer(message).then(String, () => {})
    if (body === undefined) return
    const { url, method, headers } = message
    const request = { url, method, headers, path, body, query: Object.fromEntries(searchParams) }
    const reply = await answer(request, requests.push(request), response)
    if (reply === undefined) return
    const [status, replyHeaders, content] = typeof reply[0] === 'number' ? reply : [200, {}, reply]
    response.writeHead(status, replyHeaders).end(Buffer.isBuffer(content) ? content : JSON.stringify(content))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const { port } = server.address()
  return { server, requests, port, url: `http://127.0.0.1:${port}` }
}

/** A model that reads the JSON value `v`. With a `sc:interval` among the terms, it is a stream. */
export const polling = (url, terms = '') =>
  model({
    kind: terms.includes('sc:interval') ? 'DataStream' : 'DataSet',
    protocol: `a sc:HttpPoll ; sc:url "${url}" ; ${terms}`,
    format: 'a sc:Json',
    raw: RAW_VALUE,
    schema: property('v'),
  })
