// A user's pattern, run so that no text can make it slow.

import { setFlagsFromString } from 'node:v8'
import { createContext, Script } from 'node:vm'
import { Unusable } from '../core/errors.ts'

/** Even a pattern that backtracks at its worst is through a text this short at once. */
const SHORT_TEXT = 12
/** A sound match takes microseconds. A pattern that keeps running out of time gets less, or a file of such cells would take hours. */
const LIMITS_MS = [250, 250, 250, 250, 10]

export type Matcher = (text: string) => RegExpExecArray | null | Unusable

/** With V8's engine that never backtracks. It lacks look-arounds, back references and long counts. */
function linearMatcher({ source, flags }: RegExp): Matcher | undefined {
  setFlagsFromString('--enable-experimental-regexp-engine')
  try {
    const expression = new RegExp(source, `${flags}l`)
    return (text) => expression.exec(text)
  } catch {
    return undefined
  }
}

function cpuMilliseconds(): number {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1000
}

function timedMatcher(expression: RegExp): Matcher {
  const [script, context] = [new Script('expression.exec(text)'), createContext({ expression })]
  let failures = 0
  return (text) => {
    context.text = text
    const timeout = LIMITS_MS[Math.min(failures, LIMITS_MS.length - 1)]
    const start = cpuMilliseconds()
    // A busy machine may have given the time to another process, which must not cost a record.
    do {
      try {
        return script.runInContext(context, { timeout })
      } catch {}
    } while (cpuMilliseconds() - start < timeout / 2)
    failures++
    return new Unusable(
      `takes sc:pattern over ${timeout} ms. One with no look-around, back reference or count over 16 is never slow`,
    )
  }
}

/** Runs a user's regular expression, with a bound on the time that a long text may take. */
export function createMatcher(pattern: string, flags = ''): Matcher {
  const expression = new RegExp(pattern, flags)
  let bounded: Matcher | undefined
  return (text) => {
    if (text.length <= SHORT_TEXT) return expression.exec(text)
    bounded ??= linearMatcher(expression) ?? timedMatcher(expression)
    return bounded(text)
  }
}

/** What the first group takes, if the text matches. */
export function extracted(matcher: Matcher, text: string): string | undefined {
  const match = matcher(text)
  return match instanceof Unusable ? undefined : match?.[1]
}
