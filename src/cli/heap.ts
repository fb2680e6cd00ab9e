// V8's defaults trade memory for speed, and would take the process well past 128 MiB.
import {
  constants,
  type NodeGCPerformanceDetail,
  type PerformanceEntry,
  PerformanceObserver,
} from 'node:perf_hooks'
import v8 from 'node:v8'

/** The heap may grow to this size before it is collected, or else by `LEAST_GROWTH` percent. */
const SMALL_HEAP = 32 << 20
const LEAST_GROWTH = 30

/** V8 counts the buffers of each batch as growth, so a small heap that is held tightly is collected all the time. */
function allowGrowth(): void {
  const percent = Math.round(100 * (SMALL_HEAP / v8.getHeapStatistics().used_heap_size - 1))
  v8.setFlagsFromString(`--heap-growing-percent=${Math.max(LEAST_GROWTH, percent)}`)
}

const isFullCollection = (entry: PerformanceEntry) =>
  (entry as PerformanceEntry & { detail: NodeGCPerformanceDetail }).detail.kind ===
  constants.NODE_PERFORMANCE_GC_MAJOR

export function keepHeapSmall(): void {
  // Dead buffers are freed only when the young generation is collected. Left to grow, it keeps some 30 MB of them.
  v8.setFlagsFromString('--semi-space-growth-factor=1')
  allowGrowth()
  new PerformanceObserver((list) => {
    if (list.getEntries().some(isFullCollection)) allowGrowth()
  }).observe({ entryTypes: ['gc'] })
}
