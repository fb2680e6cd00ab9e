import type { Finding } from '../core/errors.ts'

/** Why a request cannot be done, with its HTTP status. */
export class Refusal extends Error {
  readonly status: number
  readonly findings?: readonly Finding[]

  constructor(status: number, message: string, findings?: readonly Finding[]) {
    super(message)
    this.status = status
    this.findings = findings
  }
}
