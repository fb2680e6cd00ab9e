// The cases that every format, source, sink and stateful agent must pass, published as `streamconnect/conformance`.
export { type AgentSubject, agentSuite } from './agent.ts'
export { type FormatSubject, formatSuite } from './format.ts'
export type { Case, Subject } from './harness.ts'
export { type Receiver, type SinkSubject, sinkSuite } from './sink.ts'
export { type Sender, type SourceSubject, sourceSuite } from './source.ts'
