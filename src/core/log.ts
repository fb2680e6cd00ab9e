/** What a message is about, for a program that follows a run. */
export type Topic = { readonly outage: string; readonly isOver: boolean } | { readonly drift: string }

/** Messages for the operator. Write one for each change of state, never one for each record. */
export interface Log {
  info(message: string, topic?: Topic): void
  warn(message: string, topic?: Topic): void
  error(message: string, topic?: Topic): void
}

export const SILENT: Log = { info() {}, warn() {}, error() {} }
