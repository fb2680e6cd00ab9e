import type { Reading, SourceContext } from '../../src/plugin.ts'
import type { Node } from './nodes.ts'
import type { Session } from './session.ts'
import type { OpcUaSettings } from './settings.ts'

/** What each way of reading has at hand, for as long as one session lasts. */
export interface Reader {
  readonly settings: OpcUaSettings
  readonly context: SourceContext
  readonly reading: Reading
  readonly session: Session
  readonly nodes: readonly Node[]
  /** For what stays true. It is said once. */
  warn(message: string): void
  /** For what has just happened. */
  note(message: string): void
}
