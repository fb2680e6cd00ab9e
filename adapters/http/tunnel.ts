// Through a proxy, axios gives an IP address as the TLS server name, which current versions of Node refuse.

import type { IncomingMessage } from 'node:http'
import { type Agent, type RequestOptions, request } from 'node:https'
import { isIPv6, type Socket } from 'node:net'
import { type ConnectionOptions, connect } from 'node:tls'

/** The agent that axios makes for a proxy. */
interface Tunnel {
  callback(request: unknown, options: { host: string; secureEndpoint: boolean }): Promise<Socket>
}

/** Has the tunnel give its bare socket, and starts TLS on that. A refusal comes on a socket that cannot be written. */
function startTlsOutside(tunnel: Tunnel, tls: ConnectionOptions): void {
  const open = tunnel.callback.bind(tunnel)
  tunnel.callback = async (request, options) => {
    // The tunnel only joins the host and the port with a colon.
    const host = isIPv6(options.host) ? `[${options.host}]` : options.host
    const socket = await open(request, { ...options, host, secureEndpoint: false })
    return socket.writable ? connect({ ...tls, host: options.host, socket }) : socket
  }
}

/** A transport for axios, for one HTTPS request to an IP address with this agent. */
export const transportToAddress = (agent: Agent) => ({
  request(options: RequestOptions, onReply: (reply: IncomingMessage) => void) {
    if (options.agent !== agent)
      startTlsOutside(options.agent as unknown as Tunnel, agent.options as ConnectionOptions)
    return request(options, onReply)
  },
})
