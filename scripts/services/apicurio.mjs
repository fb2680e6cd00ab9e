import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { packageOf } from './maven.mjs'
import { freePort, startService } from './service.mjs'

/** Starts Apicurio Registry on loopback, with its schemas in memory. `url` is its Confluent-compatible API. */
export async function startApicurio({ port } = {}) {
  const built = packageOf(path.join(import.meta.dirname, 'apicurio.pom.xml'))
  port ??= await freePort()
  const args = [
    ...['-Xmx256m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'],
    ...['-Dquarkus.http.host=127.0.0.1', `-Dquarkus.http.port=${port}`],
    ...['-jar', path.join(built, 'registry-for-tests-1-runner.jar')],
  ]
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-apicurio-'))
  const service = await startService({ program: 'java', args, port, folder })
  const url = `http://127.0.0.1:${port}/apis/ccompat/v6`
  // The first request sets its storage up.
  await fetch(`${url}/subjects`)
  return { ...service, url }
}
