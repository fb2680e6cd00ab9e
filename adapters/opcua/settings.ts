import type { CellTerms, RawField, Settings } from '../../src/plugin.ts'

export interface OpcUaSettings extends Settings {
  readonly url: string
  readonly interval?: number
  readonly samplingInterval: number
  readonly queueSize: number
  readonly backfill: number
  readonly historyFrom?: number
  readonly historyTo?: number
  readonly acceptUncertain: boolean
  readonly timeout: number
  readonly securityMode?: 'Sign' | 'SignAndEncrypt'
  readonly securityPolicy?: string
  readonly certFile?: string
  readonly keyFile?: string
  readonly keyPassword?: string
  readonly trustFile?: readonly string[]
  readonly trustFingerprint?: readonly string[]
  readonly insecure: boolean
  readonly username?: string
  readonly password?: string
  readonly userCertFile?: string
  readonly userKeyFile?: string
  readonly browseFrom?: string
}

export interface NodeField extends RawField {
  readonly terms: CellTerms & {
    readonly nodeId?: string
    readonly scale?: number
    readonly offset?: number
    readonly difference?: boolean
  }
}

/** The raw property that holds a record's time. */
export const TIME = 'sourceTimestamp'

/** The fields that stand for a node. A value that is also read as a time has two, which share their path. */
export function nodeFields(fields: readonly RawField[]): NodeField[] {
  const paths = new Set<RawField['path']>()
  return fields.filter(
    ({ supplied, isUnit, path }) => !supplied && !isUnit && !paths.has(path) && paths.add(path),
  )
}

export const securityModeOf = ({ securityMode, certFile }: OpcUaSettings) =>
  securityMode ?? (certFile ? 'SignAndEncrypt' : 'None')
