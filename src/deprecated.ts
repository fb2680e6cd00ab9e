// Released exports that have been renamed, under their old names.
import type { EventSchema } from './core/event-schema.ts'
import type { RefusedEvent } from './core/sink.ts'

/** @deprecated Use `EventSchema`. */
export type Outline = EventSchema

/** @deprecated Use `RefusedEvent`. */
export type Refusal = RefusedEvent
