// What the services for system tests share: a child process that is ready when its port answers.
import { spawn, spawnSync } from 'node:child_process'
import { randomInt } from 'node:crypto'
import dgram from 'node:dgram'
import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import { setTimeout } from 'node:timers/promises'

/** Debian puts servers in /usr/sbin, which is not on a user's PATH. */
const PATH = [process.env.PATH, '/usr/sbin', '/usr/local/sbin'].join(path.delimiter)

export function requireProgram(program, howToGet) {
  const { error } = spawnSync(program, ['--help'], { env: { ...process.env, PATH }, stdio: 'ignore' })
  if (error) throw new Error(`${program} is not installed. ${howToGet}`)
}

/** Below the ports that the system gives to outgoing connections and to `listen(0)`. */
const [FIRST_PORT, LAST_PORT] = [20_000, 32_000]

const succeeds = (binding) =>
  once(binding, 'listening').then(
    () => true,
    () => false,
  )

/** A TCP port that no other call gives while this process lives. It holds the UDP port of that number to say so. */
export async function freePort() {
  for (let tries = 0; tries < 1000; tries++) {
    const port = randomInt(FIRST_PORT, LAST_PORT)
    const reservation = dgram.createSocket('udp4').bind(port, '127.0.0.1').unref()
    const server = (await succeeds(reservation)) && net.createServer().listen(port, '127.0.0.1')
    if (server && (await succeeds(server))) {
      await new Promise((closed) => server.close(closed))
      return port
    }
    reservation.close()
  }
  throw new Error(`No port from ${FIRST_PORT} to ${LAST_PORT} is free`)
}

async function isListening(port) {
  const socket = net.connect(port, '127.0.0.1')
  return once(socket, 'connect')
    .then(() => true)
    .catch(() => false)
    .finally(() => socket.destroy())
}

/** `stop` keeps the folder, so that `start` brings the same service back. `remove` ends it for good. */
export async function startService({ program, args, port, folder, options }) {
  const logFile = path.join(folder, 'service.log')
  let child
  const isRunning = () => child?.exitCode === null && child.signalCode === null

  function discard() {
    child?.kill('SIGKILL')
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }

  async function start() {
    const log = fs.openSync(logFile, 'a')
    child = spawn(program, args, { env: { ...process.env, PATH }, stdio: ['ignore', log, log], ...options })
    fs.closeSync(log)
    for (let tries = 0; !(await isListening(port)); tries++) {
      if (!isRunning() || tries > 1200) {
        throw new Error(`${program} did not start:\n${fs.readFileSync(logFile, 'utf8').slice(-2000)}`)
      }
      await setTimeout(100)
    }
  }

  async function stop(signal = 'SIGTERM') {
    if (!isRunning()) return
    child.kill(signal)
    await once(child, 'exit')
  }

  async function remove() {
    await stop('SIGKILL')
    process.off('exit', discard)
    discard()
  }

  process.on('exit', discard)
  // Whatever answered there would be taken for this service.
  if (await isListening(port)) throw new Error(`port ${port} is in use. Stop what listens there`)
  await start()
  return { port, folder, logFile, start, stop, remove, signal: (name) => child.kill(name) }
}

/** If `script` is what the user ran, starts its service on the port that they gave, and prints its address. */
export async function runByHand(script, usualPort, start) {
  if (process.argv[1] !== script) return
  // A service goes when this process exits.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0))
  try {
    const port = Number(process.argv[2] ?? usualPort)
    if (!Number.isInteger(port)) throw new Error(`Usage: node ${path.relative('.', script)} [PORT]`)
    console.log(`${await start(port)}\nCtrl-C stops it.`)
  } catch (error) {
    console.error(error.message)
    process.exit(1)
  }
}
