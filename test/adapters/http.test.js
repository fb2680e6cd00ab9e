import { once } from 'node:events'
import net from 'node:net'
import zlib, { gzipSync } from 'node:zlib'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { cli } from '../support/cli.js'
import { handClock } from '../support/clock.js'
import { folderWith } from '../support/folder.js'
import { PREFIXES } from '../support/models.js'
import { findingsOf, loadModel, runModel } from '../support/run.js'
import { polling, serve } from './support/http.js'
import { livesOf, until } from './support/lives.js'

const fetched = async (url, terms) => (await runModel(polling(url, terms))).events.map(({ v }) => v)

/** A stream that polls every 10 s by a hand clock. `tick` goes to a time, and waits for so many records. */
async function streaming(url, terms = '') {
  const clock = handClock()
  const sleeps = []
  const sleep = (time, signal) => sleeps.push(time) && clock.sleep(time, signal)
  const loaded = await loadModel(polling(url, `sc:interval "PT10S" ; ${terms}`))
  const state = livesOf(loaded, { clock: { ...clock, sleep } })
  const resting = () =>
    until(() => expect([clock.sleeping().length, sleeps.at(-1) === 30_000]).toEqual([1, false]))
  const tick = async (time) => {
    await resting()
    await clock.advance(time)
    await resting()
  }
  return Object.assign(state, { clock, sleeps, resting, tick })
}

describe('a request', () => {
  test('has its method, body and headers', async () => {
    const { url, requests } = await serve(() => ({ v: 1 }))
    await fetched(url, `sc:body '{"q": 1}' ; sc:headers "X-Site: a: b", "Accept: text/csv"`)
    await fetched(url, 'sc:method "PUT" ; sc:body "a=1"')
    expect(requests).toMatchObject([
      {
        method: 'POST',
        body: '{"q": 1}',
        headers: { 'content-type': 'application/json', 'x-site': 'a: b', accept: 'text/csv' },
      },
      { method: 'PUT', headers: { 'content-type': 'application/x-www-form-urlencoded' } },
    ])
  })

  test('takes a proxy from the environment, but for the hosts in NO_PROXY', async () => {
    const [api, proxy] = [await serve(() => ({ v: 1 })), await serve(() => ({ v: 2 }))]
    onTestFinished(() => vi.unstubAllEnvs())
    const set = (name, value) => [name, name.toUpperCase()].map((each) => vi.stubEnv(each, value))
    for (const name of ['no_proxy', 'npm_config_no_proxy', 'npm_config_http_proxy']) set(name, '')
    set('http_proxy', proxy.url)
    expect(await fetched(api.url)).toEqual([2])
    set('no_proxy', '127.0.0.1')
    expect(await fetched(api.url)).toEqual([1])
  })

  test('goes through a proxy', async () => {
    const [api, proxy] = [await serve(() => ({ v: 1 })), await serve(() => ({ v: 2 }))]
    expect(await fetched(`${api.url}/x`, `sc:proxy "http://u:p%40@127.0.0.1:${proxy.port}"`)).toEqual([2])
    expect(proxy.requests).toMatchObject([
      { url: `${api.url}/x`, headers: { 'proxy-authorization': `Basic ${btoa('u:p@')}` } },
    ])
  })

  test('may hold the bounds of a window, and no term without effect', async () => {
    expect(await findingsOf(polling('http://127.0.0.1/{window.start}?to={window.end}'))).toEqual([])
    const terms = 'sc:caFile "ca" ; sc:paging [ a sc:PageNumber ]'
    expect((await findingsOf(polling('http://127.0.0.1', terms))).join()).toMatch(/without TLS.*sc:parameter/)
  })
})

