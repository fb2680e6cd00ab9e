// A topic is spBv1.0/GROUP/TYPE/NODE, and for a device spBv1.0/GROUP/TYPE/NODE/DEVICE.
import { filterOf } from '../mqtt/topics.ts'

export const NAMESPACE = 'spBv1.0'

export interface EdgeNode {
  readonly group: string
  readonly node: string
}

export interface Sender extends EdgeNode {
  /** Empty for the node's own metrics. */
  readonly device: string
  readonly kind: 'BIRTH' | 'DATA' | 'DEATH'
}

export const nameOf = ({ group, node }: EdgeNode) => `${group}/${node}`

/** Nothing for a command, the state of a host, or what is no Sparkplug. */
export function senderOf(topic: string): Sender | undefined {
  const [, group, type = '', node, device = '', ...more] = topic.split('/')
  const [, level, kind] = /^([ND])(BIRTH|DATA|DEATH)$/.exec(type) ?? []
  const isWhole = group && node && more.length === 0 && level === (device ? 'D' : 'N')
  return isWhole ? { group, node, device, kind: kind as Sender['kind'] } : undefined
}

/** A node numbers all its messages and those of its devices in one sequence, so all of them must be heard. */
export function wholeNodesOf(template: string): string {
  const filter = filterOf(template)
  const [, group, type, node = '#'] = filter.split('/')
  if (group === '#' || type === '#') return filter
  return [NAMESPACE, group, '+', ...(node === '#' ? [] : [node]), '#'].join('/')
}

/** The node that a filter names, if it names just one. */
export function nodeNamedBy(filter: string): EdgeNode | undefined {
  const [, group, , node = '+'] = filter.split('/')
  return /[+#]/.test(group + node) ? undefined : { group, node }
}

export const commandTopicOf = ({ group, node }: EdgeNode) => `${NAMESPACE}/${group}/NCMD/${node}`
