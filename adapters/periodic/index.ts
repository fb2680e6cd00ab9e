import { type Catalogue, elapsedOn, type Settings, type SourceDefinition } from '../../src/plugin.ts'

interface PeriodicSettings extends Settings {
  readonly interval: number
  readonly count: number
  readonly value: string
}

const source: SourceDefinition<PeriodicSettings> = {
  endless: true,
  create: async ({ interval, count, value }, { clock }) => ({
    async *read({ signal }) {
      const chunk = {
        document: { position: { source: 'sc:Periodic' } },
        bytes: Buffer.from(value),
        last: true,
      }
      for (let due = elapsedOn(clock); !signal.aborted; ) {
        yield { chunks: new Array(count).fill(chunk) }
        // Rounds keep to a grid. After a stall, those that were missed are not made up for.
        due += interval * Math.max(1, Math.ceil((elapsedOn(clock) - due) / interval))
        await clock.sleep(due - elapsedOn(clock), signal)
      }
    },
  }),
}

export const periodic: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { Periodic: source },
}
