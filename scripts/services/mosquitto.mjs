import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { freePort, requireProgram, startService } from './service.mjs'

/** Starts Mosquitto on loopback. `config` holds further lines of mosquitto.conf, after the first listener. */
export async function startMosquitto({ port, config = ['allow_anonymous true'] } = {}) {
  requireProgram('mosquitto', 'Get it with "apt-get install mosquitto" or "brew install mosquitto".')
  port ??= await freePort()
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-mosquitto-'))
  const file = path.join(folder, 'mosquitto.conf')
  const common = [
    `user ${os.userInfo().username}`,
    'persistence true',
    `persistence_location ${folder}/`,
    // By default it drops all past 1,000 queued messages for a client, silently.
    'max_queued_messages 0',
    `listener ${port} 127.0.0.1`,
  ]
  fs.writeFileSync(file, `${[...common, ...config].join('\n')}\n`)
  const service = await startService({ program: 'mosquitto', args: ['-c', file], port, folder })
  return { ...service, url: `mqtt://127.0.0.1:${port}` }
}
