import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { freePort } from '../../scripts/services/service.mjs'
import { model } from '../support/models.js'
import { findingsOf, loadModel, start } from '../support/run.js'

const reading = (v) => JSON.stringify({ t: 1, v })

async function endpoint(terms = '', options = {}) {
  const base = `http://127.0.0.1:${await freePort()}`
  const protocol = `a sc:HttpPush ; sc:url "${base}/in/{id}" ; sc:token "open sesame" ${terms}`
  const running = start(
    await loadModel(model({ kind: 'DataStream', protocol, format: 'a sc:Json' })),
    options,
  )
  onTestFinished(running.stop)
  const push = async (body, { path = '/in/a', ...headers } = {}) =>
    (
      await fetch(base + path, {
        method: 'POST',
        body,
        headers: { authorization: 'Bearer open sesame', ...headers },
      })
    ).status
  await expect.poll(() => push('', { path: '/' })).toBe(404)
  return { ...running, push }
}

test('what is posted becomes events, named by the path, and a bad record costs only itself', async () => {
  const { push, events, letters } = await endpoint()
  expect(await push(reading(1), { path: '/in/S%C3%BCd' })).toBe(204)
  expect(await push(gzipSync(`${reading(2)}\n${reading('x')}`), { 'content-encoding': 'gzip' })).toBe(204)
  await expect
    .poll(() => events)
    .toMatchObject([
      { id: 'Süd', v: 1 },
      { id: 'a', v: 2 },
    ])
  expect(letters).toMatchObject([{ kind: 'rejected', position: { path: '/in/a' } }])
})

test('it takes its own token alone, in any of three ways, and the token reaches no dead letter', async () => {
  const { push, letters } = await endpoint()
  expect(await push(reading(1), { authorization: 'Bearer other' })).toBe(401)
  expect(await push(reading(1), { authorization: '' })).toBe(401)
  expect(await push(reading(1), { authorization: `Basic ${btoa('device:open sesame')}` })).toBe(204)
  expect(await push('junk', { authorization: '', path: '/in/a?token=open%20sesame' })).toBe(204)
  expect(letters.map(({ position }) => position)).toEqual([{ path: '/in/a' }])
})

test('a body over the limit gets 413, packed or not', async () => {
  const { push, report } = await endpoint('; sc:maxBodySize 1000')
  expect(await push('x'.repeat(1001))).toBe(413)
  expect(await push(gzipSync('x'.repeat(100_000)), { 'content-encoding': 'gzip' })).toBe(413)
  expect(report().sensors.s.read).toBe(0)
})

test('success waits for the commit, and past the limit of waiting requests comes 429', async () => {
  let release
  const blocked = new Promise((resolve) => {
    release = resolve
  })
  const { push, report } = await endpoint('; sc:maxWaiting 1', { quota: 1, onEvent: () => blocked })
  expect(await push(reading(1))).toBe(204)
  const statuses = []
  const pushes = [2, 3].map((v) => push(reading(v)).then((status) => statuses.push(status)))
  await Promise.race(pushes)
  expect([statuses, report().sensors.s.read]).toEqual([[429], 1])
  release()
  await Promise.all(pushes)
  expect([statuses, report().sensors.s.read]).toEqual([[429, 204], 2])
})

test('an endpoint needs a credential and a port', async () => {
  const findings = await findingsOf(
    model({ kind: 'DataStream', protocol: 'a sc:HttpPush ; sc:url "http://127.0.0.1/in"' }),
  )
  expect(findings).toEqual([
    expect.stringContaining('needs sc:token'),
    expect.stringContaining('with its port'),
  ])
})
