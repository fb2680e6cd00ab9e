import { parse } from '../model/merge.ts'
import { has, type Node } from '../model/tree.ts'
import { useEditing } from './context.ts'
import { FileButton } from './file-button.tsx'
import { guessFromFile } from './uploads.ts'

/** Adds a file to the model as a data set: a lookup's table, or a list of devices. */
export function TableUpload({ label, onTable }: { label: string; onTable(id: string): void }) {
  const { nodes, edit } = useEditing()
  async function upload(file: File) {
    const { turtle } = await guessFromFile(file, { name: 'table', table: 'true' })
    const table = (await parse('table.ttl', turtle)).nodes.find((node) => has(node, 'protocol')) as Node
    // Named after a sensor of this file, since other files may share its namespace.
    const owner = nodes.find((node) => has(node, 'source'))?.id ?? 'urn:example:table'
    let id = `${owner}-${file.name.replace(/\.[^.]*$/, '').replace(/\W+/g, '_')}`
    while (nodes.some((node) => node.id === id)) id += '_'
    edit(() => nodes.unshift({ ...table, id }))
    onTable(id)
  }
  return <FileButton caption="Upload a table…" label={label} onFile={upload} />
}
