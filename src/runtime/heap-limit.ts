import v8 from 'node:v8'
import vm from 'node:vm'
import { FatalError } from '../core/errors.ts'

/** V8's limit includes at least this much that only short-lived objects can use. Later Nodes set more aside. */
const YOUNG_GENERATION = 48 << 20
/** Beside a small stated limit that difference matters, so the limit is taken from its flag. The last one holds. */
const STATED_LIMIT = Number(
  `${process.env.NODE_OPTIONS} ${process.execArgv.join(' ')}`.match(
    /.*--max[-_]old[-_]space[-_]size=(\d+)/,
  )?.[1],
)
/** V8 may abort the process once its heap stays fuller than this. */
const USABLE_SHARE = 0.8
/** So much more has to be in use before a collection is forced, so that those stay rare. */
const MARGIN = 0.05

function collectGarbage(): void {
  v8.setFlagsFromString('--expose-gc')
  vm.runInNewContext('gc')()
}

/** Refuses to go on before V8 would abort. Nothing that was committed is lost. */
export function checkHeap(sensors: readonly string[]): void {
  const { used_heap_size: used, heap_size_limit: total } = v8.getHeapStatistics()
  const limit = STATED_LIMIT * 2 ** 20 || total - YOUNG_GENERATION
  if (used < (USABLE_SHARE + MARGIN) * limit) return
  collectGarbage()
  if (v8.getHeapStatistics().used_heap_size < USABLE_SHARE * limit) return
  const mebibytes = Math.round(limit / 2 ** 20)
  throw new FatalError(
    `${sensors.join(', ')}: open windows and other state have filled Node's heap of ${mebibytes} MiB. Use fewer keys or a larger sc:advance, or raise the limit: NODE_OPTIONS=--max-old-space-size=${2 * mebibytes}`,
  )
}
