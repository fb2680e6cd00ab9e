import {
  constants,
  type NodeGCPerformanceDetail,
  type PerformanceEntry,
  PerformanceObserver,
} from 'node:perf_hooks'
import v8 from 'node:v8'

/** A run that loads no broker's client and holds little state stays below this. */
const SMALL_HEAP = 16 << 20
/** Above this a run holds much state, and full collections are dear. A larger young generation makes them rare. */
const LARGE_HEAP = 48 << 20
/** Above this, a heap that is collected several times a second gets room for the buffers of some thirty batches. */
const MEDIUM_HEAP = 32 << 20
const ROOM = 48 << 20
const SHORT_INTERVAL_MS = 300
/** Any heap is small while a run starts, so it has to be after this many full collections in a row. */
const COLLECTIONS_TO_JUDGE = 4

/**
 * By how many percent the heap may grow before it is collected. V8 counts the buffers of each batch as growth, so a
 * small heap that was held as tightly would be collected all the time.
 */
const GROWTH = { small: 160, usual: 30 }

const allowGrowth = (percent: number) => v8.setFlagsFromString(`--heap-growing-percent=${percent}`)

const isFullCollection = (entry: PerformanceEntry) =>
  (entry as PerformanceEntry & { detail: NodeGCPerformanceDetail }).detail.kind ===
  constants.NODE_PERFORMANCE_GC_MAJOR

/** V8's defaults trade memory for speed, and would take the process well past 128 MiB. */
export function keepHeapSmall(): void {
  // Dead buffers are freed only when the young generation is collected. Left to grow, it keeps some 30 MB of them.
  v8.setFlagsFromString('--semi-space-growth-factor=1')
  allowGrowth(GROWTH.usual)
  let timesSmall = 0
  let lastCollected = 0
  new PerformanceObserver((list) => {
    if (!list.getEntries().some(isFullCollection)) return
    const used = v8.getHeapStatistics().used_heap_size
    if (used > LARGE_HEAP) v8.setFlagsFromString('--semi-space-growth-factor=2')
    timesSmall = used < SMALL_HEAP ? timesSmall + 1 : 0
    const isFrequent = performance.now() - lastCollected < SHORT_INTERVAL_MS
    lastCollected = performance.now()
    if (used > MEDIUM_HEAP && isFrequent) allowGrowth(Math.max(GROWTH.usual, Math.round((100 * ROOM) / used)))
    else allowGrowth(timesSmall >= COLLECTIONS_TO_JUDGE ? GROWTH.small : GROWTH.usual)
  }).observe({ entryTypes: ['gc'] })
}

/**
 * To start many sensors, much code runs some thousand times and then rests. Node 20 optimises it all, which costs more
 * than it saves. Later ones lack this flag.
 */
export function optimiseOnlyHotCode(): void {
  if (process.versions.node.startsWith('20.')) v8.setFlagsFromString('--interrupt-budget=500000')
}
