import type { ComponentChildren } from 'preact'
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { EditingContext, useEditing } from '../forms/context.ts'
import { Select, TextInput } from '../forms/inputs.tsx'
import { Field, NodeForm, ruleOf } from '../forms/node-form.tsx'
import { TermInput } from '../forms/term-input.tsx'
import {
  add,
  addIncrease,
  addOwn,
  isShared,
  nest,
  pathOf,
  type Row,
  rename,
  rowsOf,
  sourceOf,
  sourceRowsOf,
  unitOf,
  unpublish,
  unshare,
} from '../model/properties.ts'
import { followRename } from '../model/references.ts'
import {
  has,
  listOf,
  localName,
  type Node,
  nodeOfType,
  resolve,
  SC,
  setValues,
  stated,
  termOf,
  text,
  valuesOf,
} from '../model/tree.ts'
import { RoleNotices, UnitNotices } from './notices.tsx'
import { Cell, PropertyRow, PropertyTable } from './property-row.tsx'

const CELLS = [
  ['functionality', 'Role'],
  ['unit', 'Unit'],
  ['minValue', 'Min'],
  ['maxValue', 'Max'],
] as const

/** Edits the items of a list. The property states `sc:items` only while there is something to say of them. */
function OfItems({ list, children }: { list: Node; children(items: Node): ComponentChildren }) {
  const editing = useEditing()
  const items = resolve(valuesOf(list, `${SC}items`)[0], editing.nodes) ?? { statements: [] }
  const edit = (change: () => void) =>
    editing.edit(() => {
      change()
      if (!items.id) setValues(list, `${SC}items`, items.statements.length > 0 ? [items] : [])
    })
  return <EditingContext.Provider value={{ ...editing, edit }}>{children(items)}</EditingContext.Provider>
}

function SensorProperty({ row, sensor, sources }: { row: Row; sensor: Node; sources: Row[] }) {
  const source = sourceOf(row, sources)
  const { forms, nodes, edit } = useEditing()
  const groupId = useId()
  const form = forms[`${SC}SensorProperty`]
  const { node, name, groups } = row
  const role = stated(node, 'functionality')
  const isAggregable = (has(sensor, 'window') && !role) || has(node, 'aggregate')
  const onGroup = (typed: string) =>
    edit(() =>
      nest(
        unshare(row, nodes),
        typed
          .split('.')
          .map((each) => each.trim())
          .filter(Boolean),
        sensor,
        nodes,
        source,
      ),
    )

  // What refers to it is found once, since a name that is half typed may be another property's.
  const follow = useRef<(name: string) => void>(null)
  const onName = (typed: string) =>
    edit(() => {
      follow.current ??= followRename(row, sensor, nodes)
      rename(unshare(row, nodes), typed, sources, sensor)
      follow.current(typed)
    })
  function onLeaveName() {
    const isOwnName =
      name !== '' && rowsOf(sensor, nodes).filter((each) => pathOf(each) === pathOf(row)).length === 1
    if (isOwnName) follow.current = null
  }

  const aggregates = (
    <TermInput node={node} rule={ruleOf(form, 'aggregate')} aria-label={`Aggregates of ${name}`} />
  )
  // It stays while its text is being retyped.
  const [isComputed] = useState(has(node, 'compute'))
  const given = ['lookup', 'alarm'].filter((term) => has(node, term))
  const isTag = has(sensor, 'pivot') && !source && !role && !isComputed && given.length === 0
  const origin = isComputed ? ['compute'] : isTag ? ['from'] : []
  const isList = has(node, 'items') || (source !== undefined && has(source.node, 'items'))
  function inputFor(term: string, caption: string) {
    const input = (owner: Node) => (
      <TermInput
        node={owner}
        rule={ruleOf(form, term)}
        like={unitOf(source, nodes)}
        aria-label={`${caption} of ${name}`}
      />
    )
    return isList && term !== 'functionality' ? <OfItems list={node}>{input}</OfItems> : input(node)
  }
  const sharing = isShared(row, nodes) && (
    <p class="help">
      Other sensors share this property, so a new unit or range holds for them too.{' '}
      <button type="button" class="link" onClick={() => edit(() => unshare(row, nodes))}>
        Change it here alone
      </button>
    </p>
  )
  const nesting = (
    <div class="field">
      <label for={groupId}>Nest under</label>
      <TextInput id={groupId} value={groups.join('.')} placeholder="position" isLazy onText={onGroup} />
      <p class="help">The name of a structure to put it in. Dots go deeper.</p>
    </div>
  )
  return (
    <PropertyRow
      row={row}
      form={form}
      shown={['runtimeName', 'aggregate', ...origin, ...given, ...CELLS.map(([term]) => term)]}
      featured={
        role
          ? []
          : [
              'resolution',
              'deadband',
              'onInvalid',
              'delta',
              'map',
              'hidden',
              ...(has(sensor, 'resample') ? ['interpolation'] : []),
            ]
      }
      below={
        <>
          {origin.map((term) => (
            <Field
              key={term}
              node={node}
              rule={ruleOf(form, term)}
              label={isTag ? `Tag of ${name}` : `Formula of ${name}`}
            />
          ))}
          {given.map((term) => (
            <Field key={term} node={node} rule={ruleOf(form, term)} />
          ))}
          {isAggregable && aggregates}
          <UnitNotices row={row} source={source} />
          {sharing}
        </>
      }
      further={nesting}
      onDrop={() => edit(() => unpublish(row, source, sensor, nodes))}
    >
      <Cell caption="Name">
        {groups.length > 0 && <span class="group">{groups.join('.')}.</span>}
        <TextInput
          value={name}
          aria-label={`Name of ${source ? pathOf(source) : name}`}
          onText={onName}
          onLeave={onLeaveName}
        />
      </Cell>
      {CELLS.map(([term, caption]) => (
        <Cell key={term} caption={caption}>
          {(term === 'functionality' || !role || has(node, term)) && inputFor(term, caption)}
        </Cell>
      ))}
    </PropertyRow>
  )
}

