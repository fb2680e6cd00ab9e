import { useId, useState } from 'preact/hooks'
import type { Doubt, Hints } from '../api.ts'
import { Select, TextInput } from '../forms/inputs.tsx'
import { Notice } from '../ui/parts.tsx'
import { capitalised } from '../ui/words.ts'

/** How each hint of `/api/guess` is asked for. */
const QUESTIONS: Record<string, { label: string; example?: string; options?: [string, string][] }> = {
  timeZone: { label: 'Zone of the times', example: 'Europe/Berlin' },
  dateOrder: {
    label: 'Date order',
    options: [
      ['dmy', 'Day first'],
      ['mdy', 'Month first'],
      ['ymd', 'Year first'],
    ],
  },
  decimalChar: {
    label: 'Decimal mark',
    options: [
      ['.', 'Point'],
      [',', 'Comma'],
    ],
  },
  records: { label: 'Path to the records', example: 'data.rows' },
  sheet: { label: 'Sheet to read' },
}

function Question({ hint, value, onAnswer }: { hint: string; value: string; onAnswer(text: string): void }) {
  const id = useId()
  const { label, example, options } = QUESTIONS[hint]
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <Select id={id} value={value} options={[['', 'As guessed'], ...options]} onChoice={onAnswer} />
      ) : (
        <TextInput id={id} value={value} placeholder={example} onText={onAnswer} />
      )}
    </div>
  )
}

interface Props {
  doubts: Doubt[]
  /** The answers that the guess was made with. */
  hints: Hints
  isBusy: boolean
  onHints(hints: Hints): void
  onChecked(): void
}

/** What the guess could not settle, with a field for each answer that would. */
export function Doubts({ doubts, hints, isBusy, onHints, onChecked }: Props) {
  const [answers, setAnswers] = useState(hints)
  const asked = Object.keys(QUESTIONS).filter(
    (hint) => hints[hint] || doubts.some((each) => each.hint === hint),
  )
  const isAnswered = asked.some((hint) => (answers[hint] ?? '') !== (hints[hint] ?? ''))
  return (
    <Notice tone="warning">
      <strong>The sample could not settle this</strong>
      <ul>
        {doubts.map((doubt) => (
          <li key={doubt}>{capitalised(doubt.message)}</li>
        ))}
      </ul>
      <div class="fields">
        {asked.map((hint) => (
          <Question
            key={hint}
            hint={hint}
            value={answers[hint] ?? ''}
            onAnswer={(text) => setAnswers({ ...answers, [hint]: text })}
          />
        ))}
      </div>
      {isAnswered ? (
        <button type="button" class="primary" disabled={isBusy} onClick={() => onHints(answers)}>
          Guess again
        </button>
      ) : (
        <button type="button" onClick={onChecked}>
          I have checked this
        </button>
      )}
    </Notice>
  )
}
