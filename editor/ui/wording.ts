// The server speaks to someone with Turtle and a shell. These are its messages for someone with a form.
import type { Finding } from '../api.ts'
import { capitalised, labelOf } from './words.ts'

/** The terms whose fields have a caption of their own. */
const CAPTIONS: Record<string, string> = {
  runtimeName: 'Name',
  runtimeType: 'Type',
  functionality: 'Role',
  minValue: 'Min',
  maxValue: 'Max',
  compute: 'Formula',
  resample: 'Time grid',
  auth: 'Login',
  forEach: 'Table of devices',
}

export const captionOf = (term: string) => CAPTIONS[term] ?? labelOf(term)

const NETWORK_FAULTS: [RegExp, string][] = [
  [
    /(?:connect )?ECONNREFUSED ?([\w.:[\]-]*[\w\]])?/,
    'nothing is listening at $1. Check the host and the port, and that it is running',
  ],
  [
    /(?:read |write )?(?:ECONNRESET|EPIPE)|socket hang up|Parse Error: [\w /,]+|Malformed Packet[\w :,]*/,
    'the other end hung up or answered in another protocol. Check that the port is for this protocol, and whether it needs TLS',
  ],
  [/(?:getaddrinfo )?(?:ENOTFOUND|EAI_AGAIN) ?(\S*)/, 'no host is known as $1. Check its spelling'],
  [
    /(?:connect )?(?:ETIMEDOUT|EHOSTUNREACH|ENETUNREACH) ?([\w.:[\]-]*[\w\]])?/,
    'there is no answer from $1. Check the address, the network and any firewall',
  ],
  [
    /(?:write )?EPROTO.*|\S*:SSL routines:.*wrong version number.*/s,
    'the other end does not speak TLS at this port. Check the port, or use the address without TLS',
  ],
]

/** The buttons that do what a flag of `run` does, with the parameter of `start` that each sets. */
export const REPAIRS = [
  ['--accept-changes', 'acceptChanges', 'Drop the changed state and start'],
  ['--reset-state', 'resetState', 'Forget the state and start'],
  ['--reroute', 'reroute', 'Send them to the new sink'],
]

export function inFormWords(message: string): string {
  const [pattern, words] = NETWORK_FAULTS.find(([each]) => each.test(message)) ?? []
  const plain =
    pattern && words
      ? message.replace(pattern, (_, place) =>
          words.replace('$1', typeof place === 'string' ? place : 'that address'),
        )
      : message
  return plain
    .replace(/^\S+\.ttl:\d+:\d+: /gm, '')
    .replace(/^\/.*\/(data\/[^\s/:]+)(?::(\d+))?/, (_, file, line) => (line ? `${file}, line ${line}` : file))
    .replace(/\ban? (sc:[A-Z])/g, '$1')
    .replace(/\b(sc:[a-z]\w+) (?=sc:[A-Z])/g, '$1 = ')
    .replace(/\bsc:(\w+)/g, (_, term) => `“${captionOf(term)}”`)
    .replace(/\b(?:xsd|unit):(?=\w)/g, '')
    .replace(/\ba model from the API\b/g, 'an adapter made here')
    .replace(/Start serve with (--\S+ \S+)/g, 'Ask whoever runs this server to allow that (serve $1)')
    .replace(/, or another --from, --to or --shard|\. Divide it with --shard/, '')
    .replace(/(?<=broker hung up\. )If it is running,/, 'Check that the port is for this protocol. If so,')
    .replace(/Give a longer --wait, or name/, 'Name')
    .replace(/"dead-letters retry"/, '“Retry”')
    .replace(/--[a-z-]+/g, (flag) => {
      const caption = REPAIRS.find(([each]) => each === flag)?.[2]
      return caption ? `“${caption}”` : flag
    })
}

export const sentenceOf = (message: string) => capitalised(inFormWords(message))

/** Such as "Sensor › temperature › Max": the step, the property and the field. */
export function placeInForms({ terms, property, isRaw }: NonNullable<Finding['field']>): string {
  const step =
    terms[0] === 'protocol' ? 'Source' : terms[0] === 'sink' ? 'Publish' : isRaw ? 'Sample' : 'Sensor'
  const fields = terms.filter((term) => !['schema', 'protocol', 'runtimeName'].includes(term))
  return [step, ...(property ? [property] : []), ...fields.map(captionOf)].join(' › ')
}
