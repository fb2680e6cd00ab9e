import assert from 'node:assert/strict'
import {
  type Case,
  feeding,
  loadText,
  type Subject,
  start,
  wholeMessage,
  withStateFolder,
} from './harness.ts'

/** The agent that `agentSuite` tests: a model that uses it, its input and the events that it must give. */
export interface AgentSubject extends Subject {
  /** Turtle with one `sc:DataStream`, whose protocol is not used, and a sensor with a timestamp. */
  readonly model: string
  readonly messages: readonly (Uint8Array | string)[]
  readonly events: readonly Readonly<Record<string, unknown>>[]
}

/** Shows that the messages give the events, however they are batched and wherever the run restarts. */
export function agentSuite(subject: AgentSubject): Case[] {
  const { model, messages, events } = subject
  const oneByOne = () => messages.map((bytes) => [wholeMessage(bytes)])
  const gives = (deliveries: ReturnType<typeof oneByOne>) => async () =>
    assert.deepEqual(
      await start(feeding(await loadText(subject, model), deliveries), { state: false }).ended,
      events,
    )

  return [
    { name: 'it gives its events from one batch', run: gives([oneByOne().flat()]) },
    { name: 'it gives the same from one message at a time', run: gives(oneByOne()) },
    {
      name: 'it gives the same with a restart after each message',
      run: () =>
        withStateFolder(async (state) => {
          const published = []
          for (let count = 1; count <= messages.length; count++) {
            const loaded = await loadText(subject, model)
            const stop = count < messages.length ? () => life.stop() : undefined
            const life: ReturnType<typeof start> = start(feeding(loaded, oneByOne().slice(0, count), stop), {
              state,
            })
            published.push(...(await life.ended))
          }
          assert.deepEqual(published, events)
        }),
    },
  ]
}
