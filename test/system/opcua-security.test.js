import { execFileSync } from 'node:child_process'
import { X509Certificate } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startOpcUa } from '../../scripts/services/opcua.mjs'
import { cli } from '../support/cli.js'
import { modelOf, running } from './support/opcua.js'

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-keys-'))
const at = (name) => path.join(folder, name)
const CLIENT = `sc:certFile "${at('client.pem')}" ; sc:keyFile "${at('client.key')}"`
const USER = 'sc:username "ada" ; sc:password "lovelace"'
const trust = (name) => `sc:trustFile "${at(name)}"`
let server

beforeAll(async () => {
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'pipe' })
  const make = (name, more = '') =>
    openssl(`req -x509 -newkey rsa:2048 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem${more}`)
  make('ca')
  make('user')
  make('client', ' -addext subjectAltName=URI:urn:example:client')
  make(
    'server',
    ' -CA ca.pem -CAkey ca.key -addext subjectAltName=URI:urn:freeopcua:python:server,IP:127.0.0.1',
  )
  openssl('x509 -in server.pem -outform der -out server.der')
  openssl('pkey -in client.key -aes256 -passout pass:hush -out locked.key')
  server = await startOpcUa({
    nodes: [{ name: 'a', value: 42 }],
    policies: [
      'Basic256Sha256_Sign',
      'Basic256Sha256_SignAndEncrypt',
      'Aes128Sha256RsaOaep_SignAndEncrypt',
      'Aes256Sha256RsaPss_SignAndEncrypt',
    ],
    certFile: at('server.pem'),
    keyFile: at('server.key'),
    userCertFile: at('user.pem'),
    users: { ada: 'lovelace' },
  })
})

afterAll(async () => {
  await server?.remove()
  fs.rmSync(folder, { recursive: true })
})

const runWith = (terms, url = server.url) =>
  running(modelOf(url, { a: '' }, terms.join(' ; ')), { args: ['--limit', '1'] }).exited

test.each([
  ['the strongest policy, by the certificate of the server', CLIENT, trust('server.der'), USER],
  ['Sign, by its authority', CLIENT, trust('ca.pem'), USER, 'sc:securityMode sc:Sign'],
  [
    'a locked key and a stated policy',
    CLIENT.replace('client.key', 'locked.key'),
    'sc:keyPassword "hush" ; sc:insecure true',
    USER,
    'sc:securityPolicy "Aes128_Sha256_RsaOaep"',
  ],
  [
    "a user's certificate",
    CLIENT,
    trust('ca.pem'),
    'sc:securityPolicy "Basic256Sha256"',
    `sc:userCertFile "${at('user.pem')}" ; sc:userKeyFile "${at('user.key')}"`,
  ],
])('it reads with %s', async (_, ...terms) => {
  const run = await runWith(terms)
  expect(run.events(), run.stderr).toMatchObject([{ a: 42 }])
})

test.each([
  ['the server offers only Sign with Basic256Sha256', USER],
  ['is not trusted', CLIENT, trust('user.pem'), USER],
  [
    'refuses the login with BadUserAccessDenied',
    CLIENT,
    trust('ca.pem'),
    USER.replace('lovelace', 'lovelac3'),
  ],
  ['does not belong to it', CLIENT.replace('client.key', 'user.key'), trust('ca.pem')],
  ['needs a URI', CLIENT.replaceAll('client.', 'user.'), trust('ca.pem')],
])('it stops, and says "%s"', async (message, ...terms) => {
  const run = await runWith(terms)
  expect(run).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(message) })
  expect(run.stderr).not.toContain('lovelac')
})

test("an authority's word holds only for the host that the certificate names", async () => {
  const run = await runWith([CLIENT, trust('ca.pem'), USER], server.url.replace('127.0.0.1', 'localhost'))
  expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining('is not for localhost') })
})

test('guess names the fingerprint to trust, and keeps the password out of the model', async () => {
  const url = `${server.url.replace('//', '//ada:lovelace@')}?certFile=${at('client.pem')}&keyFile=${at('client.key')}`
  const fingerprint = new X509Certificate(fs.readFileSync(at('server.pem'))).fingerprint256
    .replaceAll(':', '')
    .toLowerCase()
  expect((await cli(['guess', url])).stderr).toContain(`sc:trustFingerprint "${fingerprint}"`)
  const { stdout: model } = await cli(['guess', `${url}&trustFingerprint=${fingerprint}`])
  expect(model).not.toContain('lovelace')
  const env = { OPCUA_USER: 'ada', OPCUA_PASSWORD: 'lovelace' }
  expect((await running(model, { args: ['--limit', '1'], env }).exited).events()).toMatchObject([{ a: 42 }])
})
