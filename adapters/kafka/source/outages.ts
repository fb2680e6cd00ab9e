import { Backoff, type SourceContext } from '../../../src/plugin.ts'
import type { Partition } from '../wire/partition.ts'

/** The partitions that cannot be read, each with its own back-off. They outlast a connection. */
export class Outages {
  private readonly backoffs = new Map<string, Backoff>()
  private readonly context: Pick<SourceContext, 'clock' | 'log'>

  constructor(context: Outages['context']) {
    this.context = context
  }

  has = ({ name }: Partition) => this.backoffs.has(name)

  /** Resolves when it is time to try the partition again. */
  failed({ name }: Partition, error: unknown, signal: AbortSignal): Promise<void> {
    const backoff = this.backoffs.get(name) ?? new Backoff(labelOf(name), this.context)
    this.backoffs.set(name, backoff)
    return backoff.failed(error, signal)
  }

  succeeded({ name }: Partition): void {
    this.backoffs.get(name)?.succeeded()
    this.backoffs.delete(name)
  }

  /** The others have gone to other workers. */
  keepOnly(own: readonly Partition[]): void {
    for (const name of this.backoffs.keys()) {
      if (own.some((each) => each.name === name)) continue
      this.backoffs.delete(name)
      const outage = labelOf(name)
      this.context.log.info(`${outage} is left to another worker`, { outage, isOver: true })
    }
  }
}

const labelOf = (name: string) => `the Kafka partition ${name}`
