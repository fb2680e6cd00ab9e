import { useRef } from 'preact/hooks'
import { useAction } from '../ui/hooks.ts'
import { Failure } from '../ui/parts.tsx'

interface Props {
  caption: string
  /** What the file is for. */
  label: string
  onFile(file: File): Promise<unknown>
}

export function FileButton({ caption, label, onFile }: Props) {
  const input = useRef<HTMLInputElement>(null)
  const action = useAction()
  function take(chooser: HTMLInputElement) {
    const file = chooser.files?.[0]
    // Or the same file, once corrected, could not be chosen again.
    chooser.value = ''
    if (file) action.run(() => onFile(file))
  }
  return (
    <>
      <button type="button" class="link" disabled={action.isBusy} onClick={() => input.current?.click()}>
        {action.isBusy ? 'Reading…' : caption}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        aria-label={`${label}: upload a file`}
        onChange={({ currentTarget }) => take(currentTarget)}
      />
      <Failure error={action.error} />
    </>
  )
}
