import { useAction } from '../ui/hooks.ts'
import { Notice } from '../ui/parts.tsx'
import { lastSave, offerUndo } from './last-save.ts'
import { Problem } from './problems.tsx'
import { save } from './save.tsx'

export function Undo() {
  const action = useAction()
  const last = lastSave()
  if (!last) return null
  const { file, text, etag, sensor } = last
  const headers: Record<string, string> = etag ? { 'if-match': etag } : { 'if-none-match': '*' }
  return (
    <>
      <Notice tone="info">
        <p class="unused">
          {file} is {etag ? 'saved' : 'deleted'}.
          <button
            type="button"
            disabled={action.isBusy}
            onClick={() => action.run(() => save({ file, text, headers, sensor }))}
          >
            Undo
          </button>
          <button type="button" onClick={() => action.run(async () => offerUndo())}>
            Dismiss
          </button>
        </p>
      </Notice>
      <Problem error={action.error} />
    </>
  )
}
