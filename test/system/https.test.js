import https from 'node:https'
import net from 'node:net'
import { expect, test } from 'vitest'
import { run } from '../../src/index.ts'
import { polling, serve } from '../adapters/support/http.js'
import { kafkaWith, registryWith, topicWith } from '../adapters/support/registry.js'
import { model } from '../support/models.js'
import { loadModel, runModel } from '../support/run.js'
import { makeCertificates } from './support/certificates.js'

async function serveTls({ read }, answer, rejectUnauthorized = true) {
  const options = { ca: read('ca.pem'), cert: read('server.pem'), key: read('server.key'), requestCert: true }
  const { url } = await serve(answer, https.createServer({ ...options, rejectUnauthorized }))
  return url.replace('http', 'https')
}

const fetched = async (url, terms) => (await runModel(polling(url, terms))).events.map(({ v }) => v)

test('a private authority and a client certificate', async () => {
  const certificates = makeCertificates()
  const { trust, identity } = certificates
  const url = await serveTls(certificates, () => ({ v: 1 }))
  expect(await fetched(url, `${trust} ; ${identity}`)).toEqual([1])
  expect(await fetched(url, `sc:insecure true ; ${identity}`)).toEqual([1])
  await expect(fetched(url, identity)).rejects.toThrow('sc:caFile')
  await expect(fetched(url, trust)).rejects.toThrow('sc:certFile')
  await expect(fetched(url, identity.replace('client.key', 'ca.key'))).rejects.toThrow('sc:keyFile')
})

test('a key with a password', async () => {
  const certificates = makeCertificates()
  const url = await serveTls(certificates, () => ({ v: 1 }))
  const terms = `${certificates.trust} ; ${certificates.identity.replace('client.key', 'locked.key')}`
  expect(await fetched(url, `${terms} ; sc:keyPassword "hush"`)).toEqual([1])
  await expect(fetched(url, `${terms} ; sc:keyPassword "other"`)).rejects.toThrow('sc:keyPassword')
  await expect(fetched(url, terms)).rejects.toThrow('sc:keyPassword')
})

test('the client certificate does not follow a redirect to another origin', async () => {
  const certificates = makeCertificates()
  const other = await serveTls(certificates, (_, __, { socket }) => ({ v: Number(socket.authorized) }), false)
  const url = await serveTls(certificates, () => [302, { location: other }])
  expect(await fetched(url, `${certificates.trust} ; ${certificates.identity}`)).toEqual([0])
})

/** Whatever host is asked for, it connects to this port. */
async function proxyTo(port) {
  const proxy = await serve(() => [400])
  const [tunnels, targets] = [[], []]
  proxy.server.on('connect', ({ url, headers }, socket) => {
    targets.push(url)
    tunnels.push(headers.authorization)
    const onward = net.connect(port, '127.0.0.1').on('error', () => {})
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n')
    socket.pipe(onward).pipe(socket)
  })
  return { url: proxy.url, tunnels, targets }
}

test('a proxy tunnels TLS, sees no credential, and an address is no server name', async () => {
  const certificates = makeCertificates()
  const names = []
  const answer = (_, __, { socket }) => ({ v: names.push(socket.servername) })
  const { port } = new URL(await serveTls(certificates, answer))
  const { url, tunnels } = await proxyTo(port)
  const terms = `${certificates.identity} ; sc:proxy "${url}" ; sc:auth [ a sc:Bearer ; sc:token "hush" ]`
  expect(await fetched(`https://127.0.0.1:${port}`, `${certificates.trust} ; ${terms}`)).toEqual([1])
  expect([tunnels, names]).toEqual([[undefined], [false]])
  await expect(fetched(`https://127.0.0.1:${port}`, terms)).rejects.toThrow('sc:caFile')
})

test('through a proxy, a certificate holds only for its own address', async () => {
  const certificates = makeCertificates()
  const { port } = new URL(await serveTls(certificates, () => ({ v: 1 })))
  const terms = `${certificates.trust} ; ${certificates.identity} ; sc:proxy "${(await proxyTo(port)).url}"`
  await expect(fetched(`https://127.0.0.2:${port}`, terms)).rejects.toThrow(
    'the name that the certificate is for',
  )
})

test('a proxy is asked for an IPv6 address in brackets, and the certificate is held to that address', async () => {
  const certificates = makeCertificates()
  const { port } = new URL(await serveTls(certificates, () => ({ v: 1 })))
  const { url, targets } = await proxyTo(port)
  const terms = `${certificates.trust} ; ${certificates.identity} ; sc:proxy "${url}"`
  await expect(fetched(`https://[::1]:${port}`, terms)).rejects.toThrow('IP: ::1 is not in')
  expect(targets).toEqual([`[::1]:${port}`])
})

test('a proxy that refuses a tunnel is heard', async () => {
  const proxy = await serve(() => [400])
  proxy.server.on('connect', (_, socket) => socket.end('HTTP/1.1 407 No\r\ncontent-length: 0\r\n\r\n'))
  await expect(fetched(`https://127.0.0.1:${proxy.port}`, `sc:proxy "${proxy.url}"`)).rejects.toThrow('407')
})

test('a Schema Registry has an authority and a client certificate of its own', async () => {
  const { read, trust, identity } = makeCertificates()
  const options = { ca: read('ca.pem'), cert: read('server.pem'), key: read('server.key'), requestCert: true }
  const url = (await registryWith([], https.createServer(options))).url.replace('http', 'https')
  async function sentWith(terms) {
    const own = terms.replace(/sc:(\w)/g, (_, first) => `sc:registry${first.toUpperCase()}`)
    const topic = topicWith()
    const turtle = model({ sensor: `sc:sink [ ${kafkaWith(url, own)} ]` })
    await run(await loadModel(turtle, { in: 't,id,v\n1,a,1\n' }, topic)).finished
    return topic.sent
  }
  expect(await sentWith(`${trust} ; ${identity}`)).toHaveLength(1)
  await expect(sentWith(identity)).rejects.toThrow('sc:registryCaFile')
  await expect(sentWith(trust)).rejects.toThrow('sc:registryCertFile')
})
