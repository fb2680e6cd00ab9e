import { useRef, useState } from 'preact/hooks'
import type { Tree } from '../api.ts'
import { format, parse } from '../model/merge.ts'

export interface Draft {
  text: string
  /** Absent while the text is not Turtle. */
  tree?: Tree
  /** The text has comments, which the first change in a form would drop. */
  isGuarded: boolean
  isChanged: boolean
  /** Takes a text. `keepsComments` is false for one whose comments are not the user's. */
  setText(text: string, options?: { keepsComments?: boolean; isSaved?: boolean }): Promise<void>
  /** Changes the tree, and then writes the text anew from it. */
  edit(change: () => void): void
  allowForms(): void
  /** The text with every change so far. */
  settled(): Promise<string>
}

/** A model as text and as a tree, each following the other. */
export function useDraft(file: string): Draft {
  const [, redraw] = useState({})
  const state = useRef({
    text: '',
    tree: undefined as Tree | undefined,
    isGuarded: false,
    isChanged: false,
    version: 0,
  }).current
  const writing = useRef<Promise<unknown>>(Promise.resolve())

  /** Applies an answer of the server, unless a later change has overtaken it. */
  async function follow(answer: Promise<Partial<typeof state>>) {
    const version = ++state.version
    redraw({})
    const changes = await answer
    if (version === state.version) redraw({ ...Object.assign(state, changes) })
  }

  const write = async () => ({ text: await format(state.tree ?? {}) })

  return {
    ...state,
    setText(text, { keepsComments = true, isSaved = false } = {}) {
      Object.assign(state, { text, isChanged: !isSaved })
      writing.current = Promise.resolve()
      const parsed = parse(file, text).catch(() => undefined)
      return follow(parsed.then((tree) => ({ tree, isGuarded: keepsComments && (tree?.comments ?? 0) > 0 })))
    },
    edit(change) {
      change()
      state.isChanged = true
      writing.current = follow(write())
      // If the server is away, the preview says so, and saving tries again.
      writing.current.catch(() => {})
    },
    allowForms: () => redraw({ ...Object.assign(state, { isGuarded: false }) }),
    settled: () => writing.current.catch(() => follow(write())).then(() => state.text),
  }
}