/** The virtual sensor: what consumers are promised. */
export function SensorStep({ sensor }: { sensor: Node }) {
  const { forms, nodes, foreign = [], edit } = useEditing()
  const [rows, sources] = [rowsOf(sensor, nodes), sourceRowsOf(sensor, [...nodes, ...foreign])]
  const isFleet = valuesOf(sensor, `${SC}source`).some((each) =>
    has(resolve(each, nodes) ?? sensor, 'forEach'),
  )
  const elsewhere = listOf(sensor, 'schema')?.members.filter((member) => !resolve(member, nodes)) ?? []
  const taken = new Set(rows.flatMap((row) => [sourceOf(row, sources), stated(row.node, 'from') ?? row.name]))
  const counters = rows.filter(
    (row) => sourceOf(row, sources) && !['functionality', 'delta', 'map'].some((term) => has(row.node, term)),
  )
  const isAdded = useRef(false)
  function addRow(change: () => void) {
    edit(change)
    isAdded.current = true
  }
  useLayoutEffect(() => {
    if (isAdded.current) document.querySelector<HTMLInputElement>('.promised li:last-child input')?.focus()
    isAdded.current = false
  })
  const unused = sources.filter((each) => !taken.has(each) && !taken.has(each.groups[0] ?? each))
  return (
    <>
      <h2>What are consumers promised?</h2>
      <RoleNotices rows={rows} sources={sources} isFleet={isFleet} />
      <PropertyTable
        layout="promised"
        captions={['Name', ...CELLS.map(([, caption]) => caption)]}
        rows={rows}
      >
        {(row) => <SensorProperty key={row.node} row={row} sensor={sensor} sources={sources} />}
      </PropertyTable>
      {elsewhere.length > 0 && (
        <p class="quiet">
          Also published, and described in another file:{' '}
          {elsewhere.map((member) => localName(termOf(member) ?? '')).join(', ')}
        </p>
      )}
      {unused.length > 0 && (
        <p class="unused">
          <span class="quiet">Not published:</span>
          {unused.map((each) => (
            <button
              key={each.node}
              type="button"
              aria-label={`Publish ${pathOf(each)}`}
              onClick={() => edit(() => add(each, sensor))}
            >
              + {pathOf(each)}
            </button>
          ))}
        </p>
      )}
      <p class="unused">
        <span class="quiet">Add:</span>
        <button
          type="button"
          onClick={() => addRow(() => addOwn(sensor, nodes, 'computed', [[`${SC}compute`, text('0')]]))}
        >
          + A computed value
        </button>
        <button
          type="button"
          onClick={() => addRow(() => addOwn(sensor, nodes, 'alarm', [[`${SC}alarm`, nodeOfType()]]))}
        >
          + An alarm
        </button>
        <button
          type="button"
          onClick={() => addRow(() => addOwn(sensor, nodes, 'lookup', [[`${SC}lookup`, nodeOfType()]]))}
        >
          + A value from a table
        </button>
        {counters.length > 0 && (
          <Select
            aria-label="Add the increase of a counter"
            value=""
            options={[['', '+ The increase of…'], ...counters.map((row, i) => [`${i}`, row.name] as const)]}
            onChoice={(i) => edit(() => addIncrease(counters[Number(i)], sources, sensor, nodes))}
          />
        )}
        {has(sensor, 'pivot') && (
          <button type="button" onClick={() => addRow(() => addOwn(sensor, nodes, 'tag'))}>
            + A tag
          </button>
        )}
        {has(sensor, 'agent') && (
          <button type="button" onClick={() => addRow(() => addOwn(sensor, nodes, 'result'))}>
            + An agent's result
          </button>
        )}
      </p>
      <NodeForm
        node={sensor}
        form={forms[`${SC}VirtualSensor`]}
        featured={['window', 'resample', 'reduce', 'pivot', 'silence', 'agent']}
        except={['source', 'sink', 'frequency', 'latency']}
      />
    </>
  )
}
