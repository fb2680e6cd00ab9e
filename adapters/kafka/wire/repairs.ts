// What kafkajs 2.2.4 gets wrong, put right on our own connections and on no others in the process.
import type { Socket } from 'node:net'
import type { Exchange } from './requests.ts'

interface RequestQueue {
  pending: unknown[]
  throttledUntil: number
  scheduleCheckPendingRequests(): void
  waitForPendingRequests(): Promise<void>
  rejectAll(error: Error): void
}

interface Connection {
  readonly requestQueue: RequestQueue
  readonly socket?: Socket
}

export interface BrokerConnections {
  readonly pool: readonly Connection[]
  send(exchange: Exchange): Promise<unknown>
}

interface Metadata {
  readonly topicMetadata: { partitionMetadata: { partitionErrorCode: number }[] }[]
}

/** It re-arms a 1 ms timer for ever on each idle connection, at 5% of a core. */
function restWhenIdle(queue: RequestQueue): void {
  const schedule = queue.scheduleCheckPendingRequests.bind(queue)
  queue.scheduleCheckPendingRequests = () => {
    if (queue.pending.length > 0 || queue.throttledUntil > Date.now()) schedule()
  }
}

/** To disconnect, it waits 30 s for answers that may never come, and keeps half an answer for the next socket. */
function disconnectAtOnce(connection: Connection, closed: AbortSignal): void {
  const { requestQueue } = connection
  requestQueue.waitForPendingRequests = async () => {
    const error = Object.assign(new Error('the connection is closed'), { retriable: !closed.aborted })
    requestQueue.rejectAll(error)
    // Only an error ends an attempt to connect.
    connection.socket?.destroy(connection.socket.connecting ? error : undefined)
    Object.assign(connection, { chunks: [], bytesBuffered: 0, bytesNeeded: 4 })
  }
}

/** It refuses all metadata if one partition has no leader. That partition's leader is -1, which says enough. */
function allowLeaderless({ request, response }: Exchange): Exchange {
  if ((request as { apiName?: string }).apiName !== 'Metadata') return { request, response }
  const parse = (metadata: Metadata) => {
    for (const { partitionMetadata } of metadata.topicMetadata)
      for (const partition of partitionMetadata) partition.partitionErrorCode = 0
    return (response as { parse(metadata: Metadata): unknown }).parse(metadata)
  }
  return { request, response: { ...response, parse } }
}

export function repair(connections: BrokerConnections, closed: AbortSignal): BrokerConnections {
  for (const connection of connections.pool) {
    restWhenIdle(connection.requestQueue)
    disconnectAtOnce(connection, closed)
  }
  const send = connections.send.bind(connections)
  connections.send = (exchange) => send(allowLeaderless(exchange))
  return connections
}
