import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import fastify, { type FastifyInstance } from 'fastify'
import { globSync } from 'tinyglobby'
import { FatalError, ModelError, messageOf, UsageError } from '../core/errors.ts'
import type { Log } from '../core/log.ts'
import { checkCaller, checkToken } from './access.ts'
import { Refusal } from './refusal.ts'
import type { Route } from './routes/route.ts'

const LARGEST_BODY = 8 << 20
const EDITOR = path.join(
  createRequire(import.meta.url).resolve('streamconnect/package.json'),
  '../dist/editor',
)

const HEADERS = {
  'content-security-policy':
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
}

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
}

function refusalFor(error: unknown, log: Log): Refusal {
  if (error instanceof Refusal) return error
  if (error instanceof ModelError) return new Refusal(422, error.message, error.findings)
  if (error instanceof UsageError) return new Refusal(400, error.message)
  if (error instanceof FatalError) return new Refusal(422, error.message)
  const { statusCode = 500 } = error as { statusCode?: number }
  if (statusCode >= 500) log.error(`a request failed: ${messageOf(error)}`)
  return new Refusal(statusCode, messageOf(error))
}

/** The routes behind the checks that all share, and the editor's files. */
export function createApp(
  routes: readonly Route[],
  { token, names, log }: { token: string; names: readonly string[]; log: Log },
): FastifyInstance {
  const app = fastify({
    bodyLimit: LARGEST_BODY,
    forceCloseConnections: true,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: 1000 },
  })
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body))
  app.addHook('onRequest', async ({ headers }, { raw }) => {
    for (const [name, value] of Object.entries(HEADERS)) raw.setHeader(name, value)
    checkCaller(headers, names)
  })
  app.setErrorHandler((error, _, reply) => {
    const { status, message, findings } = refusalFor(error, log)
    if (status === 401) reply.header('www-authenticate', 'Bearer')
    reply.code(status).type('application/json').send({ error: message, findings })
  })
  app.setNotFoundHandler(() => {
    throw new Refusal(404, 'there is no such route. /api/openapi.json lists them')
  })

  for (const { method, path: url, isOpen, largestBody, handle } of routes) {
    const onRequest = async ({ headers }: Parameters<Route['handle']>[0]) => {
      if (!isOpen) checkToken(headers, token)
    }
    app.route({
      method,
      url,
      bodyLimit: largestBody,
      onRequest,
      handler: async (request, reply) => handle(request, reply),
    })
  }
  // The page holds no data, and gets the token from its link.
  for (const file of globSync('**', { cwd: EDITOR })) {
    app.get(file === 'index.html' ? '/' : `/${file}`, (_, reply) =>
      reply
        .type(MEDIA_TYPES[path.extname(file)] ?? 'application/octet-stream')
        .send(fs.readFileSync(path.join(EDITOR, file))),
    )
  }
  return app
}
