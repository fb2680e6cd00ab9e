// What is sound as a model, and yet seldom what the user means.
import { useEditing } from '../forms/context.ts'
import { useSymbol } from '../forms/unit-picker.tsx'
import { isTime, type Row, sourceOf, unitOf } from '../model/properties.ts'
import { has, localName, SC, stated, UNIT, type Value, valuesOf } from '../model/tree.ts'
import { Notice } from '../ui/parts.tsx'
import { captionOf } from '../ui/wording.ts'

/** Their numbers are in the property's unit. */
const AMOUNTS = [
  'minValue',
  'maxValue',
  'minExclusive',
  'maxExclusive',
  'resolution',
  'deadband',
  'accuracy',
  'precision',
]
/** They compare a reading with the same key's earlier ones. */
const PER_DEVICE = ['delta', 'previous', 'alarm', 'spike', 'stuck']

/** The unit that held when an amount was typed, or first shown. */
const givenIn = new WeakMap<Value, string>()

export function UnitNotices({ row: { node, name }, source }: { row: Row; source?: Row }) {
  const { nodes } = useEditing()
  const [own, arriving] = [stated(node, 'unit')?.replace(UNIT, ''), unitOf(source, nodes)]
  const unit = own ?? arriving
  const stale = AMOUNTS.flatMap((term) => {
    const [value] = valuesOf(node, SC + term)
    if (!value || !('kind' in value) || !unit) return []
    if (!givenIn.has(value)) givenIn.set(value, unit)
    return givenIn.get(value) === unit
      ? []
      : { text: `${captionOf(term)} ${value.value}`, unit: givenIn.get(value) }
  })
  const [symbol, earlier] = [useSymbol(unit), useSymbol(stale[0]?.unit)]
  const isOnlyLabel = own && source && !arriving && !has(source.node, 'unitFrom') && !isTime(source.node)
  return (
    <>
      {isOnlyLabel && (
        <Notice tone="warning">
          The unit that {source.name} arrives in is not known, so its numbers are only labelled {symbol}, not
          converted. To convert them, give that unit in the Sample step.
        </Notice>
      )}
      {stale.length > 0 && (
        <Notice tone="warning">
          {stale.map(({ text }) => text).join(', ')} of {name}: given in {earlier}, and now read in {symbol}.
          Type the {stale.length > 1 ? 'numbers' : 'number'} anew in {symbol}.
        </Notice>
      )}
    </>
  )
}

export function RoleNotices({ rows, sources, isFleet }: { rows: Row[]; sources: Row[]; isFleet: boolean }) {
  const hasRole = (role: string) =>
    rows.some(({ node }) => localName(stated(node, 'functionality') ?? '') === role)
  // A source sensor's time is taken over by itself.
  const time = sources.find(({ node }) => isTime(node) && !has(node, 'functionality'))
  const compared = rows.find(({ node }) => PER_DEVICE.some((term) => has(node, term)))
  // Modbus devices at different addresses mostly have the same unit id.
  const hasDeviceKey = rows.some(
    (row) => stated(row.node, 'functionality') === `${SC}Key` && sourceOf(row, sources)?.name !== 'unitId',
  )
  return (
    <>
      {time && !hasRole('Timestamp') && (
        <Notice tone="warning">
          No property has the role Timestamp, so {time.name} is not the time of the events. They are stamped
          as they arrive.
        </Notice>
      )}
      {isFleet && !hasDeviceKey && (
        <Notice tone="warning">
          No key names the device, so the devices' events cannot be told apart. Publish the table's column
          that names them, and give it the role Key.
        </Notice>
      )}
      {compared && !isFleet && !hasRole('Key') && (
        <Notice tone="warning">
          No property has the role Key, so {compared.name} compares each record with the one before, whichever
          device sent it. If there are several devices, give the role to what tells them apart. In an MQTT
          topic, write {'{device}'} in place of +, and add device in the Sample step.
        </Notice>
      )}
    </>
  )
}
