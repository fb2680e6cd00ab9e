import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import readline from 'node:readline'
import { classPathOf } from './maven.mjs'
import { requireProgram } from './service.mjs'

const JAVA = [
  '-Xms1g',
  '-Xmx2g',
  '-XX:MetaspaceSize=512m',
  '-XX:ReservedCodeCacheSize=256m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:+UnlockDiagnosticVMOptions',
  '-XX:-BytecodeVerificationRemote',
  '-Dfile.encoding=UTF-8',
  '-Duser.timezone=Asia/Kathmandu',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=off',
]

/** Starts one JVM that runs SQL scripts on Apache Flink 2, on one local cluster. */
export function startFlink({ env } = {}) {
  requireProgram('javac', 'Get a JDK with "apt-get install default-jdk-headless" or "brew install openjdk".')
  const at = (name) => path.join(import.meta.dirname, name)
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-flink-'))
  const args = [
    ...JAVA,
    `-Djava.io.tmpdir=${folder}`,
    '-cp',
    classPathOf(at('flink.pom.xml')),
    at('RunSql.java'),
  ]
  const child = spawn('java', args, { stdio: ['pipe', 'pipe', 'inherit'], env: { ...process.env, ...env } })
  const exited = once(child, 'close')
  const jobs = new Map()
  readline.createInterface(child.stdout).on('line', (line) => {
    const [word, script, failure] = line.split('\t')
    if (word === 'ended') jobs.get(script)(failure)
  })
  return {
    /** Resolves when the job has ended: to the empty string, or to why it failed. */
    run(sql) {
      const script = path.join(folder, `${jobs.size}.sql`)
      fs.writeFileSync(script, sql)
      child.stdin.write(`${script}\n`)
      const ended = new Promise((resolve) => jobs.set(script, resolve))
      return Promise.race([ended, exited.then(() => 'Flink has exited')])
    },
    async remove() {
      child.stdin.end()
      await exited
      fs.rmSync(folder, { recursive: true, force: true })
    },
  }
}
