// Which parts of a URL are credentials, and how they are kept out of what is shown.

/**
 * The names of parameters whose values are masked. The possible ones may as well be a station or a page.
 * The migration from state format 1 depends on which are certain, so add to the possible ones alone.
 */
const CERTAIN = '[^=&]*(?:key|token|secret|pass|pwd|sig(?!nal)|auth|appid)[^=&]*'
const POSSIBLE = '[^=&]*(?:credential|session)[^=&]*|code|p'

const NAME = new RegExp(`^(?:${CERTAIN}|${POSSIBLE})$`, 'i')
const PARAMETER = new RegExp(`([?&](?:${CERTAIN}|${POSSIBLE})=)([^&#]+)`, 'gi')
const PASSWORD_OR_KEY = new RegExp(`//[^/:@{]*:([^/]+)@|[?&]${CERTAIN}=([^&#]+)`, 'gi')
/** A user with no password is a token. A `${USER:-default}` has a colon of its own. */
const LOGIN = /(\/\/(?:(?:\$\{[^}/]*\}|(?!\$\{)[^/:])*:(?!@))?)([^/]+)(?=@)/g

/** Masking the page in `?p=1` would garble every number in a message. */
const SHORTEST_POSSIBLE = 6

export const MASK = '***'

export interface Secret {
  readonly text: string
  /** Otherwise it only stands where a credential may. */
  readonly isCertain: boolean
}

/** Whether a query parameter of this name is taken for a secret. */
export const isCredentialName = (parameter: string) => NAME.test(parameter)

/** A URL without the parts that may hold credentials. */
export const publicUrl = (url: string) => url.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/s, '')

/** A URL with each credential replaced. */
export function mapCredentials(url: string, replace: (credential: string) => string): string {
  const replaced = (_: string, before: string, credential: string) => before + replace(credential)
  return url.replace(PARAMETER, replaced).replace(LOGIN, replaced)
}

export function secretsInUrl(url: string): Secret[] {
  const certain = [...url.matchAll(PASSWORD_OR_KEY)].map((match) => match[1] ?? match[2])
  const possible = [...url.matchAll(PARAMETER), ...url.matchAll(LOGIN)]
    .map((match) => match[2])
    .filter((text) => text.length >= SHORTEST_POSSIBLE && !certain.includes(text))
  return [...certain, ...possible].map((text) => ({ text, isCertain: certain.includes(text) }))
}

/** Masks each secret, also as a URL would spell it. */
export function redacting(secrets: readonly Secret[]): (text: string) => string {
  const forms = secrets
    .flatMap(({ text }) => [text, encodeURIComponent(text)])
    .sort((a, b) => b.length - a.length)
  return (text) => forms.reduce((rest, secret) => rest.replaceAll(secret, MASK), text)
}

/** Fewer than are masked, since `keys` or `passes` may say what is read. Saved positions depend on this list. */
const CREDENTIAL = String.raw`[\w-]*(?:api[-_]?key|access[-_]?key|token|secret|password|signature)|(?:(?:app|auth|subscription|user)[-_]?)?key|pass|passwd|pwd|sig|auth|authorization|appid`
const CREDENTIAL_VALUE = new RegExp(
  String.raw`(?<=(?:^|[?&])(?:${CREDENTIAL})=)[^&#]*|(?<="(?:${CREDENTIAL})"\s*:\s*")[^"]*|(?<=^\w+://)[^/]*@`,
  'gi',
)

/** A URL or a request's body as it stays when its login or key is replaced. */
export const withoutCredentials = (text: string) => text.replace(CREDENTIAL_VALUE, '')
