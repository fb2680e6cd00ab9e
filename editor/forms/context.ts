import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { Forms } from '../api.ts'
import type { Node } from '../model/tree.ts'

export interface Editing {
  readonly forms: Forms
  /** The named nodes of the file. */
  readonly nodes: Node[]
  /** The sensor's sources that are in other files. They are only read. */
  readonly foreign?: Node[]
  readonly prefixes?: Record<string, string>
  /** Every change to a node goes through here. */
  edit(change: () => void): void
}

export const EditingContext = createContext<Editing>({ forms: {}, nodes: [], edit: () => {} })

export const useEditing = () => useContext(EditingContext)
