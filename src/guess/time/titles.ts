// A date or a start that only the lines above a table state.
import { escapeRegExp, show } from '../../core/text.ts'
import { knownUnit } from '../../units/catalogue.ts'
import { unusedName } from '../names.ts'
import { type Column, type Property, propertyFor, type Survey } from '../survey.ts'
import { unitCalled } from '../values/units.ts'
import { isClock } from './candidates.ts'

const DATE = '[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}'
const DATE_AND_CLOCK = `${DATE}[ T][0-9]+:[0-9:.]+(?: ?[AP]M)?(?:Z| ?[+-][0-9:]+)?`
const OTHER_DATE = /export|creat|print|generat|calib|firmware|version|download|\b(end|stop)/i
const STEP = /^(\D*(?:interval|step|delta|period|increment)\D*?)(\d[\d.,]*) ?(\p{L}*)/iu

const nameIn = ({ columns }: Survey, wanted: string) =>
  unusedName(wanted, (name) => columns.some(({ path }) => path[0] === name))

/** The words before a value. Their digits and separators may differ in the next file. */
const leadOf = (text: string) =>
  `^${escapeRegExp(text)
    .replace(/\d+/g, '[0-9]+')
    .replace(/[,;\t]/g, '[,;\\t]')}`

function columnIn(survey: Survey, name: string, shape: string): Column | undefined {
  const found = (survey.titles ?? [])
    .flatMap((line) => {
      const match = new RegExp(shape).exec(line)
      return match ? { lead: line.slice(0, match.index), value: match[0] } : []
    })
    .filter(({ lead }) => !OTHER_DATE.test(lead))
  const { lead, value } = found.find(({ lead }) => /start|begin/i.test(lead)) ?? found[0] ?? {}
  if (lead === undefined) return undefined
  const path = [nameIn(survey, name)]
  return {
    path,
    label: name,
    reference: path,
    preamble: `${leadOf(lead)}(${shape})`,
    values: survey.origins.map(() => value),
  }
}

function stepIn(survey: Survey): Property | undefined {
  for (const line of survey.titles ?? []) {
    const [, lead, , after] = STEP.exec(line) ?? []
    const unit = lead && unitCalled(after || (/[([](.+)[)\]]/.exec(lead)?.[1] ?? ''))
    if (!unit || knownUnit(unit).quantity !== 'T1') continue
    const preamble = `${leadOf(lead)}([0-9.,]*[0-9])${after && ` ?${after}`}`
    const column = { path: [nameIn(survey, 'step')], label: 'step', values: [], preamble }
    return { ...propertyFor(column, { unit }), isHelper: true }
  }
  return undefined
}

/** A date for a column of clock times, or else a start and its step. */
export function timeInTitles(survey: Survey): { column: Column; step?: Property; doubt: string } | undefined {
  if (survey.columns.some(isClock)) {
    const column = columnIn(survey, 'date', DATE)
    const doubt = `the date of every record is taken from ${show(column?.values[0])} above the table, and does not move on at midnight`
    return column && { column, doubt }
  }
  const [column, step] = [columnIn(survey, 'start time', DATE_AND_CLOCK), stepIn(survey)]
  const doubt = `the records are taken to start at ${show(column?.values[0])}, and to follow one another by the step above the table`
  return column && step && { column, step, doubt }
}
