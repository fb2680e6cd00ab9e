// CSV to Kafka, exactly once, beside a kafkajs script with no such promise. It needs Java 17, Maven and kcat.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { KEEPS_HISTORY, startKafka } from '../../scripts/services/kafka.mjs'
import { inBench } from '../live.mjs'
import { CLI, compareLines, measure, race } from '../measure.mjs'
import { atLeast, under } from '../targets.mjs'
import { ROWS, writeCsv } from '../wells.mjs'

const RECORDS = Math.min(ROWS, 1_000_000)
const PARTITIONS = 3

export default async function kafka(cwd) {
  const { url, port, remove } = await startKafka({
    settings: { ...KEEPS_HISTORY, 'num.partitions': PARTITIONS },
  })
  const broker = `127.0.0.1:${port}`
  const plain = (run) => [inBench('baselines/kafka.mjs'), 'in.csv', broker, `plain-${run}`]
  const ours = (run) => [
    ...[CLI, 'run', inBench('models/wells.ttl'), '--input', 'in.csv'],
    ...['--sink', `${url}/ours-${run}`, '--state', `state-${run}`],
  ]

  /** Writes the committed records to a file, one partition after another. */
  function dump(topic) {
    const file = path.join(cwd, topic)
    const out = fs.openSync(file, 'w')
    const reading = ['-Ceq', '-b', broker, '-t', topic, '-X', 'isolation.level=read_committed']
    for (let partition = 0; partition < PARTITIONS; partition++)
      execFileSync('kcat', [...reading, '-p', `${partition}`, '-f', '%p %k %s\n'], { stdio: [0, out, 2] })
    fs.closeSync(out)
    return file
  }

  try {
    // A new broker has yet to compile its code and to make its own topics.
    writeCsv(path.join(cwd, 'in.csv'), RECORDS / 20)
    for (const side of [plain, ours]) await measure(side('warming'), { cwd })
    writeCsv(path.join(cwd, 'in.csv'), RECORDS)
    const { speedUp, memory } = await race(plain, ours, { cwd })
    const { lines } = await compareLines(dump('ours-0'), dump('plain-0'))
    console.log(
      `  ${RECORDS} rows in, ${lines} records out, with the same partitions, keys, values and order`,
    )
    return [
      { workload: 'CSV to Kafka, exactly once', baseline: 'kafkajs, no promise', ...atLeast(1, speedUp) },
      { workload: 'peak memory, CSV to Kafka', ...under(128, memory, 'MiB') },
    ]
  } finally {
    await remove()
  }
}
