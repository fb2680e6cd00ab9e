// A protocol that a test feeds by hand: `sc:protocol [ a :Hand ; sc:name "x" ]`, loaded with `extensions: [hand]`.
import { Inbox } from '../../src/plugin.ts'

const terms = new URL('hand-source.ttl', import.meta.url)

export function handSource() {
  let inboxes = new Map()
  const inbox = (name) => inboxes.get(name) ?? inboxes.set(name, new Inbox()).get(name)
  let onRead
  const started = new Promise((resolve) => {
    onRead = resolve
  })
  const create = async ({ name = '' }) => ({
    async *read({ signal }) {
      onRead()
      for await (const items of inbox(name).takeUntil(signal)) {
        for (const delivery of items) {
          if (!delivery.chunks) return
          yield delivery
        }
      }
    },
  })
  return {
    terms: [terms],
    sources: { Hand: { create } },
    /** Resolves when a run first reads it. Until then the run loads modules, which a hand clock does not wait for. */
    started,
    /** Delivers messages as one batch, and resolves when they are committed. */
    send(messages, name = '') {
      return new Promise((acknowledge) => {
        const document = () => ({ position: { topic: name } })
        const chunks = [messages]
          .flat()
          .map((text) => ({ document: document(), bytes: Buffer.from(text), last: true }))
        Object.assign(chunks.at(-1), { acknowledge })
        inbox(name).push({ chunks })
      })
    },
    /** Delivers one whole document, cut into these pieces with a batch for each, and ends the input. */
    sendPieces(pieces, name = '') {
      const document = { position: { file: 'in' }, strict: true }
      for (const bytes of pieces)
        inbox(name).push({ chunks: [{ document, bytes: Buffer.from(bytes), last: false }] })
      inbox(name).push({ chunks: [{ document, bytes: Buffer.alloc(0), last: true }] })
      this.end(name)
    },
    deliver: (delivery, name = '') => inbox(name).push(delivery),
    end: (name = '') => inbox(name).push({}),
    reset() {
      inboxes = new Map()
    },
  }
}
