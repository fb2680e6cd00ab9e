// What `run --metrics` serves. It holds counts and names alone, so it takes no token.
import { once } from 'node:events'
import http from 'node:http'
import type { AddressInfo } from 'node:net'
import type { RunHandle } from '../api/run.ts'
import { FatalError, messageOf } from '../core/errors.ts'
import { createMetrics, METRICS_TYPE } from './metrics.ts'

export interface Monitor {
  readonly url: string
  close(): void
}

/** `running` gives nothing until the run has begun, since the port is taken first. */
export async function serveMetrics(
  { host, port }: { host: string; port: number },
  running: () => RunHandle | undefined,
): Promise<Monitor> {
  const metrics = createMetrics(() => ({
    sensors: Object.entries(running()?.report().sensors ?? {}).map(([name, report]) => ({
      name,
      isUp: true,
      report,
    })),
    waiting: running()?.waiting() ?? [],
  }))
  const server = http.createServer(async ({ url = '' }, response) => {
    const [route] = url.split('?')
    if (route === '/metrics') response.writeHead(200, { 'content-type': METRICS_TYPE }).end(await metrics())
    else if (route === '/healthz')
      response.writeHead(200, { 'content-type': 'application/json' }).end('{"status":"ok"}')
    else response.writeHead(404, { 'content-type': 'text/plain' }).end('There are /metrics and /healthz.\n')
  })
  await once(server.listen(port, host), 'listening').catch((error) => {
    throw new FatalError(`cannot listen at ${host}:${port}: ${messageOf(error)}. Give --metrics another port`)
  })
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  }
}
