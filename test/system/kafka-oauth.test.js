import { afterAll, beforeAll, expect, test } from 'vitest'
import { startKafka } from '../../scripts/services/kafka.mjs'
import { freePort } from '../../scripts/services/service.mjs'
import { serve } from '../adapters/support/http.js'
import { folderWith } from '../support/folder.js'
import { model, RAW_VALUE } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'
import { toKafka } from './faults/support.js'
import { fromKafka, newTopics } from './support/topics.js'

const SECRET = 'right-Kq7secret'
let [kafka, secured] = []

// With no validator of its own, a broker takes tokens that are not signed.
beforeAll(async () => {
  const port = await freePort()
  secured = { url: `kafka://127.0.0.1:${port}` }
  kafka = await startKafka({
    listeners: [`OAUTH://127.0.0.1:${port}`],
    settings: {
      'listener.security.protocol.map': 'CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,OAUTH:SASL_PLAINTEXT',
      'sasl.enabled.mechanisms': 'OAUTHBEARER',
      'listener.name.oauth.oauthbearer.sasl.jaas.config':
        'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";',
    },
  })
})
afterAll(() => kafka.remove())

const encoded = (part) => Buffer.from(JSON.stringify(part)).toString('base64url')
const authAt = (url, secret = SECRET) =>
  `sc:auth [ a sc:OAuth2 ; sc:url "${url}/token" ; sc:clientId "edge" ; sc:clientSecret "${secret}" ]`

async function issuer(seconds = 600) {
  const now = Math.floor(Date.now() / 1000)
  const token = `${encoded({ alg: 'none' })}.${encoded({ sub: 'edge', iat: now - 900, exp: now + seconds })}.`
  const { url } = await serve(({ headers }) =>
    headers.authorization === `Basic ${btoa(`edge:${SECRET}`)}` ? { access_token: token } : [401, {}, {}],
  )
  return url
}

const publish = (topic, terms, state) =>
  runModel(model({ sensor: toKafka(secured, topic, terms) }), `t,id,v\n${Date.now()},a,2.5\n`, {
    state,
    onEvent: undefined,
  })

test('a sink and a source log in with a token, and the secret is not stored', async () => {
  const [[topic], auth, folder] = [await newTopics(kafka, 1), authAt(await issuer()), folderWith()]
  await publish(topic, auth, folder.at('state'))
  const protocol = fromKafka(secured, topic, auth)
  const { events } = await runModel(
    model({ protocol, format: 'a sc:Json', raw: RAW_VALUE, schema: RAW_VALUE }),
  )
  expect(events).toMatchObject([{ v: 2.5 }])
  expect(folder.read('state/data.mdb').includes(SECRET)).toBe(false)
})

test('a wrong secret and a token that the broker refuses each end the run', async () => {
  await expect(publish('a', authAt(await issuer(), 'wrong-secret'))).rejects.toThrow('/token answered 401')
  await expect(publish('a', authAt(await issuer(-600)))).rejects.toThrow(
    /refused the token.*invalid_token.*sc:auth/,
  )
})

test('there is one way to log in at a time', async () => {
  const terms = `${authAt('http://127.0.0.1')} ; sc:username "a" ; sc:password "\${P}"`
  expect(
    await findingsOf(model({ sensor: toKafka(secured, 'a', terms) }), { environment: { P: SECRET } }),
  ).toEqual([expect.stringContaining('sc:username has no effect beside sc:auth')])
})
