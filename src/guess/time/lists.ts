// Lists in a record that look like a series. All of their items get the record's one time, which must be said.
import { EACH } from '../../core/format.ts'
import { show } from '../../core/text.ts'
import { isIdentifier } from '../keys.ts'
import { wordsOf } from '../names.ts'
import { type Column, isInList, type Steps, type Survey } from '../survey.ts'
import { distinct } from '../tally.ts'
import { measuredAmong } from '../values/sibling-units.ts'
import { timesIn } from './choice.ts'

const STEP = /\b(step|interval|period|resolution|delta|increment|dt|sampl\w* (rate|freq\w*))\b/
const READINGS = /\b(values?|data|readings|samples|series|points|measurements|history)$/
/** A position, a rotation or the phases of a supply are of one time. */
const LONGEST_VECTOR = 4

const shown = (path: Steps) => show(path.filter((step) => step !== EACH).join('.'))
const nameOf = ({ path }: Column) => wordsOf(path.findLast((step) => step !== EACH) ?? '')
const ownerOf = ({ path }: Column) =>
  path.slice(
    0,
    path.findLastIndex((step) => step !== EACH),
  )

/** `parts` are the columns of the event time. */
export function doubtLists({ type, columns, origins }: Survey, parts: readonly Column[]): string[] {
  const isTime = (column: Column) =>
    timesIn([{ ...column, path: [column.label] }], {}).some(({ rank }) => rank >= 0)
  const lists = measuredAmong(columns).filter((each) => isInList(each) && each.values.length > origins.length)
  const doubts = lists.flatMap((list) => {
    const beside = columns.filter((other) => other !== list && `${ownerOf(other)}` === `${ownerOf(list)}`)
    const own = beside.find((other) => !parts.includes(other) && isTime(other))
    if (list.path.at(-1) !== EACH) {
      // Items that name their devices, such as the gateways that heard a message, are no series.
      const isOfItem = ({ path }: Column) => ownerOf(list).every((step, i) => step === path[i])
      const areNamed = columns.some((other) => isOfItem(other) && isIdentifier(other))
      return own && (!areNamed || READINGS.test(nameOf(list))) && distinct(own.values).length > origins.length
        ? `the items of ${shown(ownerOf(list))} all get this time, though they have their own in ${show(own.label)}. For an event from each, set sc:records to that list`
        : []
    }
    const step = beside.find(({ label }) => STEP.test(wordsOf(label)))
    const isLong = list.values.length > LONGEST_VECTOR * origins.length
    if (!step && !isLong && !READINGS.test(nameOf(list))) return []
    const records =
      list.path.at(-2) === EACH
        ? 'sc:records to that list, read its values with sc:column'
        : type === 'Json'
          ? 'sc:columnar true and sc:records to what holds it'
          : 'sc:records to that list'
    return `the values in ${shown(list.path)} all get this time. If they are a series, set ${records}, and give ${own ? shown(own.path) : 'its start'} sc:outer and sc:step${step ? ` [ sc:from ${show(step.label)} ]` : ''}`
  })
  return doubts.slice(0, 1)
}
