import type { TlsSettings } from '../tls/index.ts'

export interface MqttSettings extends TlsSettings {
  readonly url: string
  readonly username?: string
  readonly password?: string
  readonly mqttVersion?: string
  readonly qos: 0 | 1
  readonly clientId?: string
  readonly keepAlive: number
}

export interface MqttSourceSettings extends MqttSettings {
  readonly topic: readonly string[]
  readonly cleanSession: boolean
  readonly sessionExpiry: number
  readonly retained: 'Never' | 'Once' | 'Always'
}

export interface MqttSinkSettings extends MqttSettings {
  readonly topic: string
  readonly retain: boolean
  readonly maxPacketSize: number
}