describe('a reply', () => {
  test('that is large is read whole, and capped by its unpacked size', async () => {
    const lines = Buffer.from(`{"v":1,"pad":"${'x'.repeat(100)}"}\n`.repeat(20_000))
    const { url } = await serve(() => [200, { 'content-encoding': 'gzip' }, gzipSync(lines)])
    expect(await fetched(url)).toHaveLength(20_000)
    await expect(fetched(url, 'sc:maxReplySize 1500000')).rejects.toThrow('Raise sc:maxReplySize')
  })

  test('that breaks off yields nothing', async () => {
    const { url } = await serve((_, n, response) =>
      n > 1 ? [{ v: 1 }, { v: 2 }] : void response.write('{"v":1}\n', () => response.destroy()),
    )
    expect(await fetched(url)).toEqual([1, 2])
  })

  test('that trickles is given up', async () => {
    let isSent = false
    const { url } = await serve((_, __, response) => void response.write(' ', () => (isSent = true)))
    const s = await streaming(url)
    s.live()
    await until(() => expect(isSent).toBe(true))
    await s.clock.advance(30_000)
    await until(() => expect(s.messages.join()).toContain('within sc:timeout'))
  })

  test.each([301, 302, 307])('that redirects a query with %d gets its body again', async (status) => {
    const { url, requests } = await serve(({ path }) =>
      path === '/' ? [status, { location: '/b' }] : { v: 1 },
    )
    await fetched(url, 'sc:method "POST" ; sc:body "tag=flow"')
    expect(requests.map(({ method, body }) => [method, body])).toEqual(Array(2).fill(['POST', 'tag=flow']))
  })

  test.each([302, 303])('that points to the answer of a query with %d is followed there', async (status) => {
    const { url } = await serve(({ path, method }) =>
      path === '/' ? [status, { location: '/b' }] : method === 'GET' ? { v: 1 } : [405],
    )
    expect(await fetched(url, 'sc:method "POST" ; sc:body "tag=flow"')).toEqual([1])
  })

  test.each([
    ['gzip', zlib.gzipSync],
    ['deflate', zlib.deflateSync],
    ['deflate', zlib.deflateRawSync],
    ['br', zlib.brotliCompressSync],
  ])('whose %s reply ends early is not taken for whole', async (encoding, pack) => {
    const packed = pack(Array.from({ length: 500 }, (_, v) => `{"v":${v}}\n`).join(''))
    const replies = [packed.subarray(0, packed.length >> 1), packed]
    // With no length, only the packed data can tell that the connection closed too soon.
    const server = net.createServer((socket) =>
      socket.once('data', () =>
        socket.end(
          Buffer.concat([
            Buffer.from(`HTTP/1.1 200 OK\r\ncontent-encoding: ${encoding}\r\nconnection: close\r\n\r\n`),
            replies.shift(),
          ]),
        ),
      ),
    )
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => server.close())
    expect(await fetched(`http://127.0.0.1:${server.address().port}`)).toHaveLength(500)
  })

  test.each([200, 204])('whose packed reply of status %d is empty has no records', async (status) => {
    const { url } = await serve(() => [status, { 'content-encoding': 'gzip', 'content-length': 0 }])
    expect(await fetched(url)).toEqual([])
  })

  test('that redirects for ever is an error', async () => {
    const { url } = await serve(() => [302, { location: '/' }])
    await expect(fetched(url)).rejects.toThrow('answered 302')
  })
})

