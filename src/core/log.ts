/** Messages for the operator. Write one for each change of state, never one for each record. */
export interface Log {
  info(message: string): void
  warn(message: string): void
  error(message: string): void
}
