// All that the page knows of the server.
import type { Node } from './model/tree.ts'

export interface Finding {
  file: string
  line: number
  column: number
  message: string
  /** The terms that lead to it in a draft, and the property that it is in. */
  field?: { terms: string[]; property?: string; isRaw: boolean }
}

export interface Column {
  name: string
  path: (string | number)[]
  type: string
  role?: 'timestamp' | 'key'
  unit?: string
  symbol?: string
}

export type Position = Record<string, string | number>
export type Counters = Record<string, number>
export type Step = { stage: string; text: string }
export type Doubt = { line: number; message: string; hint?: string }
export type Hints = Record<string, string>
export type DeadLetter = { kind: string; reason: string; position: Position; raw: string; time?: number }
export type ModelFile = { file: string; sensors: string[]; findings: Finding[] }
export type Unit = { name: string; symbol: string; label: string }
export type Tree = { nodes: Node[]; prefixes: Record<string, string>; comments: number }

export interface SensorSummary {
  name: string
  file: string
  /** What another model of the folder calls it. A blank node has none. */
  iri?: string
  kind: 'stream' | 'data set'
  status: 'starting' | 'running' | 'stopped' | 'failed' | 'ready' | 'replaying'
  problems: { level: 'error' | 'warning'; cause: string; remedy?: string }[]
  counters: Counters
  rates: { read: number; published: number }
  history: number[]
  sinks: string[]
}

export interface Sensor extends SensorSummary {
  revision: string
  frequency: number | null
  latency: number | null
  fraction?: number
  waiting: number
  runsWith: string[]
  columns: Column[]
  steps: Step[]
}

export interface Preview {
  findings: Finding[]
  sensor?: string
  error?: string
  records?: { position: Position; raw: string }[]
  events?: string[]
  deadLetters?: DeadLetter[]
  messages?: string[]
  counters?: Counters
  columns?: Column[]
  steps?: Step[]
}

export interface ValueRule {
  kind?: string
  classes?: string[]
  choices?: { iri: string; name: string; help: string }[]
  members?: ValueRule
}

export interface TermRule extends ValueRule {
  iri: string
  name: string
  help: string
  required: boolean
  single: boolean
  fallback?: string
  example?: string
}

export type Form = {
  iri: string
  label: string
  type?: string
  help: string
  terms: TermRule[]
  /** These are of a protocol. */
  endless?: boolean
  typed?: boolean
  streamTerms?: Record<string, string>
}
export type Forms = Record<string, Form>

export class ApiError extends Error {
  readonly status: number
  readonly findings: Finding[]

  constructor(status: number, message: string, findings: Finding[] = []) {
    super(message)
    this.status = status
    this.findings = findings
  }
}

const TOKEN = 'streamconnect-token'

export const keepToken = (token: string) => localStorage.setItem(TOKEN, token)

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  // A header cannot hold every character, and a wrong token should be refused as one.
  const token = (localStorage.getItem(TOKEN) ?? '').replace(/[^ -~]/g, '?')
  const headers = { authorization: `Bearer ${token}`, ...init.headers }
  const response = await fetch(`/api/${path}`, { ...init, headers }).catch((error) => {
    throw init.signal?.aborted
      ? error
      : new ApiError(0, 'The server does not answer. Is streamconnect serve still running?')
  })
  if (response.ok) return response
  const { error = response.statusText, findings } = await response.json().catch(() => ({}))
  throw new ApiError(response.status, error, findings)
}

export const get = async <Answer>(path: string, signal?: AbortSignal): Promise<Answer> =>
  (await request(path, { signal })).json()

/** Sends text as Turtle, a file as it is, and anything else as JSON. */
export function send(path: string, body: string | object = '', init: RequestInit = {}): Promise<Response> {
  const isJson = typeof body !== 'string' && !(body instanceof Blob)
  const type = isJson
    ? 'application/json'
    : typeof body === 'string'
      ? 'text/turtle'
      : 'application/octet-stream'
  const headers = { 'content-type': type, ...init.headers }
  return request(path, { method: 'POST', body: isJson ? JSON.stringify(body) : body, ...init, headers })
}

export const post = async <Answer>(
  path: string,
  body?: string | object,
  signal?: AbortSignal,
): Promise<Answer> => (await send(path, body, { signal })).json()

export async function* linesOf({ body }: Response): AsyncGenerator<string[]> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader()
  let rest = ''
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    const lines = (rest + piece.value).split('\n')
    rest = lines.pop() as string
    yield lines
  }
}

export const sensorPath = (name: string) => `sensors/${encodeURIComponent(name)}`
export const modelPath = (file: string) => `models/${encodeURIComponent(file)}`
