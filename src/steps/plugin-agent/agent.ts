// Runs a plugin's agent under the driver, and holds what it returns to the sensor's schema.
import { isDeepStrictEqual } from 'node:util'
import type { Outcomes } from '../../core/agent.ts'
import type { AgentDefinition, AgentEvent, AgentResult } from '../../core/custom-agent.ts'
import { FatalError, messageOf, notAPromise, Unusable } from '../../core/errors.ts'
import type { Event, KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import { type Cell, type Leaf, leavesOf, type Scalar, type Structure } from '../../core/schema.ts'
import type { Settings } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import type { Keying } from '../../driver/keying.ts'
import { CASTS, checkTime } from '../../scalars/casts.ts'
import { createJudge } from '../../scalars/specification.ts'
import { createRounder } from '../../units/rounding.ts'
import { follow, routesOf, toPlain } from './plain-view.ts'

export interface CustomStep {
  readonly kind: 'agent'
  /** For messages, such as "the agent Hysteresis of the plugin lora". */
  readonly label: string
  readonly settings: Settings
  readonly stateVersion?: number
  /** The properties that it sees. */
  readonly view: Structure
  /** The timestamp, then the keys and the constants: all that a timer's event takes from its key. */
  readonly fixed: readonly number[]
  readonly flagColumn?: number
}

type Saved = { own: unknown; fixed: Cell[]; timer?: number }

/** A copy, so that a throw leaves the state as it was, and a proof that it can be saved. */
function copyOf(state: unknown): unknown {
  if (Array.isArray(state)) return state.map(copyOf)
  if (state instanceof Uint8Array) return new Uint8Array(state)
  if (!['object', 'function', 'symbol'].includes(typeof state) || state === null) return state
  if (![Object.prototype, null].includes(Object.getPrototypeOf(state)))
    throw new Error('its state must be plain data: objects, arrays, bytes, text, numbers and truth values')
  return Object.fromEntries(Object.entries(state as object).map(([name, value]) => [name, copyOf(value)]))
}

/** Makes a cell of what the agent gave, or throws. */
function createCellCheck(name: string, { type, depth, resolution, promised = {}, required }: Leaf) {
  const round = resolution ? createRounder(resolution) : undefined
  const judge = createJudge(promised)
  const cast = (value: Scalar) =>
    type === 'dateTime' && typeof value === 'number'
      ? checkTime(Math.trunc(value), 'is no time')
      : CASTS[type](value)
  return function check(value: unknown, lists = depth): Cell {
    const refusal = (why: string) => new Error(`it gave ${name} the value ${show(value)}, which ${why}`)
    if (value === null && required) throw refusal('is missing')
    if (value === null) return null
    if (lists > 0 && Array.isArray(value)) return value.map((item) => check(item, lists - 1))
    if (lists > 0 || ['object', 'function', 'symbol'].includes(typeof value))
      throw refusal('has another structure')
    const typed = cast(value as Scalar)
    if (typed instanceof Unusable) throw refusal(typed.why)
    const cell = round && typeof typed === 'number' ? round(typed) : typed
    const breach = judge(cell)
    if (breach) throw refusal(breach)
    return cell
  }
}

/** Lays an agent's event over the row that it came of. */
function createRowWriter({ view, fixed }: CustomStep) {
  const leaves = leavesOf(view)
  const parts = routesOf(view).map(([column, route], i) => {
    const name = route.filter((step) => step !== null).join('.')
    return { column, route, name, check: createCellCheck(name, leaves[i]) }
  })
  return (event: AgentEvent, before: readonly Cell[]): Cell[] => {
    if (typeof notAPromise(event, 'it') !== 'object' || event === null)
      throw new Error('it must return an event, a list of events or nothing')
    const row = [...before]
    const original = toPlain(view, before)
    for (const { column, route, name, check } of parts) {
      const value = follow(event, route)
      if (fixed.includes(column) && value === null) continue
      if (value !== null && isDeepStrictEqual(value, follow(original, route))) continue
      if (fixed.includes(column)) throw new Error(`it changed ${name}, which is a timestamp, key or constant`)
      row[column] = check(value)
    }
    return row
  }
}

export function customAgent(
  step: CustomStep & { keying: Keying; watermark: { inputs: number; tolerance: number } },
  definition: AgentDefinition,
  outcomes: Outcomes,
): KeyedAgent<Saved> {
  const { label, settings, view, fixed, flagColumn, watermark } = step
  const { width } = step.keying
  const rowOf = createRowWriter(step)

  /** Nothing of the call takes effect unless all of it does. */
  function call(
    row: Cell[],
    key: KeyScope<Saved>,
    hook: (context: Parameters<AgentDefinition['onEvent']>[1]) => AgentResult,
  ) {
    let timer = key.state?.timer
    const wakeAt = (time: number | undefined) => {
      if (time !== undefined && !(definition.onTimer && time > context.time && Number.isSafeInteger(time)))
        throw new Error('wakeAt needs an onTimer, and whole milliseconds after the time in hand')
      timer = time
    }
    const context = { settings, time: row[fixed[0]] as number, state: copyOf(key.state?.own), wakeAt }
    const rows = [hook(context) ?? []].flat().map((event) => rowOf(event, row))
    const own = copyOf(context.state)
    const isForgotten = own === undefined && key.state?.own !== undefined
    if (isForgotten && timer === key.state?.timer) timer = undefined
    const isTimerChanged = timer !== key.state?.timer
    const isSpent = own === undefined && timer === undefined
    key.state = isSpent ? undefined : { own, fixed: fixed.map((column) => row[column]), timer }
    if (isTimerChanged) key.wakeAt(timer)
    return rows
  }

  function onTimer(time: number, key: KeyScope<Saved>) {
    const saved = key.state as Saved
    const row: Cell[] = new Array(width).fill(null)
    for (const [i, column] of fixed.entries()) row[column] = i === 0 ? time : saved.fixed[i]
    if (flagColumn !== undefined) row[flagColumn] = []
    saved.timer = undefined
    try {
      const rows = call(row, key, (context) => definition.onTimer?.(context))
      outcomes.count('read', rows.length)
      for (const each of rows) key.emit(each)
    } catch (error) {
      throw new FatalError(`${label}: ${messageOf(error)}`)
    }
  }

  /** The watermark moves only after an event, which by then may have replaced a timer that it had overtaken. */
  function fireOvertaken({ time }: Event, key: KeyScope<Saved>) {
    const isOvertaken = (timer = Infinity) => watermark.inputs === 1 && timer < time - watermark.tolerance
    while (isOvertaken(key.state?.timer)) {
      key.wakeAt(undefined)
      onTimer(key.state?.timer as number, key)
    }
  }

  return {
    onEvent(event, key) {
      fireOvertaken(event, key)
      const row = Array.from({ length: width }, (_, column) => event.get(column))
      key.shared.latest = Math.max(key.shared.latest ?? event.time, event.time)
      try {
        const rows = call(row, key, (context) =>
          definition.onEvent(toPlain(view, row) as AgentEvent, context),
        )
        // Each further event counts as read, so that the counters add up.
        if (rows.length === 0) key.count('reduced')
        else outcomes.count('read', rows.length - 1)
        for (const each of rows) event.replace(each)
      } catch (error) {
        if (error instanceof FatalError) throw new FatalError(`${label}: ${error.message}`)
        outcomes.deadLetter('rejected', `${label}: ${messageOf(error)}`, event)
      }
    },

    onTimer,

    // A timer may set the next, so the end of input must not fire them all.
    horizon: ({ latest }) => latest ?? -Infinity,
  }
}
