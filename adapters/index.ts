import type { Catalogue } from '../src/plugin.ts'
import { discard } from './discard/index.ts'
import { file } from './file/index.ts'
import { http } from './http/index.ts'
import { httpPush } from './http-push/index.ts'
import { kafka } from './kafka/index.ts'
import { mqtt } from './mqtt/index.ts'
import { periodic } from './periodic/index.ts'
import { stdio } from './stdio/index.ts'
import { tls } from './tls/index.ts'

/** Each `index.ts` is light. It imports its client library only when a model uses it. */
export const builtInAdapters: readonly Partial<Catalogue>[] = [
  file,
  http,
  httpPush,
  mqtt,
  kafka,
  periodic,
  discard,
  stdio,
  tls,
]
