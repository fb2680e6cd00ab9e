import { useId, useState } from 'preact/hooks'
import { get, type Unit } from '../api.ts'
import { useLoaded } from '../ui/hooks.ts'
import type { Labelling } from './inputs.tsx'

interface Props extends Labelling {
  unit?: string
  /** Only units that this one converts to are offered, and it is what holds when none is chosen. */
  like?: string
  onUnit(unit: string | undefined): void
}

const known = new Map<string, Promise<Unit[]>>()

function findUnits(q: string, like?: string): Promise<Unit[]> {
  const path = `units?${new URLSearchParams({ q, ...(like && { like }) })}`
  const found = known.get(path) ?? get<Unit[]>(path)
  known.set(path, found)
  found.catch(() => known.delete(path))
  return found
}

export function useSymbol(name?: string): string {
  const { value } = useLoaded(
    async () => (name ? (await findUnits(name)).find((unit) => unit.name === name) : undefined),
    [name],
  )
  return (value && value.name === name && value.symbol) || name || ''
}

export function UnitPicker({ unit, like, onUnit, ...labelling }: Props) {
  const [query, setQuery] = useState<string>()
  const [index, setIndex] = useState(0)
  const [isTouched, setTouched] = useState(false)
  const [unknown, setUnknown] = useState<string>()
  const listId = useId()
  const isOpen = query !== undefined
  const { value: found = [], isLoading } = useLoaded(
    async () => (isOpen ? findUnits(query, like) : []),
    [query, like],
    { delay: 60 },
  )
  const [symbol, inherited] = [useSymbol(unit), useSymbol(like)]
  const none = { name: '', symbol: inherited || '—', label: like ? 'as it arrives' : 'no unit' }
  const options = query || !unit ? found : [none, ...found]

  function search(text?: string) {
    setQuery(text)
    setIndex(0)
    setTouched(false)
    setUnknown(undefined)
  }

  function choose({ name }: Unit) {
    onUnit(name || undefined)
    search(undefined)
  }

  /** Takes what is typed or marked, even if the search for it is still under way. */
  async function settle() {
    search(undefined)
    if (query === undefined || !isTouched) return
    const match = (query ? await findUnits(query, like).catch(() => []) : options)[index]
    if (!query && index === 0 && !unit) return
    if (match) onUnit(match.name || undefined)
    else setUnknown(query)
  }

  function onKeyDown(event: KeyboardEvent) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key]
    if (move && !isOpen) search('')
    else if (move) {
      setIndex((index + move + options.length) % options.length || 0)
      setTouched(true)
    } else if (event.key === 'Enter' && query) settle()
    else if (event.key === 'Enter' && isOpen && !isLoading && options[index]) choose(options[index])
    else if (event.key === 'Escape') search(undefined)
    else return
    event.preventDefault()
  }

  return (
    <div class="picker">
      <input
        {...labelling}
        type="text"
        role="combobox"
        autocomplete="off"
        aria-expanded={isOpen}
        aria-controls={listId}
        aria-activedescendant={isOpen ? `${listId}-${index}` : undefined}
        value={query ?? symbol}
        placeholder={isOpen ? 'Search' : inherited || '—'}
        onFocus={({ currentTarget }) => currentTarget.select()}
        onClick={() => isOpen || search('')}
        onInput={({ currentTarget }) => {
          search(currentTarget.value)
          setTouched(true)
        }}
        onBlur={settle}
        onKeyDown={onKeyDown}
      />
      {unknown && (
        <p class="help problem" role="alert">
          “{unknown}” is no unit that fits here.
        </p>
      )}
      {isOpen && (
        <div
          class="options"
          id={listId}
          role="listbox"
          tabIndex={-1}
          onMouseDown={(event) => event.preventDefault()}
        >
          {options.map((option, i) => (
            <div
              key={option.name}
              id={`${listId}-${i}`}
              role="option"
              tabIndex={-1}
              aria-selected={i === index}
              ref={(element) => void (i === index && element?.scrollIntoView({ block: 'nearest' }))}
              onMouseUp={() => choose(option)}
            >
              <strong>{option.symbol || option.name}</strong> {option.label}
            </div>
          ))}
          {options.length === 0 && (
            <p class="quiet">
              {isLoading
                ? 'Searching…'
                : like
                  ? `Nothing like that converts from ${inherited}.`
                  : 'No unit matches.'}
            </p>
          )}
        </div>
      )}
    </div>
  )
}
