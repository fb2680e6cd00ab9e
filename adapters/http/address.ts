import { type Credentials, isCredentialName, type SourceUrl, UsageError } from '../../src/plugin.ts'

const PLAIN_HEADER = /^(accept(-\w+)?|content-type|user-agent|cache-control)$/i

function headerOf(text: string, { hide }: Credentials): string {
  const [, name, scheme = '', value] = /^([\w.-]+):\s*((?:Bearer|Basic|Token) )?(.*?)\s*$/is.exec(text) ?? []
  if (!name) throw new UsageError('--header takes a name, a colon and a value, such as "Accept: text/csv"')
  return `${name}: ${scheme}${PLAIN_HEADER.test(name) ? value : hide(`HTTP_${name.replace(/^x-/i, '')}`, value)}`
}

const withKeysHidden = (path: string, { hide }: Credentials) =>
  path.replace(/([?&])([^=&]+)=([^&]*)/g, (all, mark, name, value) =>
    isCredentialName(name) ? `${mark}${name}=${hide(`HTTP_${name}`, value)}` : all,
  )

export const sourceUrl: SourceUrl = {
  schemes: { http: 80, https: 443 },
  usage: 'an http or https URL',
  options: ['headers', 'interval'],
  terms(address, credentials, { headers: given = [], interval }) {
    const url = address.origin + withKeysHidden(address.path.replace(/#.*/s, ''), credentials)
    const headers = given.map((header) => headerOf(header, credentials))
    const login = credentials.login('HTTP', address.url)
    const auth = login.username || login.password ? { type: 'Basic', ...login } : undefined
    return { terms: { url, interval, headers, auth }, isStream: interval !== undefined }
  },
}
