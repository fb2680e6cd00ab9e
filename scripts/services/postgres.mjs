// `node scripts/services/postgres.mjs [PORT]` runs PostgreSQL until Ctrl-C. Its data goes with it.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { freePort, requireProgram, runByHand, startService } from './service.mjs'

/** Debian keeps the server's programs off the PATH. */
function programAt(name) {
  const home = '/usr/lib/postgresql'
  const [newest] = fs.existsSync(home) ? fs.readdirSync(home).sort((a, b) => b - a) : []
  return newest ? path.join(home, newest, 'bin', name) : name
}

/** PostgreSQL will not run as root. */
function owner() {
  const idOf = (flag) => Number(execFileSync('id', [flag, 'postgres']))
  return process.getuid() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : {}
}

/** Starts PostgreSQL on loopback, with its default settings and the user `plant`, whose password is `secret-word`. */
export async function startPostgres({ port } = {}) {
  requireProgram(
    programAt('postgres'),
    'Get it with "apt-get install postgresql" or "brew install postgresql".',
  )
  port ??= await freePort()
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-postgres-'))
  const [data, passwordFile, options] = [
    path.join(folder, 'data'),
    path.join(folder, 'password'),
    { ...owner(), cwd: folder },
  ]
  fs.writeFileSync(passwordFile, 'secret-word')
  if (options.uid) fs.chownSync(folder, options.uid, options.gid)
  const login = ['--username', 'plant', '--pwfile', passwordFile, '--auth', 'scram-sha-256']
  execFileSync(
    programAt('initdb'),
    ['--no-sync', '--encoding', 'UTF8', '--locale', 'C', ...login, data],
    options,
  )
  const args = ['-D', data, '-p', `${port}`, '-h', '127.0.0.1', '-k', folder]
  const service = await startService({ program: programAt('postgres'), args, port, folder, options })

  /** It listens before it has recovered. */
  async function ready() {
    for (let tries = 0; ; tries++) {
      try {
        return void execFileSync(programAt('pg_isready'), ['-h', '127.0.0.1', '-p', `${port}`])
      } catch (error) {
        if (tries > 600) throw error
        await setTimeout(100)
      }
    }
  }

  await ready()
  return {
    ...service,
    url: `postgres://plant:secret-word@127.0.0.1:${port}/postgres`,
    psql: programAt('psql'),
    start: () => service.start().then(ready),
    /** By default it stops as in a power cut, and recovers at the next start. */
    stop: (signal = 'SIGQUIT') => service.stop(signal),
    remove: () => service.stop('SIGQUIT').then(service.remove),
  }
}

await runByHand(import.meta.filename, 5432, async (port) => (await startPostgres({ port })).url)
