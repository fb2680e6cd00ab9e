import { useState } from 'preact/hooks'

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
}

/** Shows what is being typed, even while the model holds a tidier form of it. */
export function TextInput({ value, onText, lines, isLazy, ...rest }: TextProps) {
  const [typed, setTyped] = useState<string>()
  type Typing = { currentTarget: { value: string } }
  const shared = {
    ...rest,
    value: typed ?? value,
    spellcheck: false,
    autocomplete: 'off',
    onInput({ currentTarget }: Typing) {
      setTyped(currentTarget.value)
      if (!isLazy) onText(currentTarget.value)
    },
    onChange: ({ currentTarget }: Typing) => isLazy && onText(currentTarget.value),
    onBlur: () => setTyped(undefined),
  }
  return lines ? <textarea {...shared} rows={lines} /> : <input {...shared} type="text" />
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

const DURATION_UNITS = [
  ['S', 'seconds'],
  ['M', 'minutes'],
  ['H', 'hours'],
  ['D', 'days'],
] as const

const partsOf = (duration = '') =>
  (/^PT([^A-Z]*)([SMH])$/.exec(duration) ?? /^P([^A-Z]*)(D)$/.exec(duration))?.slice(1)

/** An amount and a unit for an ISO 8601 duration. One of several parts stays as text. */
export function DurationInput({ value, onText, placeholder, ...labelling }: TextProps) {
  const [chosen, setChosen] = useState(partsOf(placeholder)?.[1] ?? 'S')
  const [amount, unit] = partsOf(value) ?? ['', chosen]
  if (value && !partsOf(value)) return <TextInput {...labelling} value={value} onText={onText} />
  const write = (count: string, letter: string) => {
    setChosen(letter)
    onText(count.trim() && `P${letter === 'D' ? '' : 'T'}${count.trim().toLowerCase()}${letter}`)
  }
  return (
    <span class="duration">
      <TextInput
        {...labelling}
        value={amount}
        placeholder={partsOf(placeholder)?.[0]}
        onText={(count) => write(count, unit)}
      />
      <Select
        aria-label="Unit of time"
        value={unit}
        options={[...DURATION_UNITS]}
        onChoice={(letter) => write(amount, letter)}
      />
    </span>
  )
}
