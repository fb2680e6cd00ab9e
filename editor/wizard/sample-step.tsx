import { useEditing } from '../forms/context.ts'
import { Field, formOf, NodeForm, ruleOf } from '../forms/node-form.tsx'
import { TermInput } from '../forms/term-input.tsx'
import { isTime, pathOf, rowsOf } from '../model/properties.ts'
import { has, type Node, resolve, SC, valuesOf } from '../model/tree.ts'
import { Cell, Headings, PropertyRow } from './property-row.tsx'
import { Registers } from './registers.tsx'
import { isTyped } from './source-steps.tsx'
import { Tags } from './tags.tsx'

function Arriving({ raw }: { raw: Node }) {
  const { forms, nodes } = useEditing()
  const form = forms[`${SC}RawProperty`]
  /** A list's type and unit are those of its items. */
  const itemOf = (node: Node) => resolve(valuesOf(node, `${SC}items`)[0], nodes) ?? node
  return (
    <>
      <h2>Is this what arrives?</h2>
      <p class="quiet">
        Check each unit and the time. A value can be converted only if the unit that it arrives in is known.
      </p>
      <div class="properties raw">
        <Headings captions={['Property', 'Type', 'Arrives in']} />
        <ul>
          {rowsOf(raw, nodes).map((row) => (
            <PropertyRow
              key={row.node}
              row={row}
              form={form}
              shown={['runtimeType', 'unit']}
              featured={
                isTime(row.node)
                  ? ['timeFormat', 'timeZone']
                  : has(row.node, 'nodeId')
                    ? ['runtimeName', 'nodeId']
                    : ['missingValue', 'scale', 'offset']
              }
            >
              <Cell caption="Property">
                <code>{pathOf(row)}</code>
                {itemOf(row.node) !== row.node && <span class="quiet">&nbsp;each item</span>}
              </Cell>
              <Cell caption="Type">
                <TermInput
                  node={itemOf(row.node)}
                  rule={ruleOf(form, 'runtimeType')}
                  aria-label={`Type of ${row.name}`}
                />
              </Cell>
              <Cell caption="Arrives in">
                <TermInput
                  node={itemOf(row.node)}
                  rule={ruleOf(form, 'unit')}
                  aria-label={`Unit that ${row.name} arrives in`}
                />
              </Cell>
            </PropertyRow>
          ))}
        </ul>
      </div>
    </>
  )
}

/** The raw data model: what arrives, and from how many devices. */
export function SampleStep({ raw }: { raw?: Node }) {
  const { forms, nodes } = useEditing()
  if (!raw) return <p class="quiet">This sensor's raw data is described in another file.</p>
  const form = forms[`${SC}DataStream`]
  const protocol = resolve(valuesOf(raw, `${SC}protocol`)[0], nodes)
  const protocolForm = protocol && formOf(protocol, ruleOf(form, 'protocol').classes as string[], forms)
  return (
    <>
      {protocolForm?.iri === `${SC}OpcUa` && <Tags raw={raw} />}
      {protocolForm?.iri === `${SC}Modbus` ? <Registers raw={raw} /> : <Arriving raw={raw} />}
      {!isTyped(protocol, forms) && (
        <div class="fields">
          <Field node={raw} rule={{ ...ruleOf(form, 'format'), required: true }} />
        </div>
      )}
      <details open={has(raw, 'forEach') || undefined}>
        <summary>Many devices like this one</summary>
        <div class="nested">
          <p class="help">
            Give a table with a row for each device. Then write {'{column}'} in the address where they differ,
            and in the Sensor step publish the column that names them, with the role Key.
          </p>
          <Field node={raw} rule={ruleOf(form, 'forEach')} label="Table of devices" />
          {has(raw, 'forEach') && protocol && protocolForm && (
            <NodeForm node={protocol} form={protocolForm} />
          )}
        </div>
      </details>
    </>
  )
}
