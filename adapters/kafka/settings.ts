import type { OAuth2 } from '../http/settings.ts'
import type { TlsSettings } from '../tls/index.ts'
import type { RegistrySettings, SubjectSettings } from './registry/settings.ts'

export interface KafkaSettings extends TlsSettings, RegistrySettings {
  readonly url: string
  readonly username?: string
  readonly password?: string
  readonly mechanism?: 'Plain' | 'ScramSha256' | 'ScramSha512'
  readonly auth?: OAuth2
}

export interface KafkaSinkSettings extends KafkaSettings, SubjectSettings {
  readonly topic: string
  readonly delivery: 'ExactlyOnce' | 'AtLeastOnce'
  /** These are absent in a destination that an earlier version saved. */
  readonly transactionTimeout?: number
  readonly recordTime?: 'EventTime' | 'SendTime'
  readonly compression?: 'Uncompressed' | 'Gzip' | 'Snappy' | 'Lz4' | 'Zstd'
}

export interface KafkaSourceSettings extends KafkaSettings {
  readonly topic: readonly string[]
  readonly group?: string
  readonly sessionTimeout: number
  readonly start: 'Earliest' | 'Latest'
  readonly startTime?: number
  readonly partitionTimeout: number
  readonly maxUnpackedSize: number
}
