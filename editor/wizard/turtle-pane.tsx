import { HighlightStyle, StreamLanguage, syntaxHighlighting } from '@codemirror/language'

import { lintGutter, setDiagnostics } from '@codemirror/lint'
import { EditorView, lineNumbers } from '@codemirror/view'
import { tags } from '@lezer/highlight'
import { minimalSetup } from 'codemirror'
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks'
import type { Finding } from '../api.ts'

/** CodeMirror's own Turtle mode paints class names as comments. */
const TOKENS = [
  [/#.*/, 'comment'],
  [/"(?:[^"\\]|\\.)*"?|[+-]?\d[\d.e]*/, 'string'],
  [/@\w+|a\b(?![:-])|sc:\w+/, 'keyword'],
  [/<[^>\s]*>|[\w:-]+|./, null],
] as const

const turtle = StreamLanguage.define({
  token: (stream) => TOKENS.find(([pattern]) => stream.match(pattern))?.[1] ?? null,
})

const COLOURS = HighlightStyle.define([
  { tag: tags.comment, color: 'var(--quiet)', fontStyle: 'italic' },
  { tag: tags.string, color: 'var(--good)' },
  { tag: tags.keyword, color: 'var(--accent)' },
])

export function TurtlePane({
  text,
  findings,
  onText,
}: {
  text: string
  findings: Finding[]
  onText(text: string): void
}) {
  const parent = useRef<HTMLDivElement>(null)
  const view = useRef<EditorView>(null)
  const latest = useRef({ text, onText })
  latest.current = { text, onText }

  useLayoutEffect(() => {
    const onUpdate = EditorView.updateListener.of(({ docChanged, state }) => {
      if (docChanged && state.doc.toString() !== latest.current.text.replaceAll('\r\n', '\n'))
        latest.current.onText(state.doc.toString())
    })
    const look = [lineNumbers(), lintGutter(), EditorView.lineWrapping, turtle, syntaxHighlighting(COLOURS)]
    const label = EditorView.contentAttributes.of({ 'aria-label': 'The model in Turtle' })
    view.current = new EditorView({
      doc: text,
      parent: parent.current as HTMLElement,
      extensions: [minimalSetup, look, label, onUpdate],
    })
    return () => view.current?.destroy()
  }, [])

  // At once rather than after painting, or it would undo a key that was pressed in between.
  useLayoutEffect(() => {
    const { doc } = (view.current as EditorView).state
    const wanted = text.replaceAll('\r\n', '\n')
    if (doc.toString() !== wanted)
      view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: wanted } })
  }, [text])

  useEffect(() => {
    const { state } = view.current as EditorView
    const diagnostics = findings.map(({ line, column, message }) => {
      const { from, to } = state.doc.line(Math.min(line, state.doc.lines))
      const start = Math.min(from + column - 1, to)
      return {
        from: start,
        to: start + state.doc.sliceString(start, to).search(/\s|$/),
        severity: 'error' as const,
        message,
      }
    })
    view.current?.dispatch(setDiagnostics(state, diagnostics))
  }, [JSON.stringify(findings)])

  return <div class="turtle" ref={parent} />
}
