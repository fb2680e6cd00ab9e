import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { requireProgram } from './service.mjs'

/** The class path of a POM's dependencies. Maven fetches them once, into the user's cache folder. */
export function classPathOf(pom) {
  requireProgram(
    'java',
    'Get Java 17 or later with "apt-get install default-jre-headless" or "brew install openjdk".',
  )
  const cache = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'streamconnect')
  const jars = path.join(cache, createHash('sha256').update(fs.readFileSync(pom)).digest('hex').slice(0, 12))
  if (!fs.existsSync(jars)) {
    requireProgram('mvn', 'Get Maven with "apt-get install maven" or "brew install maven".')
    fs.mkdirSync(cache, { recursive: true })
    const partial = fs.mkdtempSync(`${jars}-`)
    const args = ['-q', '-B', '-f', pom, 'dependency:copy-dependencies', `-DoutputDirectory=${partial}`]
    const { status, stdout } = spawnSync('mvn', args, { encoding: 'utf8' })
    if (status !== 0) throw new Error(`Maven could not fetch what ${pom} lists:\n${stdout}`)
    fs.renameSync(partial, jars)
  }
  return path.join(jars, '*')
}
