// A queue's destination as the store keeps it: all that its sink needs, but for the secrets.

import { publicUrl } from '../../core/credentials.ts'
import { type Settings, UNSTATED } from '../../core/settings.ts'
import { expandVariables } from '../../model/environment.ts'
import type { SinkPlan } from '../../plan/plan.ts'
import type { RunContext } from '../run-context.ts'

type Terms = Readonly<Record<string, unknown>>

export interface Destination {
  readonly label: string
  readonly terms: Terms
  /** The terms that hold a secret, each with its `${VARIABLE}` if the model stated one. */
  readonly withheld: readonly (readonly [term: string, template: string | null])[]
}

/** Sensors that name one destination share its queue, and so its connection. */
export const queueOf = ({ settings, label }: SinkPlan) => `${settings.type} ${label}`

const REGISTRY_LOGIN = ['registry', 'registryUsername']

const serverOf = ({ url }: Terms) => (typeof url === 'string' ? publicUrl(url) : undefined)

const holdsSecret = ({ stated }: Settings) => Object.values(stated.terms).some((cause) => cause?.isSecret)

export function destinationOf({ label, settings: { stated, ...all } }: SinkPlan): Destination {
  const terms: Record<string, unknown> = { ...all }
  const withheld: [string, string | null][] = []
  for (const [term, value] of Object.entries(terms)) {
    if (term === 'format' && all.format && !holdsSecret(all.format)) {
      terms.format = { ...all.format, stated: UNSTATED }
      continue
    }
    const cause = stated.terms[term]
    const isSecretUrl = term === 'url' && value !== serverOf(terms)
    const isNested = [value].flat().some((each) => typeof each === 'object')
    if (!cause?.isSecret && !isSecretUrl && !isNested) continue
    withheld.push([term, cause?.text.match(/^\S+ "(\$\{\w+\})"$/)?.[1] ?? null])
    terms[term] = isSecretUrl ? serverOf(terms) : undefined
  }
  return { label, terms, withheld }
}

/** Secrets come from a sink of the model for the same server and user, or else from their variables. */
export function sinkFor(
  { label, terms, withheld }: Destination,
  named: readonly SinkPlan[],
  { environment, catalogue }: RunContext,
): SinkPlan | undefined {
  const sameLogin = named
    .map(({ settings }) => ({ ...settings }) as Terms)
    .find(
      (each) =>
        serverOf(each) === serverOf(terms) &&
        ['type', 'username', ...(terms.registry ? REGISTRY_LOGIN : [])].every(
          (term) => each[term] === terms[term],
        ),
    )
  const secrets = withheld.map(([term, template]) => {
    const fromVariable = expandVariables(template ?? '', environment).expanded
    return [term, sameLogin?.[term] ?? (fromVariable || undefined)]
  })
  if (secrets.some(([, value]) => value === undefined)) return undefined
  const settings = { stated: UNSTATED, ...terms, ...Object.fromEntries(secrets) } as Settings
  // Today's URL or login may lead elsewhere: to another query, another account, or a variable's new host.
  const { label: labelOf, deliveryTerms = [], loginTerms = [] } = catalogue.sinks[settings.type] ?? {}
  if (labelOf && withheld.some(([term]) => term === 'url' || loginTerms.includes(term))) {
    const reached = labelOf(settings)
    if (label !== reached && !deliveryTerms.some((term) => label.startsWith(`${reached} (${term} `)))
      return undefined
  }
  return { settings, label, keyed: false, needs: [], isFormer: true }
}
