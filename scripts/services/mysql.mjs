// `node scripts/services/mysql.mjs [PORT]` runs MySQL until Ctrl-C. Its data goes with it.
import { execFileSync } from 'node:child_process'
import { startMysqlServer } from './mariadb.mjs'
import { requireProgram, runByHand } from './service.mjs'

/** As `startMariadb`, for MySQL itself, which logs users in differently. */
export async function startMysql(options = {}) {
  const howToGet = 'Get it with "micromamba install -c conda-forge mysql-server" or "brew install mysql".'
  requireProgram('mysqld', howToGet)
  const version = execFileSync('mysqld', ['--version'], { encoding: 'utf8' })
  if (version.includes('MariaDB'))
    throw new Error(`The first mysqld on the PATH is MariaDB's. MySQL's must come first. ${howToGet}`)
  const install = (common) => execFileSync('mysqld', [...common, '--initialize-insecure'], { stdio: 'pipe' })
  // Its second protocol would take a fixed port.
  return startMysqlServer('mysqld', install, { ...options, args: ['--mysqlx=OFF', ...(options.args ?? [])] })
}

await runByHand(import.meta.filename, 3306, async (port) => (await startMysql({ port })).url)
