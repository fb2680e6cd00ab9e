// `node scripts/services/influxdb.mjs [PORT]` runs InfluxDB until Ctrl-C. Its data goes with it.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { freePort, requireProgram, runByHand, startService } from './service.mjs'

/** Starts InfluxDB 1 on loopback, with the database `plant`. Its usage reports are off. */
export async function startInfluxdb({ port } = {}) {
  requireProgram('influxd', 'Get it with "apt-get install influxdb" or "brew install influxdb@1".')
  port ??= await freePort()
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-influxdb-'))
  const file = path.join(folder, 'influxdb.conf')
  fs.writeFileSync(
    file,
    `reporting-disabled = true
    bind-address = "127.0.0.1:${await freePort()}"
    [meta]
    dir = "${folder}/meta"
    [data]
    dir = "${folder}/data"
    wal-dir = "${folder}/wal"
    [http]
    bind-address = "127.0.0.1:${port}"`,
  )
  const service = await startService({ program: 'influxd', args: ['run', '-config', file], port, folder })
  const origin = `http://127.0.0.1:${port}`
  await fetch(`${origin}/query?q=CREATE+DATABASE+plant`, { method: 'POST' })
  return { ...service, origin, url: `${origin}/write?db=plant` }
}

await runByHand(import.meta.filename, 8086, async (port) => (await startInfluxdb({ port })).url)
