// Released exports and fields that have been renamed or moved, under their old names.
import type { EventSchema } from './core/event-schema.ts'
import type { Settings } from './core/settings.ts'
import type { RefusedEvent, SinkContext } from './core/sink.ts'
import type { Delivery, SourceContext } from './core/source.ts'
import type { Downstream, SourceTransaction } from './core/transaction.ts'

/** @deprecated Use `EventSchema`. */
export type Outline = EventSchema

/** @deprecated Use `RefusedEvent`. */
export type Refusal = RefusedEvent

/** @deprecated Use `SourceTransaction`. */
export type Handover = SourceTransaction

declare module './core/source.ts' {
  interface Delivery {
    /** @deprecated Use `transaction`. */
    readonly handover?: SourceTransaction
  }
  interface SourceContext {
    /** @deprecated Use `dryRun`. */
    readonly onlooker?: boolean
    /** @deprecated Use the third argument of `create`. */
    readonly sensors?: readonly string[]
    /** @deprecated Use the third argument of `create`. */
    readonly sinks?: readonly Settings[]
  }
}

declare module './core/sink.ts' {
  interface SinkContext {
    /** @deprecated Use `transaction`. */
    handover?(id: string): SourceTransaction | undefined
  }
}

export const withOldSourceFields = (context: SourceContext, downstream?: Downstream): SourceContext => ({
  ...context,
  ...downstream,
  onlooker: context.dryRun,
})

export const withOldSinkFields = (context: SinkContext): SinkContext => ({
  ...context,
  handover: context.transaction,
})

export const fromOldDelivery = (delivery: Delivery): Delivery =>
  delivery.handover ? { ...delivery, transaction: delivery.handover } : delivery
