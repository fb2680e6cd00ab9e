import type { Settings, SinkSettings, SourceContext } from '../../src/plugin.ts'
import type { TlsSettings } from '../tls/index.ts'

export type Path = readonly (string | number)[]

export interface OAuth2 extends Settings {
  readonly type: 'OAuth2'
  readonly url: string
  readonly clientId: string
  readonly clientSecret: string
  readonly scope: readonly string[]
  readonly audience?: string
}

export interface Login extends Settings {
  readonly type: 'Login'
  readonly url: string
  readonly body?: string
  readonly tokenFrom?: Path
  readonly expiresFrom?: Path
  readonly headerName?: string
}

export type Authentication =
  | (Settings & { type: 'Basic'; username: string; password?: string })
  | (Settings & { type: 'Bearer'; token: string })
  | (Settings & { type: 'ApiKey'; token: string; headerName: string; parameter?: string })
  | OAuth2
  | Login

/** Where in a request a value goes. */
export interface RequestValue extends Settings {
  readonly parameter?: string
  readonly bodyField?: Path
}

export interface Paging extends RequestValue {
  readonly type: 'LinkHeader' | 'NextUrl' | 'Cursor' | 'PageNumber' | 'Offset'
  readonly maxPages: number
  readonly nextFrom?: Path
  readonly firstPage?: number
}

export interface Since extends RequestValue {
  readonly nextFrom: Path
  readonly initial?: string | number | bigint | boolean
}

export interface ClientSettings extends TlsSettings {
  readonly url: string
  readonly method?: string
  readonly body?: string
  readonly headers: readonly string[]
  readonly auth?: Authentication
  readonly proxy?: string
  readonly timeout: number
  readonly maxReplySize?: number
}

export type ClientContext = Pick<SourceContext, 'clock' | 'log' | 'guard' | 'mediaTypes'>

export interface HttpPollSettings extends ClientSettings {
  readonly interval?: number
  readonly paging?: Paging
  readonly since?: Since
  readonly conditional: boolean
}

export interface HttpPostSettings extends ClientSettings, SinkSettings {
  readonly batchSize: number
}
