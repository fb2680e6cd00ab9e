import fc from 'fast-check'
import { handClock } from '../support/clock.js'
import { handSource } from '../support/hand-source.js'
import { KEY, model, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { finish, loadModel, start } from '../support/run.js'

export const ms = (count) => `"PT${count / 1000}S"`

/** Readings at tiny times that drift upward, out of order. Each `v` is its own power of two, so a sum names its events. */
export const readings = fc
  .array(
    fc.record({
      jitter: fc.integer({ min: -15, max: 15 }),
      id: fc.constantFrom('a', 'b', 'c'),
      mode: fc.nat(1),
    }),
    {
      maxLength: 45,
      size: 'max',
    },
  )
  .map((all) => all.map(({ jitter, id, mode }, i) => ({ t: 2 * i + jitter, id, mode, v: 2 ** i })))

/** Where a list is cut into batches. */
export const cuts = fc.array(fc.boolean(), { minLength: 45, maxLength: 45 })

export function cut(items, at) {
  const batches = []
  for (const [i, item] of items.entries()) {
    if (i === 0 || at[i]) batches.push([])
    batches.at(-1).push(item)
  }
  return batches
}

export const RAW = RAW_TIME + RAW_KEY + RAW_VALUE

/** A stream that the test feeds JSON messages by hand. */
export const stream = (terms) =>
  model({ kind: 'DataStream', protocol: 'a :Hand', format: 'a sc:Json', ...terms })

/** The raw model `:NAMERaw`, fed by hand under that name or read from that file, and the sensor `:NAME` on it. */
export function source(name, { kind = 'DataStream', v = '', sensor = '', raw = RAW } = {}) {
  const protocol = kind === 'DataStream' ? `a :Hand ; sc:name "${name}"` : `a sc:File ; sc:path "${name}"`
  return `:${name}Raw a sc:${kind} ; sc:protocol [ ${protocol} ] ; sc:format [ a sc:Json ] ; sc:schema ( ${raw} ) .
    :${name} sc:source :${name}Raw ; ${sensor && `${sensor} ;`} sc:schema ( ${TIME} ${KEY} ${property('v', v)} ) .\n`
}

export const asLines = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join('')

/** Starts a model whose sources are fed by `send`, under a hand-driven clock. */
export async function live(turtle, { now = -100_000, files, ...options } = {}) {
  const hand = handSource()
  const clock = handClock(now)
  const running = start(await loadModel(turtle, files, { extensions: [hand] }), { clock, ...options })
  await Promise.race([hand.started, running.finished])
  const settle = () => clock.advance(0)
  return {
    ...running,
    clock,
    hand,
    async send(events, name) {
      await hand.send(
        [events].flat().map((event) => JSON.stringify(event)),
        name,
      )
      await settle()
    },
    end(...names) {
      for (const name of names.length > 0 ? names : ['']) hand.end(name)
      return finish(running)
    },
    stop() {
      running.stop()
      return finish(running)
    },
  }
}

export async function streamThrough(turtle, batches) {
  const running = await live(turtle)
  for (const batch of batches) await running.send(batch)
  return running.end()
}
