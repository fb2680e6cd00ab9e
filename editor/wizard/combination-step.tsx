// The Source step of a sensor that reads other sensors.
import { useState } from 'preact/hooks'
import { get, type SensorSummary } from '../api.ts'
import { useEditing } from '../forms/context.ts'
import { TextInput } from '../forms/inputs.tsx'
import { Field, ruleOf } from '../forms/node-form.tsx'
import type { Combination } from '../model/combination.ts'
import {
  iri,
  type Node,
  nameOf,
  resolve,
  SC,
  setValues,
  termOf,
  type Value,
  valuesOf,
} from '../model/tree.ts'
import { useLoaded } from '../ui/hooks.ts'
import { Failure } from '../ui/parts.tsx'
import { Choices } from './source-steps.tsx'

const COMBINATIONS = [
  ['Union', 'Union', 'Every event of each, as it comes.'],
  ['Latest', 'Latest values', 'At each event, the latest values of all for that key, side by side.'],
  ['Join', 'Join', 'Pairs of events that have one key and are close in time.'],
] as const

interface Ticking {
  /** The name of the sensor that reads them. */
  except?: string
  isTicked(sensor: SensorSummary): boolean
  onToggle(sensor: SensorSummary): void
}

function SensorList({ except, isTicked, onToggle }: Ticking) {
  const [sought, setSought] = useState('')
  const { value, error } = useLoaded((signal) => get<SensorSummary[]>('sensors?brief=true', signal), [])
  const all = (value ?? [])
    .filter((each) => each.iri && each.name !== except)
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))
  const ticked = all.filter(isTicked).map(({ name }) => name)
  return (
    <>
      <h2>Which sensors are combined?</h2>
      <Failure error={error} />
      {value && all.length === 0 && (
        <p class="quiet">There are no sensors yet. Make an adapter for each source first.</p>
      )}
      {all.length > 10 && (
        <TextInput value={sought} aria-label="Search the sensors" placeholder="Search" onText={setSought} />
      )}
      <div class="tags">
        {all
          .filter(({ name }) => name.toLowerCase().includes(sought.toLowerCase()))
          .map((each) => (
            <label key={each.name}>
              <input type="checkbox" checked={isTicked(each)} onChange={() => onToggle(each)} />
              {each.name} <span class="quiet">{each.kind}</span>
            </label>
          ))}
      </div>
      {ticked.length > 0 && <p class="quiet">Ticked: {ticked.join(', ')}</p>}
    </>
  )
}

export function NewCombination({
  value,
  onValue,
}: {
  value: Combination
  onValue(value: Combination): void
}) {
  const { sensors, how } = value
  const toggled = (name: string) =>
    sensors.includes(name) ? sensors.filter((each) => each !== name) : [...sensors, name]
  return (
    <>
      <SensorList
        isTicked={({ name }) => sensors.includes(name)}
        onToggle={({ name }) => onValue({ how, sensors: toggled(name) })}
      />
      <Choices
        label="How they are combined"
        options={COMBINATIONS}
        chosen={how}
        onChoice={(other) => onValue({ sensors, how: other })}
      />
    </>
  )
}

export function SavedCombination({ sensor }: { sensor: Node }) {
  const { forms, nodes, edit } = useEditing()
  const sources = valuesOf(sensor, `${SC}source`)
  const stands = (source: Value, served: SensorSummary) =>
    termOf(source) === served.iri || nameOf(resolve(source, nodes)) === served.name
  function toggle(served: SensorSummary) {
    const others = sources.filter((source) => !stands(source, served))
    const next = others.length < sources.length ? others : [...sources, iri(served.iri as string)]
    // Without a source it would be no sensor, and its forms would go.
    edit(() => setValues(sensor, `${SC}source`, next.length > 0 ? next : sources))
  }
  return (
    <>
      <SensorList
        except={nameOf(sensor)}
        isTicked={(served) => sources.some((source) => stands(source, served))}
        onToggle={toggle}
      />
      <Field node={sensor} rule={ruleOf(forms[`${SC}VirtualSensor`], 'combine')} />
    </>
  )
}