describe('authentication', () => {
  test.each([
    ['a sc:Basic ; sc:username "u" ; sc:password "p"', { headers: { authorization: 'Basic dTpw' } }],
    ['a sc:Bearer ; sc:token "t"', { headers: { authorization: 'Bearer t' } }],
    ['a sc:ApiKey ; sc:token "t"', { headers: { 'x-api-key': 't' } }],
    ['a sc:ApiKey ; sc:token "t&" ; sc:parameter "k"', { query: { k: 't&' } }],
  ])('%s', async (auth, expected) => {
    const { url, requests } = await serve(({ path }) => (path === '/' ? [307, { location: '/b' }] : { v: 1 }))
    await fetched(url, `sc:auth [ ${auth} ]`)
    expect(requests).toMatchObject([expected, expected])
  })

  test('an OAuth2 token is renewed on expiry and on 401', async () => {
    let token = 0
    const issuer = await serve(({ body }) =>
      body === 'grant_type=client_credentials&scope=a+b&client_id=c&client_secret=s'
        ? { access_token: `t${++token}`, expires_in: 20 }
        : [401],
    )
    const api = await serve(({ headers }) =>
      headers.authorization === `Bearer t${token}` ? { v: token } : [401],
    )
    const auth = `a sc:OAuth2 ; sc:url "${issuer.url}" ; sc:clientId "c" ; sc:clientSecret "s" ; sc:scope ( "a" "b" )`
    const s = await streaming(api.url, `sc:auth [ ${auth} ]`)
    s.live()
    await s.tick(10_000)
    await s.tick(10_000)
    token++
    await s.tick(10_000)
    expect([s.values(), api.requests.length]).toEqual([[1, 1, 2, 4], 5])
  })

  test.each([
    ['sc:tokenFrom ( "data" "jwt" )', { authorization: 'Bearer j' }],
    ['sc:tokenFrom ( "data" "jwt" ) ; sc:headerName "X-Auth"', { 'x-auth': 'j' }],
    ['', { cookie: 'sid=1' }],
  ])('a login with %s', async (terms, headers) => {
    const { url, requests } = await serve(({ body }) =>
      body ? [200, { 'set-cookie': 'sid=1; Path=/' }, { data: { jwt: 'j' } }] : { v: 1 },
    )
    await fetched(url, `sc:auth [ a sc:Login ; sc:url "${url}/in" ; sc:body "u=1" ; ${terms} ]`)
    expect(requests).toMatchObject([{ path: '/in', method: 'POST' }, { headers }])
  })

  test.each(['redirect', 'link'])('no credential follows a %s to another origin', async (way) => {
    const other = await serve(() => ({ v: 2 }))
    const { url } = await serve(({ url }) =>
      way === 'link'
        ? [200, { link: `<${other.url}${url}>; rel=next` }, []]
        : [302, { location: other.url + url }],
    )
    const terms = `sc:headers "X-Own: hush" ; sc:paging [ a sc:LinkHeader ] ; sc:auth [ a sc:ApiKey ; sc:token "hush" ; sc:parameter "k" ]`
    expect(await fetched(`${url.replace('//', '//u:hush@')}/?token=hush`, terms)).toEqual([2])
    expect(JSON.stringify(other.requests)).not.toMatch(/hush|authorization/)
  })

  test('wrong credentials end the run, and are shown nowhere', async () => {
    const { url } = await serve(({ headers }) => [401, {}, headers])
    const terms = 'sc:interval "PT1S" ; sc:headers "Authorization: hush" ; sc:body "pw=hush"'
    const file = folderWith({ 'm.ttl': PREFIXES + polling(`${url}/?key=hush`, terms) }).at('m.ttl')
    const results = await Promise.all(['run', 'explain', 'describe'].map((command) => cli([command, file])))
    expect(results[0]).toMatchObject({ status: 1, stderr: expect.stringContaining('401') })
    for (const { stdout, stderr } of results) expect(stdout + stderr).not.toContain('hush')
  })
})

