import { once } from 'node:events'
import http, { type IncomingMessage, type ServerResponse } from 'node:http'
import https from 'node:https'
import { type Chunk, FatalError, Inbox, messageOf, type Source } from '../../src/plugin.ts'
import { readTlsOptions } from '../tls/options.ts'
import type { HttpPushSettings } from './index.ts'
import { bodyOf, documentOf, HttpError } from './request.ts'

const LARGEST_BODIES_WAITING = 4
const REQUEST_TIMEOUT = 60_000
const TRY_AGAIN = { 'retry-after': '1' }

function refuse(response: ServerResponse, { status, message, headers }: HttpError): void {
  if (response.headersSent) return
  response.writeHead(status, { ...headers, 'content-type': 'text/plain; charset=utf-8', connection: 'close' })
  response.end(`${message}\n`)
}

/** The endpoints that this process runs, each with the samples that listen in on it, since its port is taken. */
const samplers = new Map<string, Set<Inbox<Chunk>>>()

async function* sampleRunning(inboxes: Set<Inbox<Chunk>>, signal: AbortSignal) {
  const inbox = new Inbox<Chunk>()
  inboxes.add(inbox)
  try {
    for await (const chunks of inbox.takeUntil(signal)) yield { chunks }
  } finally {
    inboxes.delete(inbox)
  }
}

export function createPushSource(settings: HttpPushSettings, isSample: boolean): Source {
  const { url, token, maxBodySize, maxWaiting } = settings
  const { hostname, port, protocol } = new URL(url)
  const isSecure = protocol === 'https:'
  const endpoint = `${url} ${token}`

  return {
    async *read({ signal, connected }) {
      const running = isSample && samplers.get(endpoint)
      if (running) return yield* sampleRunning(running, signal)
      const sampling = new Set<Inbox<Chunk>>()
      const inbox = new Inbox<Chunk>()
      const waiting = new Set<ServerResponse>()
      const busy = new HttpError(429, 'too much is waiting to be stored. Try again', TRY_AGAIN)
      let waitingBytes = 0

      async function take(request: IncomingMessage, response: ServerResponse) {
        let size = 0
        // A request counts until its commit, even if its sender has left, since its bytes are still held.
        const release = () => {
          waiting.delete(response)
          waitingBytes -= size
        }
        try {
          const document = documentOf(request, url, token)
          if (waiting.size >= maxWaiting) throw busy
          waiting.add(response)
          const bytes = await bodyOf(request, maxBodySize, (count) => {
            size += count
            waitingBytes += count
            if (waitingBytes > LARGEST_BODIES_WAITING * maxBodySize) throw busy
          })
          const acknowledge = () => {
            release()
            if (isSample)
              refuse(
                response,
                new HttpError(503, 'it was taken as a sample, and not stored. Try again', TRY_AGAIN),
              )
            else if (!response.headersSent) response.writeHead(204).end()
          }
          inbox.push({ document, bytes, last: true, acknowledge })
          for (const other of sampling) other.push({ document, bytes, last: true })
        } catch (error) {
          release()
          refuse(
            response,
            error instanceof HttpError ? error : new HttpError(400, 'the request was cut short'),
          )
        }
      }

      const server = isSecure ? https.createServer(readTlsOptions(settings), take) : http.createServer(take)
      server.requestTimeout = REQUEST_TIMEOUT
      server.listen(Number(port || (isSecure ? 443 : 80)), hostname.replace(/^\[|\]$/g, ''))
      await once(server, 'listening').catch((error) => {
        const message = `cannot listen at ${hostname}:${port}: ${messageOf(error)}`
        throw error.code === 'EACCES' ? new FatalError(message) : new Error(message)
      })
      server.on('error', (error) => inbox.fail(error))
      if (!isSample) samplers.set(endpoint, sampling)
      connected()
      try {
        for await (const chunks of inbox.takeUntil(signal)) yield { chunks }
      } finally {
        if (!isSample) samplers.delete(endpoint)
        for (const response of waiting)
          refuse(response, new HttpError(503, 'it was not stored. Try again', TRY_AGAIN))
        await new Promise(setImmediate)
        server.close().closeAllConnections()
      }
    },
  }
}
