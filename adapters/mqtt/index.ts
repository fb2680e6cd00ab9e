import {
  type Catalogue,
  placeholdersIn,
  publicUrl,
  type Settings,
  type SinkDefinition,
  type SourceDefinition,
} from '../../src/plugin.ts'
import { whyNoFilter, whyNoTopicTemplate } from './topics.ts'

export interface MqttSettings extends Settings {
  readonly url: string
  readonly username?: string
  readonly password?: string
}

export interface MqttSourceSettings extends MqttSettings {
  readonly topic: readonly string[]
}

export interface MqttSinkSettings extends MqttSettings {
  readonly topic: string
}

const objections = (term: string, messages: (string | undefined)[]) =>
  messages.flatMap((message) => (message ? { term, message } : []))

const checkUrl = (url: string) =>
  objections('url', [URL.canParse(url) ? undefined : 'sc:url is not a valid URL'])

const provides = ({ topic }: MqttSourceSettings) => topic.flatMap(placeholdersIn)

const source: SourceDefinition<MqttSourceSettings> = {
  provides,
  check: ({ url, topic }, finite) => [
    ...checkUrl(url),
    ...objections('topic', topic.map(whyNoFilter)),
    ...objections('url', [
      finite ? 'a subscription never ends. Make its raw data model a sc:DataStream' : undefined,
    ]),
  ],
  recording: { extension: '.mqtt', type: 'MqttRecording' },
  create: async (settings, context) => (await import('./source.ts')).createMqttSource(settings, context),
}

const recording: SourceDefinition<MqttSourceSettings & { path: string }> = {
  provides,
  create: async (settings) => (await import('./recording.ts')).createRecordingSource(settings),
}

const sink: SinkDefinition<MqttSinkSettings> = {
  needs: ({ topic }) => placeholdersIn(topic),
  label: ({ url, topic }) => `${publicUrl(url).replace(/\/$/, '')}/${topic}`,
  check: ({ url, topic }) => [...checkUrl(url), ...objections('topic', [whyNoTopicTemplate(topic)])],
  create: async (settings, context) => (await import('./sink.ts')).createMqttSink(settings, context),
}

export const mqtt: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { MqttSource: source, MqttRecording: recording },
  sinks: { MqttSink: sink },
}
