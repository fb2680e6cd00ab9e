import { useState } from 'preact/hooks'
import { isAmbiguous, withPoint } from '../model/tree.ts'

/** What names and explains an input. */
export interface Labelling {
  id?: string
  'aria-label'?: string
  'aria-describedby'?: string
}

interface TextProps extends Labelling {
  value: string
  onText(text: string): void
  placeholder?: string
  lines?: number
  /** It takes effect on Enter or on leaving, rather than at each key. */
  isLazy?: boolean
  isNumber?: boolean
  isMasked?: boolean
  onLeave?(): void
}

/** Shows what is being typed, even while the model holds a tidier form of it. */
export function TextInput({ value, onText, lines, isLazy, isNumber, isMasked, onLeave, ...rest }: TextProps) {
  const [typed, setTyped] = useState<string>()
  type Typing = { currentTarget: { value: string } }
  const problem =
    isNumber && isAmbiguous(value) ? `Write ${value.replace(',', '')} or ${value.replace(',', '.')}.` : ''
  const shared = {
    ...rest,
    ref: (input: { setCustomValidity(problem: string): void } | null) => input?.setCustomValidity(problem),
    title: problem || undefined,
    'aria-invalid': problem ? true : undefined,
    value: typed ?? value,
    spellcheck: false,
    autocomplete: 'off',
    onInput({ currentTarget }: Typing) {
      setTyped(currentTarget.value)
      if (!isLazy) onText(currentTarget.value)
    },
    onChange: ({ currentTarget }: Typing) => isLazy && onText(currentTarget.value),
    onBlur() {
      setTyped(undefined)
      onLeave?.()
    },
  }
  if (lines) return <textarea {...shared} rows={lines} />
  return isMasked ? (
    <input {...shared} type="password" autocomplete="new-password" />
  ) : (
    <input {...shared} type="text" />
  )
}

interface SelectProps extends Labelling {
  value: string
  options: (readonly [value: string, label: string])[]
  onChoice(value: string): void
}

/** A value that is not among the options is shown all the same, so that it is not lost by a glance. */
export const Select = ({ value, options, onChoice, ...rest }: SelectProps) => (
  <select {...rest} value={value} onChange={({ currentTarget }) => onChoice(currentTarget.value)}>
    {[...options, ...(options.some(([each]) => each === value) ? [] : [[value, value]])].map(
      ([each, label]) => (
        <option key={each} value={each}>
          {label}
        </option>
      ),
    )}
  </select>
)

/** Each unit as it is written, with # for the amount. */
const FIXED_UNITS = [
  ['PT#S', 'seconds'],
  ['PT#M', 'minutes'],
  ['PT#H', 'hours'],
  ['P#D', 'days'],
  ['P#W', 'weeks'],
] as const
const CALENDAR_UNITS = [...FIXED_UNITS, ['P#M', 'months']] as const

function partsOf(duration = ''): [amount: string, unit: string] | undefined {
  const [, before, amount, letter] = /^(PT?)([^A-Z]*)([A-Z])$/.exec(duration) ?? []
  const unit = `${before}#${letter}`
  return CALENDAR_UNITS.some(([each]) => each === unit) ? [amount, unit] : undefined
}

/** An amount and a unit for an ISO 8601 duration. One of several parts stays as text. */
export function DurationInput(props: TextProps & { hasMonths?: boolean }) {
  const { value, onText, placeholder, hasMonths, ...labelling } = props
  const [chosen, setChosen] = useState(partsOf(placeholder)?.[1] ?? 'PT#S')
  const [amount, unit] = partsOf(value) ?? ['', chosen]
  if (value && !partsOf(value)) return <TextInput {...labelling} value={value} onText={onText} />
  const write = (count: string, pattern: string) => {
    setChosen(pattern)
    onText(count.trim() && pattern.replace('#', () => withPoint(count.trim().toLowerCase())))
  }
  return (
    <span class="duration">
      <TextInput
        {...labelling}
        value={amount}
        isNumber
        placeholder={partsOf(placeholder)?.[0]}
        onText={(count) => write(count, unit)}
      />
      <Select
        aria-label="Unit of time"
        value={unit}
        options={[...(hasMonths ? CALENDAR_UNITS : FIXED_UNITS)]}
        onChoice={(pattern) => write(amount, pattern)}
      />
    </span>
  )
}
