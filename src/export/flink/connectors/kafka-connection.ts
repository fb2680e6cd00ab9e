import type { Settings } from '../../../core/settings.ts'
import type { Context } from '../context.ts'
import { isPrintable, type Options } from '../sql.ts'

export interface KafkaSettings extends Settings {
  readonly url: string
  readonly topic: string | readonly string[]
  readonly username?: string
  readonly mechanism?: 'Plain' | 'ScramSha256' | 'ScramSha512'
  readonly caFile?: string
  readonly compression?: string
  readonly delivery?: 'ExactlyOnce' | 'AtLeastOnce'
}

export const CONNECTION_TERMS = ['url', 'topic', 'username', 'password', 'mechanism', 'caFile']
/** Where flink-sql-connector-kafka keeps its copy of the Kafka client. */
const CLIENT = 'org.apache.flink.kafka.shaded.org.apache.kafka.common'
const MECHANISMS = {
  Plain: ['PLAIN', 'plain.PlainLoginModule'],
  ScramSha256: ['SCRAM-SHA-256', 'scram.ScramLoginModule'],
  ScramSha512: ['SCRAM-SHA-512', 'scram.ScramLoginModule'],
}

/** Kafka's client reads the password from the environment of Flink's processes. */
function login({ username, mechanism = 'Plain', stated }: KafkaSettings): Options {
  if (username === undefined) return {}
  const [name, module] = MECHANISMS[mechanism]
  const variable = /"\$\{(\w+)\}"/.exec(stated.terms.password?.text ?? '')?.[1] ?? 'KAFKA_PASSWORD'
  return {
    'properties.sasl.mechanism': name,
    'properties.sasl.jaas.config': `${CLIENT}.security.${module} required username=${JSON.stringify(username)} password="\${env:${variable}}";`,
    'properties.config.providers': 'env',
    'properties.config.providers.env.class': `${CLIENT}.config.provider.EnvVarConfigProvider`,
    'properties.config.providers.env.param.allowlist.pattern': variable,
  }
}

export function connection(settings: KafkaSettings, { refusals }: Context): Options {
  const { url, topic, username, caFile } = settings
  for (const term of ['url', 'username', 'caFile'] as const)
    if (!isPrintable(settings[term] ?? '')) refusals.add(settings, term, 'Flink cannot spell it')
  const brokers = url.replace(/^\w+:\/\/|\/$/g, '').split(',')
  const transport = url.startsWith('kafkas:') ? 'SSL' : 'PLAINTEXT'
  return {
    connector: 'kafka',
    topic: [topic].flat().join(';'),
    'properties.bootstrap.servers': brokers
      .map((each) => (/:\d+$/.test(each) ? each : `${each}:9092`))
      .join(),
    'properties.security.protocol': username === undefined ? transport : `SASL_${transport}`,
    'properties.ssl.truststore.type': caFile && 'PEM',
    'properties.ssl.truststore.location': caFile,
    ...login(settings),
  }
}
