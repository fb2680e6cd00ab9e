import { useState } from 'preact/hooks'
import { useEditing } from '../forms/context.ts'
import { TextInput } from '../forms/inputs.tsx'
import { Field, formOf, NodeForm, ruleOf } from '../forms/node-form.tsx'
import { TermInput } from '../forms/term-input.tsx'
import { isTime, pathOf, rowsOf } from '../model/properties.ts'
import { addRaw, dropRaw, renameRaw } from '../model/raw-properties.ts'
import { has, type Node, nameOf, resolve, SC, text, valuesOf } from '../model/tree.ts'
import { Cell, PropertyRow, PropertyTable } from './property-row.tsx'
import { type Live, Registers } from './registers.tsx'
import { isTyped } from './source-steps.tsx'
import { Tags } from './tags.tsx'

function Arriving({ raw }: { raw: Node }) {
  const { forms, nodes, edit } = useEditing()
  const form = forms[`${SC}RawProperty`]
  /** A list's type and unit are those of its items. */
  const itemOf = (node: Node) => resolve(valuesOf(node, `${SC}items`)[0], nodes) ?? node
  return (
    <PropertyTable layout="raw" captions={['Property', 'Type', 'Arrives in']} rows={rowsOf(raw, nodes)}>
      {(row) => (
        <PropertyRow
          key={row.node}
          row={row}
          form={form}
          shown={['runtimeName', 'runtimeType', 'unit']}
          onDrop={() => edit(() => dropRaw([row], raw, nodes))}
          featured={
            isTime(row.node)
              ? ['timeFormat', 'timeZone']
              : has(row.node, 'nodeId')
                ? ['nodeId', 'scale', 'offset']
                : ['missingValue', 'scale', 'offset']
          }
        >
          <Cell caption="Property">
            {row.groups.length > 0 && <span class="group">{row.groups.join('.')}.</span>}
            <TextInput
              value={row.name}
              aria-label={`Name that ${pathOf(row)} arrives under`}
              isLazy
              onText={(name) => edit(() => renameRaw(row, name, raw, nodes, has(row.node, 'nodeId')))}
            />
            {itemOf(row.node) !== row.node && <span class="quiet">&nbsp;list</span>}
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
      )}
    </PropertyTable>
  )
}

/** For what the sample did not have, or a device has gained since. */
function NewValue({ raw }: { raw: Node }) {
  const { nodes, edit } = useEditing()
  const [name, setName] = useState('')
  function add() {
    if (name) edit(() => addRaw([{ statements: [[`${SC}runtimeName`, text(name)]] }], raw, nodes))
    setName('')
  }
  return (
    <p class="new-value">
      <input
        type="text"
        aria-label="Name of a further value"
        placeholder="Name of a further value"
        value={name}
        onInput={({ currentTarget }) => setName(currentTarget.value)}
        onKeyDown={({ key }) => key === 'Enter' && add()}
      />
      <button type="button" disabled={!name} onClick={add}>
        Add
      </button>
    </p>
  )
}

/** The data sets that no sensor reads as its source: lookup tables and lists of devices. */
function tablesIn(nodes: Node[]): Node[] {
  const sources = nodes.flatMap((node) => valuesOf(node, `${SC}source`).map((each) => resolve(each, nodes)))
  return nodes.filter((node) => has(node, 'protocol') && !sources.includes(node))
}

/** The raw data model: what arrives, and from how many devices. */
export function SampleStep({ raw, live }: { raw?: Node; live: Live }) {
  const { forms, nodes } = useEditing()
  if (!raw) return <p class="quiet">This sensor's raw data is described in another file.</p>
  const form = forms[`${SC}DataStream`]
  const protocol = resolve(valuesOf(raw, `${SC}protocol`)[0], nodes)
  const protocolForm = protocol && formOf(protocol, ruleOf(form, 'protocol').classes as string[], forms)
  return (
    <>
      {protocolForm?.iri === `${SC}OpcUa` && <Tags raw={raw} />}
      {protocolForm?.iri === `${SC}Modbus` ? (
        <Registers raw={raw} live={live} />
      ) : (
        <>
          <h2>Is this what arrives?</h2>
          <p class="quiet">
            Check each unit and the time. A value can be converted only if the unit that it arrives in is
            known.
          </p>
          <Arriving raw={raw} />
          {protocolForm?.iri !== `${SC}OpcUa` && <NewValue raw={raw} />}
        </>
      )}
      {!isTyped(protocol, forms) && (
        <div class="fields">
          <Field node={raw} rule={{ ...ruleOf(form, 'format'), required: true }} />
        </div>
      )}
      <details open={has(raw, 'forEach') || undefined}>
        <summary>Many devices like this one</summary>
        <div class="nested">
          <p class="help">
            Give a table with a row for each device. Then write {'{column}'} in the address where they differ.
            The preview reads the first row's device.
          </p>
          <Field node={raw} rule={ruleOf(form, 'forEach')} />
          {has(raw, 'forEach') && protocol && protocolForm && (
            <NodeForm node={protocol} form={protocolForm} />
          )}
        </div>
      </details>
      {tablesIn(nodes).map((table) => (
        <details key={table.id}>
          <summary>The columns of {nameOf(table)}</summary>
          <Arriving raw={table} />
        </details>
      ))}
    </>
  )
}
