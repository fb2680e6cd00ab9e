// A source that is to be sampled is first read as a model of its own, so that it gets the same checks and defaults.
import type { Catalogue } from '../core/catalogue.ts'
import { ModelError } from '../core/errors.ts'
import type { GuessedModel } from '../guess/turtle.ts'
import type { Model, RawModel } from '../model/model.ts'
import { SC } from '../model/rdf/namespaces.ts'
import { Problems } from '../plan/problems.ts'
import { checkSource } from '../planner/sources.ts'

export const probeText = ({
  kind,
  protocol,
  statedFormat,
}: Pick<GuessedModel, 'kind' | 'protocol' | 'statedFormat'>) =>
  `@prefix sc: <${SC}> . <urn:probe:raw> a sc:${kind} ; sc:protocol ${protocol} ;
    ${statedFormat ? `sc:format ${statedFormat} ;` : ''} sc:schema ( [ sc:runtimeName "value" ] ) .`

/** The raw data model of `probeText`. Throws a `ModelError` if it cannot be sampled. */
export function checkProbe(model: Model, catalogue: Catalogue): RawModel {
  const [raw] = model.rawModels
  const problems = new Problems(model)
  if (raw) checkSource(raw, [], catalogue, problems)
  const findings = [...model.findings, ...[...model.unsetVariables.values()].flat(), ...problems.findings]
  if (findings.length > 0) throw new ModelError(findings)
  return raw
}
