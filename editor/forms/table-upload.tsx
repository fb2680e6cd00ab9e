import { parse } from '../model/merge.ts'
import { has, type Node } from '../model/tree.ts'
import { useAction } from '../ui/hooks.ts'
import { Notice } from '../ui/parts.tsx'
import { capitalised } from '../ui/words.ts'
import { useEditing } from './context.ts'
import { guessFromFile } from './uploads.ts'
import { inFormWords } from './wording.ts'

/** Adds a file to the model as a data set: a lookup's table, or a list of devices. */
export function TableUpload({ label, onTable }: { label: string; onTable(id: string): void }) {
  const { nodes, edit } = useEditing()
  const action = useAction()
  async function upload(file: File) {
    const { turtle } = await guessFromFile(file, { name: 'table' })
    const table = (await parse('table.ttl', turtle)).nodes.find((node) => has(node, 'protocol')) as Node
    // Named after a sensor of this file, since other files may share its namespace.
    const owner = nodes.find((node) => has(node, 'source'))?.id ?? 'urn:example:table'
    let id = `${owner}-${file.name.replace(/\.[^.]*$/, '').replace(/\W+/g, '_')}`
    while (nodes.some((node) => node.id === id)) id += '_'
    edit(() => nodes.unshift({ ...table, id }))
    onTable(id)
  }
  return (
    <>
      <input
        type="file"
        aria-label={`${label}: upload a file`}
        disabled={action.isBusy}
        onChange={({ currentTarget: { files } }) => files?.[0] && action.run(() => upload(files[0]))}
      />
      {action.error && <Notice>{capitalised(inFormWords(action.error.message))}</Notice>}
    </>
  )
}
