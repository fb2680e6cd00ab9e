import { useId } from 'preact/hooks'
import type { Doubt, Hints } from '../api.ts'
import { Select, TextInput } from '../forms/inputs.tsx'
import { Notice } from '../ui/parts.tsx'
import { sentenceOf } from '../ui/wording.ts'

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
  answers: Hints
  /** The guess has yet to be made with these answers. */
  isAnswered: boolean
  isBusy: boolean
  onAnswers(answers: Hints): void
  onApply(): void
  onChecked(): void
}

/** What the guess could not settle, with a field for each answer that would. An answer stays, so that it can be changed. */
export function Doubts({ doubts, answers, isAnswered, isBusy, onAnswers, onApply, onChecked }: Props) {
  const asked = Object.keys(QUESTIONS).filter(
    (hint) => hint in answers || doubts.some((each) => each.hint === hint),
  )
  if (doubts.length === 0 && asked.length === 0) return null
  return (
    <Notice tone={doubts.length > 0 ? 'warning' : 'info'}>
      <strong>{doubts.length > 0 ? 'The sample could not settle this' : 'Your answers'}</strong>
      <ul>
        {doubts.map((doubt) => (
          <li key={doubt}>{sentenceOf(doubt.message)}</li>
        ))}
      </ul>
      <fieldset class="fields" onKeyDown={({ key }) => key === 'Enter' && !isBusy && onApply()}>
        {asked.map((hint) => (
          <Question
            key={hint}
            hint={hint}
            value={answers[hint] ?? ''}
            onAnswer={(text) => onAnswers({ ...answers, [hint]: text })}
          />
        ))}
      </fieldset>
      {isAnswered ? (
        <button type="button" class="primary" disabled={isBusy} onClick={onApply}>
          Guess again
        </button>
      ) : (
        doubts.length > 0 && (
          <button type="button" onClick={onChecked}>
            I have checked this
          </button>
        )
      )}
    </Notice>
  )
}
