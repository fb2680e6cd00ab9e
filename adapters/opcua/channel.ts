// One socket to a server. The library's own reconnection is off: it can report success and then deliver nothing.
import type {
  ClientSecureChannelLayer,
  EndpointDescription,
  OPCUAClient,
  OPCUAClientOptions,
} from 'node-opcua-client'
import { messageOf } from '../../src/plugin.ts'
import type { Identity } from './certificates.ts'
import { ua } from './library.ts'
import type { OpcUaSettings } from './settings.ts'

type Callback = (error: Error | null, response?: unknown) => void

/** What the library has and does not declare. Its version is pinned. */
interface Client extends OPCUAClient {
  initializeCM(): Promise<void>
  performMessageTransaction(request: object, callback: Callback): void
  _secureChannel: ClientSecureChannelLayer | null
}

export interface Security {
  readonly endpoint: EndpointDescription
  readonly identity: Identity
}

const CLOSING_TIME = 1000

class Silence extends Error {}

export const privateKeyOf = ({ key }: Identity): ReturnType<typeof ua.crypto_utils.makePrivateKeyFromPem> =>
  ua.crypto_utils.makePrivateKeyFromPem(key.export({ type: 'pkcs8', format: 'pem' }) as string)

/** Without a provider, the library makes a key in the user's home folder. With no security, none is needed. */
function keysOf(identity?: Identity) {
  const chain = identity?.chain.map(({ raw }) => raw) ?? []
  const key = identity && privateKeyOf(identity)
  const provider = {
    certificateFile: '<in-memory>',
    privateKeyFile: '<in-memory>',
    getCertificate: () => chain[0] ?? null,
    getCertificateChain: () => chain,
    getPrivateKey: () => key ?? null,
    ...(!key && { getKeyOperations: () => null }),
  }
  return provider as OPCUAClientOptions['certificateKeyPairProvider']
}

/** The name of the status code that an error of the library tells of. */
export const statusIn = (error: unknown) => /\bBad[A-Z]\w+/.exec(messageOf(error))?.[0]

export class Channel {
  readonly client: Client
  private readonly settings: OpcUaSettings
  private readonly waiting = new Set<(error: unknown) => void>()
  private failure?: unknown

  constructor(settings: OpcUaSettings, security?: Security) {
    this.settings = settings
    this.client = ua.OPCUAClient.create({
      applicationName: 'streamconnect',
      clientName: 'streamconnect',
      certificateKeyPairProvider: keysOf(security?.identity),
      securityMode: security?.endpoint.securityMode,
      securityPolicy: security?.endpoint.securityPolicyUri ?? undefined,
      serverCertificate: security?.endpoint.serverCertificate,
      connectionStrategy: { maxRetry: 0 },
      // A server behind NAT, or in a container, does not know the address that reaches it.
      endpointMustExist: false,
      keepPendingSessionsOnDisconnect: true,
      requestedSessionTimeout: Math.max(30_000, 3 * settings.timeout),
      defaultTransactionTimeout: 3 * settings.timeout,
      transportTimeout: Math.max(30_000, 3 * settings.timeout),
    }) as Client
    // It would insist on a certificate. Ours has been checked, if there is one.
    this.client.initializeCM = async () => {}
    this.client.on('close', (error) => {
      const status = error && statusIn(error)
      this.fail(new Error(`the server closed the connection${status ? ` with ${status}` : ''}`))
    })
  }

  connect = () => this.answer(() => this.client.connect(this.settings.url))

  send<Response>(request: object, extraTime = 0): Promise<Response> {
    const transact = () =>
      new Promise<Response>((resolve, reject) =>
        this.client.performMessageTransaction(request, (error, response) =>
          error ? reject(error) : resolve(response as Response),
        ),
      )
    return this.answer(transact, this.settings.timeout + extraTime)
  }

  /** Bounds a call of the library, which may otherwise wait on a dead socket for good. */
  answer<Result>(call: () => Promise<Result>, time = this.settings.timeout): Promise<Result> {
    if (this.failure) return Promise.reject(this.failure)
    return new Promise((resolve, reject) => {
      const silence = () => this.fail(new Silence(`the server gave no answer in ${time / 1000} s`))
      // An answer that came while this process was busy is read first.
      const timer = setTimeout(() => setImmediate(() => this.waiting.has(fail) && silence()), time)
      const settle = () => {
        clearTimeout(timer)
        this.waiting.delete(fail)
      }
      const fail = (error: unknown) => {
        settle()
        reject(error)
      }
      this.waiting.add(fail)
      Promise.resolve().then(call).then(resolve, reject).finally(settle)
    })
  }

  /** Ends every call, and those to come, with this error. */
  fail(error: unknown): void {
    this.failure ??= error
    for (const fail of this.waiting) fail(this.failure)
  }

  /** Says goodbye with `last` if the server still listens, since it has room for few sessions. It never throws. */
  async close(last?: () => Promise<unknown>): Promise<void> {
    const channel = this.client._secureChannel
    const isSilent = this.failure instanceof Silence
    const briefly = (call: () => Promise<unknown>) => this.answer(call, CLOSING_TIME).catch(() => {})
    this.fail(new Error('the connection is closed'))
    this.failure = undefined
    if (last && channel && !isSilent) await briefly(last)
    const disconnected = this.client.disconnect().catch(() => {})
    if (!isSilent) await briefly(() => disconnected)
    channel?.dispose()
    this.fail(new Error('the connection is closed'))
  }
}
