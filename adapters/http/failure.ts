import { STATUS_CODES } from 'node:http'
import { BusyError, FatalError, publicUrl } from '../../src/plugin.ts'
import type { Reply } from './client.ts'

const LONGEST_PAUSE = 86_400_000

/** The same request would get the same answer. */
export const isRefusal = ({ status, headers }: Reply) =>
  status < 500 && ![408, 425, 429].includes(status) && !headers['retry-after']

function pauseAskedBy({ headers }: Reply, now: number): number {
  const asked = headers['retry-after'] ?? ''
  // A date is on the server's clock.
  const pause = /^[\d.]+$/.test(asked)
    ? Number(asked) * 1000
    : Date.parse(asked) - (Date.parse(headers.date) || now)
  return Math.min(pause || 0, LONGEST_PAUSE)
}

/** Never quotes the reply, which may repeat a credential. */
export function failureOf(
  reply: Reply,
  now: number,
  refusalIsFatal: boolean,
  advice = 'Check the request',
): Error {
  const { url, status } = reply
  const answer = `${publicUrl(url)} answered ${status} ${STATUS_CODES[status] ?? ''}`.trim()
  if (!isRefusal(reply)) return new BusyError(answer, pauseAskedBy(reply, now))
  if ([401, 403, 407].includes(status))
    return new FatalError(`${answer}. Check the credentials, and that they are stated for this origin`)
  return refusalIsFatal ? new FatalError(`${answer}. ${advice}`) : new Error(answer)
}
