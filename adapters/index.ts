import type { Catalogue } from '../src/plugin.ts'
import { discard } from './discard/index.ts'
import { file } from './file/index.ts'
import { http } from './http/index.ts'
import { httpPush } from './http-push/index.ts'
import { influx } from './influx/index.ts'
import { kafka } from './kafka/index.ts'
import { modbus } from './modbus/index.ts'
import { mqtt } from './mqtt/index.ts'
import { opcUa } from './opcua/index.ts'
import { periodic } from './periodic/index.ts'
import { postgres } from './postgres/index.ts'
import { sparkplug } from './sparkplug/index.ts'
import { sql } from './sql/index.ts'
import { stdio } from './stdio/index.ts'
import { tls } from './tls/index.ts'

/** In the order in which the editor offers them. Each `index.ts` loads its client library only on use. */
export const builtInAdapters: readonly Partial<Catalogue>[] = [
  http,
  mqtt,
  kafka,
  modbus,
  sparkplug,
  opcUa,
  sql,
  postgres,
  influx,
  file,
  httpPush,
  periodic,
  discard,
  stdio,
  tls,
]
