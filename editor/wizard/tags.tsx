import { useState } from 'preact/hooks'
import { useEditing } from '../forms/context.ts'
import { TextInput } from '../forms/inputs.tsx'
import { rowsOf } from '../model/properties.ts'
import { addRaw, discover, dropRaw } from '../model/raw-properties.ts'
import { has, type Node, resolve, SC, stated, text, valuesOf } from '../model/tree.ts'
import { useLoaded } from '../ui/hooks.ts'
import { Failure, Loading } from '../ui/parts.tsx'
import { figure } from '../ui/words.ts'

const MOST_LISTED = 200

interface Tag {
  id: string
  name: string
  /** The folders above it on the server. */
  folder: string[]
  node: Node
}

interface Ticking {
  isTicked(tag: Tag): boolean
  tick(tags: Tag[], isOn: boolean): void
}

const idOf = (node: Node) => stated(node, 'nodeId') ?? ''

/** By the protocol, since browsing a large server takes a while. */
const browsed = new Map<string, Promise<Tag[]>>()
/** By the node id, so that a tag which is ticked again is as it was. */
const unticked = new WeakMap<Node, Map<string, Node>>()

async function browse(raw: Node, nodes: Node[]): Promise<Tag[]> {
  const { rows, folders = {} } = await discover(raw, nodes, { all: 'true' })
  return rows.flatMap(({ node, name }) =>
    idOf(node) ? { id: idOf(node), name, folder: folders[name] ?? [], node } : [],
  )
}

function TagList({ tags, isTicked, tick }: Ticking & { tags: Tag[] }) {
  return (
    <>
      {tags.slice(0, MOST_LISTED).map((tag) => (
        <label key={tag.id}>
          <input type="checkbox" checked={isTicked(tag)} onChange={() => tick([tag], !isTicked(tag))} />
          {tag.name} <span class="quiet">{tag.id.replace(/^nsu=[^;]*;/, '')}</span>
        </label>
      ))}
      {tags.length > MOST_LISTED && (
        <p class="quiet">There are {figure(tags.length - MOST_LISTED)} more. Search to find them.</p>
      )}
    </>
  )
}

function Folder({ name, ...inner }: Ticking & { name: string; tags: Tag[]; depth: number }) {
  const [isOpen, setOpen] = useState(false)
  const { tags, isTicked, tick } = inner
  const count = tags.filter(isTicked).length
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {name}{' '}
        <span class="quiet">
          {figure(count)} of {figure(tags.length)}
        </span>
      </summary>
      {isOpen && (
        <div>
          <button type="button" class="link" onClick={() => tick(tags, count < tags.length)}>
            {count < tags.length ? 'Tick' : 'Untick'} all in {name}
          </button>
          <Contents {...inner} />
        </div>
      )}
    </details>
  )
}

function Contents({ tags, depth, ...ticking }: Ticking & { tags: Tag[]; depth: number }) {
  const within = (name?: string) => tags.filter(({ folder }) => folder[depth] === name)
  const names = [...new Set(tags.flatMap(({ folder }) => folder[depth] ?? []))]
  return (
    <>
      {names.map((name) => (
        <Folder key={name} name={name} tags={within(name)} depth={depth + 1} {...ticking} />
      ))}
      <TagList tags={within(undefined)} {...ticking} />
    </>
  )
}

/** The variables of an OPC UA server, in its folders. Only those that are ticked are read. */
export function Tags({ raw }: { raw: Node }) {
  const { nodes, edit } = useEditing()
  const [sought, setSought] = useState('')
  const [round, setRound] = useState(0)
  const server = JSON.stringify(resolve(valuesOf(raw, `${SC}protocol`)[0], nodes))
  // A fleet's address stands for many servers, so there is none to browse.
  const isFleet = has(raw, 'forEach')
  function load() {
    const tags = browsed.get(server) ?? (isFleet ? Promise.resolve([]) : browse(raw, nodes))
    browsed.set(server, tags)
    return tags
  }
  const { value: offered = [], error, isLoading } = useLoaded(load, [server, round])

  const read = rowsOf(raw, nodes).filter(({ node }) => has(node, 'nodeId'))
  const earlier = unticked.get(raw) ?? new Map<string, Node>()
  const [readIds, offeredIds] = [read.map(({ node }) => idOf(node)), offered.map(({ id }) => id)].map(
    (ids) => new Set(ids),
  )
  const others = [...new Map([...earlier, ...read.map(({ node }) => [idOf(node), node] as const)])]
    .filter(([id]) => !offeredIds.has(id))
    .map(([id, node]): Tag => ({ id, name: stated(node, 'runtimeName') ?? '', folder: [], node }))
  const all = [...offered, ...others]
  const found = all.filter(({ name, id, folder }) =>
    [...folder, name, id.replace(/^nsu=[^;]*;/, '')].join(' ').toLowerCase().includes(sought.toLowerCase()),
  )

  const isTicked = ({ id }: Tag) => readIds.has(id)
  function tick(tags: Tag[], isOn: boolean) {
    const ids = new Set(tags.map(({ id }) => id))
    const dropped = read.filter(({ node }) => !isOn && ids.has(idOf(node)))
    const added = tags.filter((tag) => isOn && !isTicked(tag))
    for (const { node } of dropped) unticked.set(raw, earlier.set(idOf(node), node))
    edit(() => {
      dropRaw(dropped, raw, nodes)
      addRaw(
        added.map(({ id, node }) => earlier.get(id) ?? structuredClone(node)),
        raw,
        nodes,
      )
    })
  }
  function browseAgain() {
    browsed.delete(server)
    setRound(round + 1)
  }
  const addById = () => edit(() => addRaw([{ statements: [[`${SC}nodeId`, text('ns=2;s=')]] }], raw, nodes))

  return (
    <section class="field" aria-label="Tags">
      <h2>Which tags are read?</h2>
      <TextInput value={sought} aria-label="Search the tags" placeholder="Search" onText={setSought} />
      <Failure error={error} />
      {isLoading ? (
        <Loading>Browsing the server…</Loading>
      ) : (
        <div class="tags">
          {sought ? (
            <TagList tags={found} isTicked={isTicked} tick={tick} />
          ) : (
            <Contents tags={all} depth={0} isTicked={isTicked} tick={tick} />
          )}
        </div>
      )}
      <p class="unused">
        <span class="quiet">
          {figure(readIds.size)} of {figure(all.length)} ticked
        </span>
        {sought && (
          <button type="button" disabled={isLoading} onClick={() => tick(found, true)}>
            Tick those found
          </button>
        )}
        <button type="button" disabled={isLoading} onClick={() => tick(found, false)}>
          Untick {sought ? 'those found' : 'all'}
        </button>
        <button type="button" onClick={addById}>
          + A tag by its node id
        </button>
        {!isFleet && (
          <button type="button" disabled={isLoading} onClick={browseAgain}>
            Browse again
          </button>
        )}
      </p>
    </section>
  )
}
