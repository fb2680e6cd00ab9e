// SASL OAUTHBEARER (RFC 7628). kafkajs has it too, but takes the broker's refusal of a token for a success.
import type kafkajs from 'kafkajs'
import { FatalError, type SourceContext, show } from '../../../src/plugin.ts'
import type { HttpPollSettings, OAuth2 } from '../../http/settings.ts'
import type { KafkaSettings } from '../settings.ts'
import { Decoder, Encoder } from './requests.ts'

export type ClientContext = Pick<SourceContext, 'clientId' | 'clock' | 'log' | 'guard'>

const LIMITS = { timeout: 10_000, maxReplySize: 1 << 20 }

/** As `Bearer TOKEN`. */
async function newToken(auth: OAuth2, settings: KafkaSettings, context: ClientContext): Promise<string> {
  const [{ createClient }, { logIn }] = await Promise.all([
    import('../../http/client.ts'),
    import('../../http/login.ts'),
  ])
  const { clock, log, guard } = context
  // The issuer is not the client's own server, so the public authorities count beside sc:caFile.
  const http = {
    ...settings,
    ...LIMITS,
    url: 'about:blank',
    headers: [],
    conditional: false,
  } satisfies HttpPollSettings
  const send = createClient(http, { clock, log, guard } as SourceContext)
  return (await logIn(auth, send, clock, new AbortController().signal)).headers.authorization
}

/** Each login gets a new token, so that none has expired. */
export const oauthBearer = (
  auth: OAuth2,
  settings: KafkaSettings,
  context: ClientContext,
): kafkajs.Mechanism => ({
  mechanism: 'oauthbearer',
  authenticationProvider: ({ saslAuthenticate }) => ({
    async authenticate() {
      const greeting = `n,,\x01auth=${await newToken(auth, settings, context)}\x01\x01`
      const refusal = await saslAuthenticate<string>({
        request: { encode: () => new Encoder().writeBytes(Buffer.from(greeting)).buffer },
        response: { decode: (bytes) => new Decoder(bytes).readBytes(), parse: (bytes) => `${bytes ?? ''}` },
      })
      if (refusal)
        throw new FatalError(
          `the broker refused the token with ${show(refusal)}. Check sc:scope and sc:audience in sc:auth, and that the broker trusts this issuer`,
        )
    },
  }),
})
