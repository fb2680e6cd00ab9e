// Runs what the Dockerfile and compose.yaml say with no Docker engine: a folder stands in for the image, and
// local servers for the containers. Grafana is not run, but its dashboard's query is.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import pg from 'pg'
import { expect, onTestFinished, test } from 'vitest'
import { startPostgres } from '../../scripts/services/postgres.mjs'
import { freePort, startService } from '../../scripts/services/service.mjs'
import { ROOT } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { copyCheckoutTo, shell } from './support/checkout.js'

const read = (file) => fs.readFileSync(path.resolve(ROOT, file), 'utf8')

/** The services, as Compose itself checks and resolves them. */
function composeServices() {
  const env = { ...process.env, DATABASE_PASSWORD: 'from-the-environment' }
  const runs = [['docker', 'compose'], ['docker-compose']].map(([program, ...args]) =>
    spawnSync(program, [...args, 'config', '--format', 'json'], { cwd: ROOT, env, encoding: 'utf8' }),
  )
  const done = runs.find(({ status }) => status === 0)
  if (done) return JSON.parse(done.stdout).services
  const reasons = runs.map(({ error, stderr }) => error?.message ?? stderr)
  throw new Error(`Docker Compose 2 is not installed, or refuses compose.yaml:\n${reasons.join('\n')}`)
}

/** The file of the checkout that a service sees at `target`. */
function mounted({ volumes }, target) {
  const mount = volumes.find((volume) => volume.type === 'bind' && target.startsWith(volume.target))
  return target.replace(mount.target, mount.source)
}

/** Follows the Dockerfile with `root` for `/`. All stages share it, and the build's folder is removed at the end. */
async function buildImage(root) {
  const image = { bin: path.join(root, 'usr/local/bin') }
  const rooted = (text) => text.replace(/(^| )\//g, `$1${root}/`)
  fs.mkdirSync(image.bin, { recursive: true })
  for (const [, instruction, text] of read('Dockerfile').matchAll(/^([A-Z]+) (.*)/gm)) {
    if (instruction === 'WORKDIR') {
      image.workdir = text
      image.cwd = rooted(text)
      fs.mkdirSync(image.cwd, { recursive: true })
    } else if (instruction === 'COPY' && text === '. .') await copyCheckoutTo(image.cwd)
    else if (instruction === 'COPY')
      await shell(image.cwd, 'sh', '-c', `cp -a ${rooted(text.replace('--from=build ', ''))}`)
    else if (instruction === 'RUN') await shell(image.cwd, 'sh', '-c', rooted(text))
    else if (instruction === 'ENTRYPOINT') image.entrypoint = JSON.parse(text)
    else expect(['FROM', 'USER', 'CMD']).toContain(instruction)
  }
  fs.rmSync(path.join(root, 'build'), { recursive: true })
  return image
}

async function startBroker(service) {
  const { root, at, write } = folderWith()
  const port = await freePort()
  // As root, Mosquitto changes to a user of its own.
  fs.chmodSync(root, 0o777)
  const config = read(mounted(service, '/mosquitto/config/mosquitto.conf'))
  write(
    'conf',
    config.replace('listener 1883', `listener ${port} 127.0.0.1`).replace('/mosquitto/data', root),
  )
  const broker = await startService({ program: 'mosquitto', args: ['-c', at('conf')], port, folder: root })
  onTestFinished(broker.remove)
  return port
}

async function query(connection, text) {
  const client = new pg.Client(connection)
  await client.connect()
  return (await client.query(text).finally(() => client.end())).rows
}

async function startDatabase({ environment: { POSTGRES_USER, POSTGRES_PASSWORD, POSTGRES_DB } }) {
  const server = await startPostgres()
  onTestFinished(server.remove)
  await query(server.url, `CREATE DATABASE ${POSTGRES_DB}`)
  await query(server.url, `ALTER USER ${POSTGRES_USER} PASSWORD '${POSTGRES_PASSWORD}'`)
  return server.port
}

/** Gives a function that asks what the dashboard asks, with the data source's login and Grafana's macros filled in. */
function chartOf(grafana, local) {
  const settingsIn = (file) => {
    const lines = read(mounted(grafana, `/etc/grafana/provisioning/${file}`)).matchAll(/(\w+): (.+)/g)
    return Object.fromEntries([...lines].map(([, name, value]) => [name, value]))
  }
  const { uid, url, user, password, database } = settingsIn('datasources/plant.yaml')
  const home = grafana.environment.GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH
  expect(path.dirname(home)).toBe(settingsIn('dashboards/plant.yaml').path)
  const [panel] = JSON.parse(read(mounted(grafana, home))).panels
  expect(panel.datasource.uid).toBe(uid)
  const sql = panel.targets[0].rawSql
    .replace(/\$__timeGroupAlias\((\w+), \$__interval\)/, 'floor(extract(epoch FROM $1)) AS "time"')
    .replace(/\$__timeFilter\((\w+)\)/, "$1 BETWEEN now() - interval '15 minutes' AND now()")
  const connection = `postgres://${user}:${grafana.environment[password.slice(1)]}@${local(url)}/${database}`
  return () => query(connection, sql)
}

function start([program, ...args], options) {
  const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'inherit'], ...options })
  onTestFinished(() => child.kill('SIGKILL'))
  return child
}

test("the image's steps give a command that takes the compose file's readings to its chart", async () => {
  const { ovens, mosquitto, adapter, postgres, grafana } = composeServices()
  const image = await buildImage(folderWith().root)
  const [mqttPort, sqlPort] = [await startBroker(mosquitto), await startDatabase(postgres)]
  const local = (text) =>
    text.replace('mosquitto:1883', `127.0.0.1:${mqttPort}`).replace('postgres:5432', `127.0.0.1:${sqlPort}`)

  const variables = Object.entries(adapter.environment).map(([name, value]) => [name, local(value)])
  const args = adapter.command.map((arg) => (arg.startsWith('/') ? mounted(adapter, arg) : arg))
  const running = start([...image.entrypoint, ...args], {
    cwd: image.cwd,
    env: { ...Object.fromEntries(variables), PATH: `${image.bin}:${process.env.PATH}` },
  })
  start(ovens.command.map((arg) => local(arg).split('$$').join('$')))

  const chart = chartOf(grafana, local)
  const lines = async () => [...new Set((await chart()).map(({ metric }) => metric))].sort()
  await expect.poll(lines, { timeout: 60_000, interval: 250 }).toEqual(['oven-1', 'oven-2'])
  for (const { time, metric, avg } of await chart()) {
    const fahrenheit = 300 + 50 * metric.at(-1) + (time % 60)
    expect(avg).toBe(Math.round(((fahrenheit - 32) * 50) / 9) / 10)
  }

  running.kill('SIGTERM')
  expect(await once(running, 'close')).toEqual([0, null])
  // The state has to outlive the container.
  expect(adapter.volumes).toContainEqual(expect.objectContaining({ type: 'volume', target: image.workdir }))
  expect(fs.readdirSync(path.join(image.cwd, 'state'))).toContain('data.mdb')
}, 600_000)
