import fs from 'node:fs'
import type { AddressInfo } from 'node:net'
import path from 'node:path'
import { catalogueWith, type LoadOptions } from '../api/load.ts'
import type { Clock } from '../core/clock.ts'
import { FatalError, messageOf, UsageError } from '../core/errors.ts'
import { type Log, SILENT } from '../core/log.ts'
import type { Environment } from '../model/environment.ts'
import { systemClock } from '../runtime/system-clock.ts'
import { InUseError, lockFolder } from '../store/lock.ts'
import type { Limits } from '../store/store.ts'
import { tokenOf } from './access.ts'
import { createApp } from './app.ts'
import { Compiler } from './compiler.ts'
import { OWN_FOLDER, writeAtomically } from './files.ts'
import { LiveEvents } from './live-events.ts'
import { Memory } from './memory.ts'
import { ModelFolder } from './model-folder.ts'
import { editingRoutes } from './routes/editing.ts'
import { guessRoutes } from './routes/guess.ts'
import { modelRoutes } from './routes/models.ts'
import { operationRoutes } from './routes/operation.ts'
import { replayRoutes } from './routes/replay.ts'
import { sensorRoutes } from './routes/sensors.ts'
import { Samples } from './samples.ts'
import { StateFolders } from './state-folders.ts'
import { Status } from './status.ts'
import { Supervisor } from './supervisor.ts'
import { type Allowed, Trust } from './trust.ts'

/** Each is the flag of the same name of `streamconnect serve`, unless it says otherwise. */
export interface ServeOptions extends Allowed, Limits, Pick<LoadOptions, 'plugins'> {
  readonly port?: number
  readonly host?: string
  readonly serverName?: readonly string[]
  /** Without it: `STREAMCONNECT_TOKEN`, else the one that is kept in the folder. */
  readonly token?: string
  readonly environment?: Environment
  readonly log?: Log
  readonly clock?: Clock
  /** Cuts the start short. The server must still be closed. */
  readonly signal?: AbortSignal
}

/** A running `serve`. */
export interface Server {
  readonly url: string
  /** Opens the editor. It holds the token. */
  readonly link: string
  /** Where the token is kept, unless it was given, and whether this start made it. */
  readonly kept?: { readonly file: string; readonly isNew: boolean }
  close(): Promise<void>
}

export const DEFAULT_PORT = 8470
const LOOK_INTERVAL = 1000

/** Two servers would overwrite each other's note of which files are trusted. */
function claim(root: string): () => void {
  try {
    return lockFolder(path.join(root, OWN_FOLDER))
  } catch (error) {
    if (!(error instanceof InUseError)) throw error
    throw new FatalError(`${root} is served already by ${error.holder}. Use that server, or stop it`)
  }
}

/** Runs the models in a folder behind the HTTP API and the editor. */
export async function serve(folder: string, options: ServeOptions = {}): Promise<Server> {
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`there is no folder ${folder}`)
  const root = fs.realpathSync(folder)
  // The folder can live in git, and the token and the state must not.
  writeAtomically(path.join(root, OWN_FOLDER, '.gitignore'), '*\n')
  const release = claim(root)
  const server = await start(root, options).catch((error) => {
    release()
    throw error
  })
  let closed: Promise<void> | undefined
  return { ...server, close: () => (closed ??= server.close().finally(release)) }
}

async function start(root: string, options: ServeOptions): Promise<Server> {
  const {
    port = DEFAULT_PORT,
    host = '127.0.0.1',
    environment = process.env,
    log = SILENT,
    clock = systemClock,
    quota,
    deadLetterQuota,
    diskFloor,
    commitInterval,
  } = options
  const given = options.token || environment.STREAMCONNECT_TOKEN

  const memory = new Memory(root)
  const catalogue = catalogueWith(options)
  const compiler = new Compiler(root, new Trust(root, options, catalogue), environment, catalogue)
  const live = new LiveEvents()
  const supervisor = new Supervisor(new ModelFolder(compiler, memory), memory, {
    folders: new StateFolders(root, memory),
    clock,
    log,
    tap: live,
    quotas: { quota, deadLetterQuota, diskFloor, commitInterval },
  })
  const status = new Status(supervisor)
  const parts = {
    compiler,
    supervisor,
    status,
    live,
    samples: new Samples(clock),
    replays: new Set<object>(),
    clock,
  }
  const routes = [sensorRoutes, replayRoutes, modelRoutes, editingRoutes, guessRoutes].flatMap((make) =>
    make(parts),
  )
  const names = [host, ...(options.serverName ?? [])].map((name) => name.toLowerCase())
  const kept = given ? undefined : tokenOf(root)
  const token = given || (kept?.token as string)
  const app = createApp([...routes, ...operationRoutes(parts, routes)], { token, names, log })

  // The port comes first, so that a taken one starts nothing.
  await app.listen({ port, host }).catch((error) => {
    if (kept?.isNew) fs.rmSync(kept.file)
    throw new FatalError(
      `cannot listen at ${host}:${port}: ${messageOf(error)}. Choose another with --port or --host`,
    )
  })
  const cutShort = () => supervisor.close()
  if (options.signal?.aborted) cutShort()
  options.signal?.addEventListener('abort', cutShort)
  await supervisor.update().catch(async (error) => {
    await app.close()
    throw error
  })
  options.signal?.removeEventListener('abort', cutShort)

  const closing = new AbortController()
  async function keepLooking() {
    for (let lastFault = ''; !closing.signal.aborted; await clock.sleep(LOOK_INTERVAL, closing.signal)) {
      status.sample(clock.now())
      const fault = await supervisor.update().then(() => '', messageOf)
      if (fault && fault !== lastFault) log.error(`cannot read the models in ${root}: ${fault}`)
      lastFault = fault
    }
  }
  keepLooking()

  const shownHost = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host.includes(':') ? `[${host}]` : host
  const url = `http://${shownHost}:${(app.server.address() as AddressInfo).port}`
  return {
    url,
    link: `${url}/#token=${encodeURIComponent(token)}`,
    kept: kept && { file: kept.file, isNew: kept.isNew },
    async close() {
      closing.abort()
      await Promise.all([app.close(), supervisor.close()])
    },
  }
}
