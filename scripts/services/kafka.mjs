import { spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { classPathOf } from './maven.mjs'
import { freePort, startService } from './service.mjs'

const JAVA = [
  '-Xmx512m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
]

/** For fixtures and benchmarks, whose events have fixed dates. A broker would delete them at its next check. */
export const KEEPS_HISTORY = { 'log.retention.ms': -1 }

const newClusterId = () => randomBytes(16).toString('base64url')

/**
 * Starts one Apache Kafka 4 node in KRaft mode on loopback. `settings` are further broker properties,
 * `listeners` further ones such as `SSL://127.0.0.1:9093`, and `scram` users as Kafka's --add-scram takes them.
 */
export async function startKafka({ settings, ...options } = {}) {
  const alone = {
    'offsets.topic.replication.factor': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
  }
  const cluster = { id: newClusterId(), controllers: [await freePort()] }
  return startNode(cluster, 0, { ...options, settings: { ...alone, ...settings } })
}

/** Three nodes, of which any one may be lost. Node n is `nodes[n - 1]`. */
export async function startKafkaCluster({ settings } = {}) {
  const replicated = { 'default.replication.factor': 3, 'min.insync.replicas': 2 }
  const cluster = { id: newClusterId(), controllers: await Promise.all([0, 1, 2].map(freePort)) }
  const nodes = await Promise.all(
    cluster.controllers.map((_, index) =>
      startNode(cluster, index, { settings: { ...replicated, ...settings } }),
    ),
  )
  return {
    nodes,
    url: `kafka://${nodes.map(({ port }) => `127.0.0.1:${port}`)}`,
    remove: () => Promise.all(nodes.map((node) => node.remove())),
  }
}

async function startNode({ id, controllers }, index, { port, settings, listeners = [], scram = [] }) {
  const java = [...JAVA, '-cp', classPathOf(path.join(import.meta.dirname, 'kafka.pom.xml'))]
  port ??= await freePort()
  const controller = `127.0.0.1:${controllers[index]}`
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-kafka-'))
  const properties = {
    'process.roles': 'broker,controller',
    'node.id': index + 1,
    'controller.quorum.voters': controllers.map((each, i) => `${i + 1}@127.0.0.1:${each}`).join(),
    'controller.listener.names': 'CONTROLLER',
    listeners: [`PLAINTEXT://127.0.0.1:${port}`, `CONTROLLER://${controller}`, ...listeners].join(),
    'listener.security.protocol.map': 'CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL',
    'log.dirs': path.join(folder, 'data'),
    'num.partitions': 3,
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    // So that a test need not wait long for a killed worker's place and transaction to be given up.
    'group.min.session.timeout.ms': 1000,
    'transaction.abort.timed.out.transaction.cleanup.interval.ms': 500,
    ...settings,
  }
  const file = path.join(folder, 'server.properties')
  fs.writeFileSync(
    file,
    Object.entries(properties)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(''),
  )

  const format = [
    'kafka.tools.StorageTool',
    'format',
    `--cluster-id=${id}`,
    ...scram.flatMap((user) => ['--add-scram', user]),
    '-c',
    file,
  ]
  const { status, stderr } = spawnSync('java', [...java, ...format], { encoding: 'utf8' })
  if (status !== 0)
    throw new Error(`Kafka's storage could not be formatted. It needs Java 17 or later.\n${stderr}`)
  const service = await startService({ program: 'java', args: [...java, 'kafka.Kafka', file], port, folder })
  return { ...service, url: `kafka://127.0.0.1:${port}` }
}
