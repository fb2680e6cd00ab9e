import path from 'node:path'
import { sortOf } from '../api/dead-letters.ts'
import type { RunHandle } from '../api/run.ts'
import { type DeadLetter, OUTCOMES } from '../core/agent.ts'
import { figure, listOf, plural } from '../core/text.ts'
import type { Report } from '../runtime/run.ts'
import type { CommandLog } from './log.ts'
import { terminal } from './terminal.ts'

const MOST_KINDS_SHOWN = 10

export function formatLetter({
  sensor,
  kind,
  reason,
  position: { file, line, ...rest },
}: DeadLetter): string {
  const relative = file === undefined ? undefined : path.relative('.', String(file))
  const source = relative?.startsWith('..') ? file : (relative ?? Object.values(rest)[0])
  return `${sensor}: ${kind} at ${source}${line === undefined ? '' : `:${line}`}: ${reason}`
}

/** Shows the first dead letter of each sort as it happens, and counts them all for the end. */
export class Summary {
  letters = 0
  private readonly sorts = new Set<string>()
  private readonly started = performance.now()
  private readonly log: CommandLog

  constructor(log: CommandLog) {
    this.log = log
  }

  note(letter: DeadLetter): void {
    this.letters++
    if (this.sorts.size >= MOST_KINDS_SHOWN) return
    const { sensor, kind, position } = letter
    const sort = sortOf(letter)
    if (!this.sorts.has(sort)) this.log.warn(formatLetter(letter), { sensor, kind, position })
    this.sorts.add(sort)
  }

  printCounters({ sensors }: Report): void {
    for (const [sensor, counters] of Object.entries(sensors)) {
      const others = OUTCOMES.filter((outcome) => outcome !== 'passed' && counters[outcome] > 0)
      const parts = ['read' as const, ...others, 'published' as const].map(
        (each) => `${figure(counters[each])} ${each}`,
      )
      this.log.info(`${sensor}: ${parts.join(', ')}`, { sensor, ...counters })
      const lapses = Object.entries(counters.lapses ?? {}).map(
        ([kind, count]) => `${kind} (${figure(count)})`,
      )
      if (lapses.length > 0) this.log.info(`${sensor}: delivery was not assured: ${listOf(lapses)}`)
      const bad = Object.entries(counters.badValues ?? {}).sort(([, a], [, b]) => b - a)
      if (bad.length === 0) continue
      const total = bad.reduce((sum, [, count]) => sum + count, 0)
      const each = bad.map(([name, count]) => `${name} (${figure(count)})`)
      this.log.info(`${sensor}: ${plural(total, 'bad value')}, in ${listOf(each, 'and', MOST_KINDS_SHOWN)}`)
    }
  }

  print(run: RunHandle, letterFile?: string): void {
    this.printCounters(run.report())
    const seconds = `${((performance.now() - this.started) / 1000).toFixed(1)} s`
    const otherwise = run.stateFolder
      ? '; "streamconnect dead-letters" shows them'
      : '; --dead-letters FILE keeps them'
    const where = letterFile ? ` in ${letterFile}` : otherwise
    if (this.letters > 0) this.log.info(`${seconds}, ${plural(this.letters, 'dead letter')}${where}`)
    else if (terminal.isInteractive) this.log.info(seconds)
  }
}
