// `node scripts/services/mariadb.mjs [PORT]` runs MariaDB until Ctrl-C. Its data goes with it.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { freePort, requireProgram, runByHand, startService } from './service.mjs'

const SETUP = `CREATE DATABASE IF NOT EXISTS plant;
CREATE USER IF NOT EXISTS plant@'127.0.0.1' IDENTIFIED BY 'secret-word';
GRANT ALL ON *.* TO plant@'127.0.0.1';
`

/** Starts MariaDB on loopback, with the user `plant`, whose password is `secret-word`. `args` are further options. */
export async function startMariadb(options = {}) {
  requireProgram('mariadbd', 'Get it with "apt-get install mariadb-server" or "brew install mariadb".')
  const install = (common) =>
    execFileSync('mariadb-install-db', [...common, '--skip-test-db'], { stdio: 'pipe' })
  return startMysqlServer('mariadbd', install, options)
}

/** What MariaDB and MySQL share. `install` fills the data folder. */
export async function startMysqlServer(program, install, { port, args = [] }) {
  port ??= await freePort()
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), `streamconnect-${program}-`))
  const common = ['--no-defaults', `--datadir=${folder}/data`, `--user=${os.userInfo().username}`]
  install(common)
  fs.writeFileSync(`${folder}/setup.sql`, SETUP)
  const own = [
    `--port=${port}`,
    '--bind-address=127.0.0.1',
    `--socket=${folder}/socket`,
    `--init-file=${folder}/setup.sql`,
  ]
  const service = await startService({
    program,
    args: [...common, ...own, ...args],
    port,
    folder,
  })
  return { ...service, url: `mysql://plant:secret-word@127.0.0.1:${port}/plant` }
}

await runByHand(import.meta.filename, 3306, async (port) => (await startMariadb({ port })).url)
