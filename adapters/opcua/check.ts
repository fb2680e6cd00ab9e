import { EACH, type FieldObjection, type RawField, show } from '../../src/plugin.ts'
import { NODE_ID_FORMS, parseNodeId } from './node-id.ts'
import { type NodeField, nodeFields, type OpcUaSettings } from './settings.ts'

const SUBSCRIBING = ['samplingInterval', 'queueSize', 'backfill']
const TRUSTING = ['trustFile', 'trustFingerprint']

function whyNoNode({ name, path, terms: { nodeId } }: NodeField): string | undefined {
  if (path.includes(EACH) && path.at(-1) !== EACH)
    return 'a list of structures cannot be read from OPC UA. Describe the nodes of its members one by one'
  if (nodeId === undefined) return `${name} needs a sc:nodeId, such as ${NODE_ID_FORMS}`
  return parseNodeId(nodeId) ? undefined : `${show(nodeId)} is not a node id. Write it as ${NODE_ID_FORMS}`
}

export function check(
  settings: OpcUaSettings,
  finite: boolean,
  _format: unknown,
  fields: readonly RawField[],
): FieldObjection[] {
  const { browseFrom, historyFrom = -Infinity, historyTo = Infinity, insecure } = settings
  const has = (term: string) => settings.stated.terms[term] !== undefined
  const objections: FieldObjection[] = []
  const object = (term: string, message: string, field?: RawField) =>
    objections.push({ term, message, field })
  const idle = (terms: string[], why: string) => {
    for (const term of terms.filter(has)) object(term, `sc:${term} has no effect ${why}`)
  }

  if (finite) idle(['interval', ...SUBSCRIBING], 'on a data set, which reads the history')
  else idle(['historyFrom', 'historyTo'], 'on a stream. A sc:DataSet reads the history')
  if (!finite && has('interval')) idle(SUBSCRIBING, 'with sc:interval, which polls')
  if (historyFrom >= historyTo) object('historyTo', 'sc:historyTo must be after sc:historyFrom')

  if (!has('certFile')) {
    for (const term of ['securityMode', 'securityPolicy', 'keyFile', 'insecure', ...TRUSTING].filter(has))
      object(term, `sc:${term} needs sc:certFile, since only a client with a certificate can use security`)
    if (!has('userCertFile')) idle(['keyPassword'], 'without sc:certFile')
  } else if (insecure) idle(TRUSTING, 'with sc:insecure true')
  if (!has('username')) idle(['password'], 'without sc:username')
  if (has('userCertFile')) idle(['username'], 'with sc:userCertFile. A session has one login')
  else idle(['userKeyFile'], 'without sc:userCertFile')

  if (browseFrom && !parseNodeId(browseFrom))
    object('browseFrom', `${show(browseFrom)} is not a node id. Write it as ${NODE_ID_FORMS}`)
  for (const field of nodeFields(fields)) {
    const why = whyNoNode(field)
    if (why) object('nodeId', why, field)
  }
  for (const field of fields as NodeField[]) {
    if (field.supplied && field.terms.nodeId)
      object('nodeId', `${field.name} is supplied by the protocol. Give the node another name`, field)
  }
  if (fields.length > 0 && nodeFields(fields).length === 0)
    object('url', 'no property has a sc:nodeId, so there is nothing to read')
  return objections
}
