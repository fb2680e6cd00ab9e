// One request to the registry. It follows no redirect, so its login goes to no other address.
import { Agent } from 'node:https'
import axios from 'axios'
import { BusyError, FatalError, type Guard, messageOf } from '../../../src/plugin.ts'
import { explainedTls, readTlsOptions } from '../../tls/options.ts'
import type { RegistrySettings } from './settings.ts'

export const CONFLICT = 409

const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json'
const TIMEOUT = 10_000
const LARGEST_REPLY = 1 << 26
const LONGEST_PAUSE = 60_000

/** The registry's own "no", which asking again would not change. */
export class RegistryError extends Error {
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }
}

function loginOf({
  registryUsername: user,
  registryPassword: password,
  registryToken: token,
}: RegistrySettings) {
  if (user !== undefined) return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`
  return token === undefined ? undefined : `Bearer ${token}`
}

const agentFor = (settings: RegistrySettings) =>
  new Agent(
    readTlsOptions({
      ...settings,
      caFile: settings.registryCaFile,
      certFile: settings.registryCertFile,
      keyFile: settings.registryKeyFile,
      keyPassword: settings.registryKeyPassword,
      insecure: settings.registryInsecure ?? false,
    }),
  )

/** The advice on TLS names the broker's terms. */
const inRegistryTerms = (advice: string) =>
  advice
    .replaceAll('sc:url', 'sc:registry')
    .replace(
      /sc:(ca|cert|key)(?=File|Password)/g,
      (_, part) => `sc:registry${part[0].toUpperCase()}${part.slice(1)}`,
    )

async function exchange(settings: RegistrySettings, url: string, body?: object) {
  try {
    return await axios.request({
      url,
      method: body ? 'POST' : 'GET',
      data: body && JSON.stringify(body),
      headers: {
        accept: `${MEDIA_TYPE}, application/json`,
        'content-type': body && MEDIA_TYPE,
        'user-agent': 'streamconnect',
        authorization: loginOf(settings),
      },
      httpsAgent: url.startsWith('https:') ? agentFor(settings) : undefined,
      maxRedirects: 0,
      maxContentLength: LARGEST_REPLY,
      validateStatus: null,
      signal: AbortSignal.timeout(TIMEOUT),
    })
  } catch (error) {
    const cause = explainedTls(error)
    const name = `its schema registry ${settings.registry}`
    if (cause instanceof FatalError) throw new FatalError(`${name}: ${inRegistryTerms(cause.message)}`)
    throw new Error(`${name} does not answer${axios.isCancel(error) ? ' in time' : ` (${messageOf(error)})`}`)
  }
}

/** The reply's JSON. A `FatalError` is for what the model must change, and a plain error is worth a retry. */
export async function request(settings: RegistrySettings, path: string, body?: object, guard?: Guard) {
  const url = `${settings.registry?.replace(/\/+$/, '')}/${path}`
  guard?.url(url)
  const { status, headers, data } = await exchange(settings, url, body)
  const isJson = typeof data === 'object' && data !== null
  if (status < 300 && isJson) return data as Record<string, unknown>

  const answer = `its schema registry ${settings.registry} answered ${status}`
  if (status >= 500 || [408, 429].includes(status))
    throw new BusyError(answer, Math.min(1000 * Number(headers['retry-after']) || 0, LONGEST_PAUSE))
  if (status === 401)
    throw new FatalError(`${answer}. Check sc:registryUsername and sc:registryPassword, or sc:registryToken`)
  if (status === 403)
    throw new FatalError(
      `${answer}. Check this user's permissions${body ? ', or state sc:match to register nothing' : ''}`,
    )
  if (status >= 300 && status < 400)
    throw new FatalError(`${answer}, a redirect. Put its final address in sc:registry`)
  // Most registries have no GUIDs, and any record that starts with a one looks as if it had one.
  if (status === 404 && path.startsWith('schemas/guids/')) throw new RegistryError(status, answer)
  // A plain 404 comes from a wrong path or a proxy, and must not pass for an unknown schema.
  const isOwn = isJson && data.error_code !== undefined && (status !== 404 || data.error_code > 40400)
  if (isOwn) throw new RegistryError(status, String(data.message).slice(0, 1000))
  throw new Error(`${answer}, and not as a registry does. Check the path in sc:registry`)
}
