import { expect, test } from 'vitest'
import { model } from '../support/models.js'
import { runModel } from '../support/run.js'

const published = async (terms, rows) => {
  const { events } = await runModel(model(terms), `t,id,v\n${rows.join('\n')}\n`)
  return events.map(({ v }) => v)
}

test('a change of exactly the deadband is no change, whatever doubles make of it', async () => {
  const terms = { v: 'sc:deadband 0.1', sensor: 'sc:reduce []' }
  expect(await published(terms, ['1,a,10.2', '2,a,10.3', '3,a,10.31'])).toEqual([10.2, 10.31])
})

test('the minimum interval holds back even a change, for each key apart', async () => {
  const terms = { sensor: 'sc:reduce [ sc:minInterval "PT1S" ]' }
  expect(await published(terms, ['0,a,1', '10,b,2', '999,a,3', '1000,a,4'])).toEqual([1, 2, 4])
})

test('a device whose clock was set back is still heard', async () => {
  const terms = { sensor: 'sc:reduce [ sc:minInterval "PT1S" ] ; sc:tolerance "PT0S"' }
  expect(await published(terms, ['900000,a,1', '0,a,2', '500,a,3', '1000,a,4'])).toEqual([1, 2, 4])
})