describe('paging', () => {
  const BIG = 9007199254740992n
  const styles = {
    'a sc:LinkHeader': (p) => [
      200,
      p < 3 ? { link: `<?p=9,9>; rel="last", <?key=hush&p=${p + 1}>; rel="next"` } : {},
      { v: p },
    ],
    'a sc:NextUrl ; sc:nextFrom ( "links" "next" )': (p) => ({
      v: p,
      links: { next: p < 3 ? `/?p=${p + 1}` : null },
    }),
    'a sc:Cursor ; sc:nextFrom "c" ; sc:parameter "c"': (p) => [
      200,
      {},
      Buffer.from(`{"v":${p},"c":${BIG + BigInt(Math.min(3, p + 1))}}`),
    ],
    'a sc:PageNumber ; sc:parameter "p"': (p) => (p > 3 ? [] : { v: p }),
    'a sc:PageNumber ; sc:parameter "p" ; sc:firstPage 1': (p) => ({ v: Math.min(p, 3) }),
    'a sc:Offset ; sc:parameter "o"': (p) => (p > 3 ? [404] : { v: p }),
  }
  const pageOf = ({ p, c, o }) => Number(p ?? (c ? BigInt(c) - BIG : Number(o ?? 0) + 1))

  test.each(Object.keys(styles))('%s takes each page once, through a failure and restarts', async (style) => {
    const { url } = await serve(({ query }, n) => (n === 2 ? [500] : styles[style](pageOf(query))))
    const state = livesOf(await loadModel(polling(`${url}/?key=hush`, `sc:paging [ ${style} ]`)))
    for (const limit of [2, 1, 9, 9]) {
      await state.live({ limit }).finished
      expect(state.saved).not.toContain('hush')
    }
    expect(state.values()).toEqual([1, 2, 3])
  })

  test('can go in the body', async () => {
    const { url, requests } = await serve((_, n) => (n < 2 ? { v: 1 } : []))
    await fetched(
      url,
      `sc:body '{"id":${BIG + 1n}}' ; sc:paging [ a sc:PageNumber ; sc:bodyField ( "at" "page" ) ]`,
    )
    expect(requests[1].body).toBe(`{"id":${BIG + 1n},"at":{"page":2}}`)
  })

  test('ends where it leads in a circle, or at its limit', async () => {
    const { url } = await serve(({ path }) => ({ v: path.length, next: path === '/' ? '/b' : '/' }))
    const paging = 'a sc:NextUrl ; sc:nextFrom "next"'
    expect(await fetched(url, `sc:paging [ ${paging} ]`)).toEqual([1, 2])
    await expect(fetched(url, `sc:paging [ ${paging} ; sc:maxPages 1 ]`)).rejects.toThrow('Raise sc:maxPages')
  })
})

describe('polling', () => {
  test('carries the highest since-cursor over empty polls and restarts', async () => {
    const { url, requests } = await serve(({ query }) =>
      [10, 9].filter((v) => v > query.after).map((v) => ({ v })),
    )
    const s = await streaming(url, 'sc:since [ sc:nextFrom "v" ; sc:parameter "after" ; sc:initial 3 ]')
    const life = s.live()
    await s.tick(10_000)
    await life.stop()
    s.live()
    await until(() => expect(requests.map(({ query }) => query.after)).toEqual(['3', '10', '10']))
    expect(s.values()).toEqual([10, 9])
  })

  test.each([
    ['etag', 'if-none-match', '"a"'],
    ['last-modified', 'if-modified-since', 'Thu, 01 Jan 2015 00:00:00 GMT'],
  ])('takes an unchanged reply once, by its %s', async (name, condition, value) => {
    const { url, requests } = await serve(({ headers }) =>
      headers[condition] === value ? [304] : [200, { [name]: value }, { v: 1 }],
    )
    const s = await streaming(url)
    s.live()
    await s.tick(10_000)
    await s.tick(10_000)
    expect([s.values(), requests.length]).toEqual([[1], 3])
  })

  test("reads a date in Retry-After by the server's clock", async () => {
    const times = []
    const headers = { date: 'Sat, 14 Mar 2026 15:05:00 GMT', 'retry-after': 'Sat, 14 Mar 2026 15:05:13 GMT' }
    const { url } = await serve((_, n) => {
      times.push(s.clock.now())
      return n === 1 ? [503, headers] : { v: n }
    })
    const s = await streaming(url)
    s.live()
    for (const time of [12_000, 1000]) await s.tick(time)
    expect(times).toEqual([0, 13_000])
  })

  test('waits as Retry-After asks, and keeps its grid through that and a slow reply', async () => {
    const times = []
    const { url } = await serve(async (_, n) => {
      times.push(s.clock.now())
      if (n === 3) await s.clock.advance(12_000)
      return n === 1 ? [429, { 'retry-after': '13' }] : { v: n }
    })
    const s = await streaming(url)
    s.live()
    for (const time of [13_000, 7000, 8000]) await s.tick(time)
    expect(times).toEqual([0, 13_000, 20_000, 40_000])
  })
})
