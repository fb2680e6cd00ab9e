import path from 'node:path'
import { type DeadLetter, OUTCOMES } from '../core/agent.ts'
import { plural } from '../core/text.ts'
import type { Report } from '../runtime/run.ts'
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
  private readonly sorts = new Set<string>()
  private letters = 0
  private readonly started = performance.now()

  note(letter: DeadLetter): void {
    this.letters++
    if (this.sorts.size >= MOST_KINDS_SHOWN) return
    // The values in a reason differ from record to record; the property and the rule make its sort.
    const sort = `${letter.sensor} ${letter.kind} ${letter.reason.replace(/".*["…]|[{[].*[}\]…]|-?\b\d[\w.:+-]*/g, '')}`
    if (!this.sorts.has(sort)) terminal.warn(formatLetter(letter))
    this.sorts.add(sort)
  }

  print({ sensors }: Report, letterFile?: string): void {
    const figure = (count: number) => count.toLocaleString('en-US')
    for (const [name, counters] of Object.entries(sensors)) {
      const others = OUTCOMES.filter((outcome) => outcome !== 'passed' && counters[outcome] > 0)
      const parts = ['read' as const, ...others, 'published' as const].map(
        (each) => `${figure(counters[each])} ${each}`,
      )
      terminal.line(`${name}: ${parts.join(', ')}`)
    }
    const seconds = `${((performance.now() - this.started) / 1000).toFixed(1)} s`
    const where = letterFile ? ` in ${letterFile}` : '; --dead-letters FILE keeps them'
    if (this.letters > 0) terminal.line(`${seconds}, ${plural(this.letters, 'dead letter')}${where}`)
    else if (terminal.isInteractive) terminal.line(seconds)
  }
}
