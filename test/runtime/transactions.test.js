// A source whose position is committed at its broker, under today's names and the deprecated ones.
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { PLUGIN_PREFIX, probe } from '../plugins/support.js'
import { model } from '../support/models.js'
import { finish, loadModel, start } from '../support/run.js'

test.each(['transaction', 'handover'])(
  'a %s completes after its sink, and a repeat goes to that alone',
  async (name) => {
    const steps = []
    let seen
    const source = {
      async create(_, context, downstream) {
        seen = name === 'handover' ? context : downstream
        return {
          async *read() {
            for (const isRepeat of [false, true]) {
              const bytes = Buffer.from('{"t":1,"id":"a","v":1}\n{"t":2,"id":"a","v":"open"}')
              const transaction = {
                id: isRepeat ? 'second' : 'first',
                isRepeat,
                carries: ({ type }) => type === 'Printer',
                complete: async (checkpoint) => void steps.push(`completed at ${checkpoint}`),
              }
              yield {
                chunks: [{ document: { position: {} }, bytes, last: true }],
                checkpoint: 7,
                [name]: transaction,
              }
            }
          },
        }
      },
    }
    const sink = {
      create: async (_, context) => ({
        async open() {},
        write: async ([{ handover: id }]) => void steps.push(`written in ${context[name](id).id}`),
        async close() {},
      }),
    }
    const sensor = 'sc:sink [ a p:Printer ], [ a sc:File ; sc:path "out" ]'
    const turtle = model({ kind: 'DataStream', protocol: 'a p:Radio', format: 'a sc:Json', sensor })
    const loaded = await loadModel(PLUGIN_PREFIX + turtle, {}, { plugins: [probe({ source, sink })] })
    const { letters } = await finish(start(loaded, { onEvent: undefined }))

    expect(seen).toMatchObject({ sensors: ['s'], sinks: [{ type: 'Printer' }, { type: 'FileSink' }] })
    expect(steps).toEqual(['written in first', 'completed at 7', 'written in second', 'completed at 7'])
    expect(fs.readFileSync(seen.sinks[1].path, 'utf8')).toBe('{"timestamp":1,"id":"a","v":1}\n')
    expect(letters).toHaveLength(1)
  },
)

test('a source learns that the run only prints, under both names', async () => {
  let seen
  const create = async (_, context) => {
    seen = context
    return { async *read() {} }
  }
  const turtle = PLUGIN_PREFIX + model({ protocol: 'a p:Radio' })
  await finish(
    start(await loadModel(turtle, {}, { plugins: [probe({ source: { create } })] }), { sink: '-' }),
  )
  expect(seen).toMatchObject({ dryRun: true, onlooker: true })
})
