// From a URL to a session: choose an endpoint, verify the server, log in.
import type { EndpointDescription, UserIdentityInfo } from 'node-opcua-client'
import { FatalError, listOf, messageOf, type SourceContext } from '../../src/plugin.ts'
import { readIdentity, verifyServer } from './certificates.ts'
import { Channel, privateKeyOf, type Security, statusIn } from './channel.ts'
import { ua } from './library.ts'
import { Session } from './session.ts'
import { type OpcUaSettings, securityModeOf } from './settings.ts'

/** The strongest first. */
const POLICIES = ['Aes256_Sha256_RsaPss', 'Basic256Sha256', 'Aes128_Sha256_RsaOaep']
const REFUSED_LOGIN = /^Bad(UserAccessDenied|IdentityToken(Invalid|Rejected)|UserSignatureInvalid)$/
const REFUSED_CERTIFICATE = /^Bad(SecurityChecksFailed|Certificate\w+)$/

const policyOf = (uri: string | null) => uri?.split('#')[1] ?? 'None'
const modeOf = ({ securityMode }: EndpointDescription) => ua.MessageSecurityMode[securityMode]

function choose(endpoints: readonly EndpointDescription[], settings: OpcUaSettings): EndpointDescription {
  const mode = securityModeOf(settings)
  const policies = mode === 'None' ? ['None'] : settings.securityPolicy ? [settings.securityPolicy] : POLICIES
  const [chosen] = policies.flatMap((policy) =>
    endpoints.filter((each) => modeOf(each) === mode && policyOf(each.securityPolicyUri) === policy),
  )
  if (chosen) return chosen
  if (endpoints.length === 0) throw new Error('the server offers no endpoint')
  const offers = endpoints.map((each) =>
    modeOf(each) === 'None' ? 'no security' : `${modeOf(each)} with ${policyOf(each.securityPolicyUri)}`,
  )
  const advice =
    mode === 'None' ? 'Set sc:certFile and sc:keyFile' : 'Check sc:securityMode and sc:securityPolicy'
  throw new FatalError(`the server offers only ${listOf([...new Set(offers)])}. ${advice}`)
}

function loginOf(settings: OpcUaSettings): UserIdentityInfo {
  const { username: userName, password = '' } = settings
  const user = readIdentity(settings, 'userCertFile', 'userKeyFile')
  if (user) {
    const keyOperations = ua.crypto_utils.keyOperationsFromPrivateKey(privateKeyOf(user))
    return { type: ua.UserTokenType.Certificate, certificateData: user.chain[0].raw, keyOperations }
  }
  return userName
    ? { type: ua.UserTokenType.UserName, userName, password }
    : { type: ua.UserTokenType.Anonymous }
}

function checkLogin(
  endpoint: EndpointDescription,
  { type }: UserIdentityInfo,
  warn: (message: string) => void,
) {
  const offered = endpoint.userIdentityTokens ?? []
  const tokens = offered.filter(({ tokenType }) => tokenType === type)
  if (tokens.length === 0) {
    const names = ['no login', 'sc:username', 'sc:userCertFile', 'an issued token']
    const ways = new Set(offered.map(({ tokenType }) => names[tokenType]))
    throw new FatalError(`the server takes only sessions with ${listOf([...ways], 'or')}`)
  }
  const isPlain = tokens.some(
    (token) => policyOf(token.securityPolicyUri || endpoint.securityPolicyUri) === 'None',
  )
  if (type === ua.UserTokenType.UserName && isPlain && modeOf(endpoint) !== 'SignAndEncrypt')
    warn('the password goes to the server as plain text. sc:SignAndEncrypt would protect it')
}

function explained(error: unknown, isSecuring: boolean): unknown {
  if (error instanceof FatalError) return error
  const status = statusIn(error) ?? ''
  if (REFUSED_LOGIN.test(status))
    return new FatalError(
      `the server refuses the login with ${status}. Check sc:username and sc:password, or sc:userCertFile`,
    )
  // An operator has to accept a new client on the server, so this is worth trying again.
  if (REFUSED_CERTIFICATE.test(status) || (isSecuring && /socket|closed/.test(messageOf(error))))
    return new Error(
      `the server refuses the connection${status && ` with ${status}`}. Is sc:certFile in its trust list?`,
    )
  if (/waiting for data on socket|disconnected by third party/.test(messageOf(error)))
    return new Error(
      'the connection ended with no answer. Check that sc:url is the address of an OPC UA server',
    )
  // The library wraps the cause in lines of general advice.
  const cause = /Err = \((.*)\)\s*$/s.exec(messageOf(error))?.[1] ?? messageOf(error)
  return new Error(cause.replace(/\s+/g, ' ').trim())
}

/** On abort, every call of the session fails. */
export async function connect(
  settings: OpcUaSettings,
  { clock }: SourceContext,
  warn: (message: string) => void,
  signal: AbortSignal,
): Promise<Session> {
  signal.throwIfAborted()
  const identity = readIdentity(settings, 'certFile', 'keyFile')
  const login = loginOf(settings)
  let channel = new Channel(settings)
  let security: Security | undefined
  let session: Session | undefined
  const abort = () => channel.fail(signal.reason)
  signal.addEventListener('abort', abort)
  try {
    await channel.connect()
    const endpoint = choose(await channel.answer(() => channel.client.getEndpoints()), settings)
    checkLogin(endpoint, login, warn)
    if (identity) {
      verifyServer(ua.crypto_utils.split_der(endpoint.serverCertificate), settings, clock.now())
      await channel.close()
      signal.throwIfAborted()
      security = { endpoint, identity }
      channel = new Channel(settings, security)
      await channel.connect()
    }
    session = new Session(channel, await channel.answer(() => channel.client.createSession(login)), signal)
    await session.start()
    return session
  } catch (error) {
    await (session ?? channel).close()
    throw explained(error, security !== undefined && !session)
  } finally {
    signal.removeEventListener('abort', abort)
  }
}
