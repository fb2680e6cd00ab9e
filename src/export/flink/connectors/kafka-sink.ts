import { digestOf } from '../../../core/digest.ts'
import type { Settings } from '../../../core/settings.ts'
import type { Context } from '../context.ts'
import type { SinkConnector } from './index.ts'
import { CONNECTION_TERMS, connection, type KafkaSettings } from './kafka-connection.ts'

export function kafkaSink(sink: Settings, isKeyed: boolean, context: Context): SinkConnector {
  const settings = sink as KafkaSettings
  context.refusals.allowOnly(settings, [...CONNECTION_TERMS, 'delivery', 'compression'])
  const isExact = settings.delivery === 'ExactlyOnce'
  const transactions = {
    'sink.transactional-id-prefix': `streamconnect-flink-${digestOf(`${context.sensor} ${settings.topic}`)}`,
    // Flink's default of an hour is more than a broker allows.
    'properties.transaction.timeout.ms': '900000',
  }
  // Kafka's own partitioner hashes a key as `run` does. Events with no key keep to one partition.
  const routing = isKeyed
    ? { 'key.format': 'raw', 'key.fields': 'record_key', 'value.fields-include': 'EXCEPT_KEY' }
    : { 'sink.partitioner': 'fixed', 'sink.parallelism': '1' }
  return {
    isKafka: true,
    needsCheckpoints: true,
    options: {
      ...connection(settings, context),
      'properties.compression.type': settings.compression?.replace('Uncompressed', 'none').toLowerCase(),
      'value.format': 'raw',
      ...routing,
      'sink.delivery-guarantee': isExact ? 'exactly-once' : 'at-least-once',
      ...(isExact ? transactions : {}),
    },
  }
}
