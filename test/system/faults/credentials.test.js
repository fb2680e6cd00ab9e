import fs from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { startKafka } from '../../../scripts/services/kafka.mjs'
import { freePort } from '../../../scripts/services/service.mjs'
import { cli } from '../../support/cli.js'
import { folderWith } from '../../support/folder.js'
import { model, PREFIXES, RAW_VALUE } from '../../support/models.js'
import { makeCertificates } from '../support/certificates.js'
import { fromKafka } from '../support/topics.js'
import { faultsBetween } from './checker.js'
import { readingsIn, readingsUpTo, toKafka } from './support.js'

const [SECRET, WRONG] = ['right-Kq7secret', 'wrong-Zx9secret']
const MODULE = 'org.apache.kafka.common.security'

async function secureKafka({ at }) {
  const [tls, sasl] = [await freePort(), await freePort()]
  const kafka = await startKafka({
    listeners: [`SSL://127.0.0.1:${tls}`, `SASL_SSL://127.0.0.1:${sasl}`],
    scram: [256, 512].map((bits) => `SCRAM-SHA-${bits}=[name=edge,password=${SECRET}]`),
    settings: {
      'ssl.keystore.type': 'PKCS12',
      'ssl.keystore.location': at('server.p12'),
      'ssl.keystore.password': 'keystore',
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': at('ca.pem'),
      'listener.name.ssl.ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
      'listener.name.sasl_ssl.plain.sasl.jaas.config': `${MODULE}.plain.PlainLoginModule required user_edge="${SECRET}";`,
      'listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config': `${MODULE}.scram.ScramLoginModule required;`,
      'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': `${MODULE}.scram.ScramLoginModule required;`,
    },
  })
  onTestFinished(() => kafka.remove())
  return { ...kafka, tls: { url: `kafkas://127.0.0.1:${tls}` }, sasl: { url: `kafkas://127.0.0.1:${sasl}` } }
}

test('TLS, client certificates and SASL work, what is wrong fails clearly, and no secret shows', {
  timeout: 480_000,
}, async () => {
  const certificates = makeCertificates()
  const { trust, identity } = certificates
  const kafka = await secureKafka(certificates)
  const folder = folderWith({ in: 't,id,v\n' })
  const PASSWORD_FILE = folderWith({ secret: `${SECRET}\n` }).at('secret')
  const login = (mechanism) =>
    `${trust} ; sc:username "edge" ; sc:password "\${PASSWORD}" ; sc:mechanism sc:${mechanism}`
  let [output, sent] = ['', 0]

  /** Each run has one more reading to publish. */
  async function run(listener, terms, env, topic = 'secure') {
    folder.write('model.ttl', PREFIXES + model({ sensor: toKafka(listener, topic, terms) }))
    fs.appendFileSync(folder.at('in'), `${Date.now()},k${sent % 7},${sent++}\n`)
    const args = ['run', 'model.ttl', '--state', 'state', '--report', 'report', '--dead-letters', 'letters']
    const { status, stdout, stderr } = await cli(args, {
      cwd: folder.root,
      env: { STREAMCONNECT_DEBUG: '1', ...env },
    })
    output += stdout + stderr
    return `${status} ${stderr}`
  }

  expect(await run(kafka.tls, identity)).toMatch(/^1 .*TLS failed.*sc:caFile/s)
  expect(await run(kafka.tls, trust)).toMatch(/^1 .*TLS failed.*sc:certFile/s)
  expect(await run(kafka.tls, `${trust} ; ${identity}`)).toMatch(/^0 /)
  for (const mechanism of ['Plain', 'ScramSha256', 'ScramSha512']) {
    expect(await run(kafka.sasl, login(mechanism), { PASSWORD: WRONG })).toMatch(/^1 .*refused the login/s)
    expect(await run(kafka.sasl, login(mechanism), { PASSWORD_FILE })).toMatch(/^0 /)
  }
  // What waits for a destination that is no longer named gets there, with a password that was never stored.
  expect(await run(kafka.sasl, login('Plain'), { PASSWORD: WRONG })).toMatch(/^1 /)
  const arriving = sent
  expect(await run(kafka, '', { PASSWORD: SECRET }, 'elsewhere')).toMatch(/^0 .*is no longer named/s)
  const arrived = [...(await readingsIn(kafka, 'secure')), ...(await readingsIn(kafka, 'elsewhere'))]
  expect(faultsBetween(readingsUpTo(arriving + 1).sort(), arrived.sort())).toEqual([])

  const read = (PASSWORD) => {
    const protocol = fromKafka(kafka.sasl, 'secure', `${login('ScramSha512')} ; sc:group "secure"`)
    folder.write(
      'reader.ttl',
      PREFIXES +
        model({ kind: 'DataStream', protocol, format: 'a sc:Json', raw: RAW_VALUE, schema: RAW_VALUE }),
    )
    return cli(['run', 'reader.ttl', '--limit', '1'], { cwd: folder.root, env: { PASSWORD } })
  }
  expect(await read(WRONG)).toMatchObject({ status: 1, stderr: expect.stringContaining('refused the login') })
  expect(await read(SECRET)).toMatchObject({ status: 0, stdout: expect.stringContaining('"v":') })

  const literal = `${trust} ; sc:username "edge" ; sc:password "${SECRET}"`
  expect(await run(kafka.sasl, literal)).toMatch(/^0 /)
  for (const command of ['explain', 'describe'])
    output += (await cli([command, folder.at('model.ttl')])).stdout
  const written = ['report', 'letters', ...fs.readdirSync(folder.at('state')).map((name) => `state/${name}`)]
  const everything = output + written.map(folder.read).join()
  expect(everything).toContain('"username":"edge"')
  for (const secret of [SECRET, WRONG]) expect(everything.includes(secret)).toBe(false)
})
