import {
  type Catalogue,
  placeholdersIn,
  publicUrl,
  type SinkDefinition,
  type SourceDefinition,
  urlAndTopic,
} from '../../src/plugin.ts'
import { sourceUrl } from './address.ts'
import { checkSink, checkSource } from './check.ts'
import type { MqttSinkSettings, MqttSourceSettings } from './settings.ts'
import { escapeInTopic } from './topics.ts'

const provides = ({ topic }: MqttSourceSettings) => topic.flatMap(placeholdersIn)

const source: SourceDefinition<MqttSourceSettings> = {
  endless: true,
  url: sourceUrl,
  sampling: { waits: true },
  provides,
  escapeValue: escapeInTopic,
  check: checkSource,
  recording: { extension: '.mqtt', type: 'MqttRecording' },
  create: async (settings, context) => (await import('./source.ts')).createMqttSource(settings, context),
}

const recording: SourceDefinition<MqttSourceSettings & { path: string }> = {
  provides,
  create: async (settings) => (await import('./recording.ts')).createRecordingSource(settings),
}

const sink: SinkDefinition<MqttSinkSettings> = {
  url: { schemes: { mqtt: 1883, mqtts: 8883 }, usage: 'mqtt://host:port/topic', terms: urlAndTopic },
  isBroker: true,
  deliveryTerms: ['qos', 'retain', 'username', 'maxPacketSize'],
  needs: ({ topic }) => placeholdersIn(topic),
  label: ({ url, topic }) => `${publicUrl(url).replace(/\/$/, '')}/${topic}`,
  check: checkSink,
  create: async (settings, context) => (await import('./sink.ts')).createMqttSink(settings, context),
}

export const mqtt: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { MqttSource: source, MqttRecording: recording },
  sinks: { MqttSink: sink },
}
