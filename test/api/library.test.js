import { expect, test } from 'vitest'
import { FatalError, ModelError, run, UsageError } from '../../src/index.ts'
import { folderWith, jsonLines } from '../support/folder.js'
import { model } from '../support/models.js'
import { loadModel } from '../support/run.js'

const loadTwoRows = () => loadModel(model(), { in: 't,id,v\n1,a,2\n3,b,4\n' })

test('each event comes with its sensor, key, time and id, and waits for the handler before it', async () => {
  const seen = []
  async function onEvent(event) {
    seen.push(event)
    await new Promise(setImmediate)
    seen.push('done')
  }
  const { sensors } = await run(await loadTwoRows(), { onEvent }).finished
  expect(seen).toMatchObject([
    { sensor: 's', key: 'a', timestamp: 1, data: { v: 2 } },
    'done',
    { key: 'b' },
    'done',
  ])
  expect(seen[0].id).not.toBe(seen[2].id)
  expect(sensors.s).toMatchObject({ read: 2, published: 2 })
})

test('each kind of failure has its class', async () => {
  await expect(loadModel(model({ v: 'sc:nonsense 1' }))).rejects.toBeInstanceOf(ModelError)
  const loaded = await loadTwoRows()
  expect(() => run(loaded, { limit: 0 })).toThrow(UsageError)
  const onEvent = () => Promise.reject(new Error('full'))
  await expect(run(loaded, { onEvent }).finished).rejects.toBeInstanceOf(FatalError)
})

test('a variable in an option comes from the environment that the model was loaded with', async () => {
  const { root, read } = folderWith()
  const loaded = await loadModel(model(), { in: 't,id,v\n1,a,2\n' }, { environment: { RESULTS: root } })
  await run(loaded, { sink: '${RESULTS}/out.jsonl' }).finished
  expect(jsonLines(read('out.jsonl'))).toEqual([{ timestamp: 1, id: 'a', v: 2 }])
})
