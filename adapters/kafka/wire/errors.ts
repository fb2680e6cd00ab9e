import { FatalError, messageOf } from '../../../src/plugin.ts'
import { explainedTls } from '../../tls/options.ts'

/** The broker's error code by name, from however deep kafkajs has wrapped it. */
export function errorTypeOf(error: unknown): string | undefined {
  const { type, cause } = (error ?? {}) as { type?: string; cause?: unknown }
  return type ?? (cause ? errorTypeOf(cause) : undefined)
}

export const isOfType = (error: unknown, ...types: string[]) => types.includes(errorTypeOf(error) ?? '')

/** It is about a record, not about the cluster. */
export const isRecordRefused = (error: unknown) =>
  isOfType(error, 'MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE', 'INVALID_TIMESTAMP', 'INVALID_RECORD')

/** The group has changed since this member joined. */
export const isRebalanced = (error: unknown) =>
  isOfType(error, 'REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION', 'UNKNOWN_MEMBER_ID')

/** A refusal that will not pass by itself becomes fatal. */
export function explained(error: unknown, clientId: string): unknown {
  const [type = '', message] = [errorTypeOf(error), messageOf(error)]
  if (/^(GROUP|TRANSACTIONAL_ID)_AUTHORIZATION_FAILED/.test(type)) {
    return new FatalError(
      `Kafka answered ${type}. Let this user use the transactional id and the group ${clientId}, or state sc:delivery sc:AtLeastOnce`,
    )
  }
  if (type.endsWith('AUTHORIZATION_FAILED'))
    return new FatalError(`Kafka answered ${type}. Check this user's permissions`)
  if (type === 'INVALID_TRANSACTION_TIMEOUT')
    return new FatalError(
      "its transactions may take longer than the broker's transaction.max.timeout.ms. Lower sc:transactionTimeout, or a group's sc:sessionTimeout",
    )
  if (type === 'UNKNOWN_TOPIC_OR_PARTITION') return new Error('the topic does not exist yet')
  if (type === 'UNSUPPORTED_SASL_MECHANISM' || type === 'ILLEGAL_SASL_STATE')
    return new FatalError(
      'the broker does not offer this way of logging in on this port. Check sc:mechanism and sc:url',
    )
  if (/^SASL .* authentication failed/.test(message) && !/connection|timed out/i.test(message))
    return new FatalError('the broker refused the login. Check sc:username, sc:password and sc:mechanism')
  if (/coordinator/i.test(message) && /not available|failed to find/i.test(message)) {
    return new Error(
      'it has no coordinator for transactions yet. If this lasts, check transaction.state.log.replication.factor and offsets.topic.replication.factor, or state sc:delivery sc:AtLeastOnce',
    )
  }
  // That is all that a broker does to a client without the TLS or the login that it wants.
  if (message === 'Closed connection')
    return new Error(
      'the broker hung up. If it is running, it may want kafkas://, sc:certFile or sc:username',
    )
  return explainedTls(error)
}
