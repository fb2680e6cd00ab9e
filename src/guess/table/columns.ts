// From the rows of a table to its columns, and the terms that make a decoder find them.

import { plural, show } from '../../core/text.ts'
import { asMatched, MOST_LINES_ABOVE_HEADER } from '../../formats/csv/header.ts'
import { identityRank } from '../keys.ts'
import { unusedName, wordsOf } from '../names.ts'
import type { Column, Statement, Survey } from '../survey.ts'
import { best, commonest, shareOf } from '../tally.ts'
import { TIME_WORD } from '../time/candidates.ts'
import { isMissingWord, isNumberText } from '../values/numbers.ts'
import { unitIn } from '../values/unit-texts.ts'
import { isTimeText, isValueText } from './cells.ts'
import { filledWidth, isHeading, type Layout, layoutOf, type Row } from './layout.ts'
import { withTimeColumns } from './time-columns.ts'

interface Table {
  readonly rows: readonly Row[]
  readonly isWhole: boolean
}

/** The rows after the last record. One that starts with a digit may be a record that was cut short. */
function footerOf({ rows }: Table, { isRecord }: Layout): readonly Row[] {
  const last = rows.findLastIndex((row) => isRecord(row))
  const rest = rows.slice(last + 1).filter((row) => row.cells.some(Boolean) || row.cells.length === 0)
  const isFooter =
    last >= 0 &&
    rest.some((row) => !row.commentPrefix) &&
    !/^"?\d|^[,;\t][-\d.,;\s]*\d[,;\s]*$/.test(rest[0].text.trimEnd().replace(/^ +/, ''))
  return isFooter ? rows.slice(rows.indexOf(rest[0])) : []
}

function stateFooter(tables: readonly Table[], layout: Layout, { terms, doubts }: Statement): void {
  const footers = tables.filter(({ isWhole }) => isWhole).map((table) => footerOf(table, layout))
  const sizes = footers.map((rows) => (rows.length > 0 ? rows[rows.length - 1].line - rows[0].line + 1 : 0))
  if (!sizes[0] || sizes.some((size) => size !== sizes[0])) return
  terms.skipFooter = sizes[0]
  doubts.push(
    `a footer of ${plural(sizes[0], 'line')} is left out, from ${show(footers[0][0].text.trim())} on. Input without one would lose as many records`,
  )
}

/** A decoder passes over a table above the header, and takes the rows of one below for more records. */
function doubtOtherTables(rows: readonly Row[], layout: Layout, { doubts }: Statement): void {
  const { header, start, isRecord } = layout
  if (!header) return
  const isOther = (row: Row) =>
    isHeading(row, layout) && header.cells.some((name) => !row.cells.includes(name))
  const others = rows.filter((row, i) => rows[i + 1] && isOther(row) && isRecord(rows[i + 1]))
  const above = others.find((row) => row.line < header.line && isRecord(rows[rows.indexOf(row) + 2]))
  const known = new Set(rows.slice(0, start).map(({ text }) => text))
  const below = others.find((row) => row.line > rows[start].line && !known.has(row.text))
  const named = ({ line, text }: Row) => `another table starts in line ${line}, with ${show(text.trim())}`
  if (above) doubts.push(`${named(above)}. It is not read: give it a file of its own`)
  if (below)
    doubts.push(`${named(below)}. Its rows would be read under the wrong names: give it a file of its own`)
}

/** Words after the last column. A number there would rather be a sign that the fields have slipped. */
function stateRemarks(records: readonly Row[], width: number, { terms, doubts }: Statement): void {
  const longer = records.filter((row) => filledWidth(row) > width)
  if (
    longer.length === 0 ||
    !longer.every(({ cells }) => /^[^\d+.-]/.test(cells[width]) && !isMissingWord(cells[width]))
  )
    return
  terms.extraFields = true
  doubts.push(
    `what follows the last column is ignored, such as ${show(longer[0].cells[width])} in line ${longer[0].line}`,
  )
}

/** Settings or the numbers of the columns may stand under the header, and look like records. */
function doubtFirstRows(records: readonly Row[], header: Row, { doubts }: Statement): void {
  const gaps = records.flatMap(({ line }, i) => (i > 0 && line > records[i - 1].line + 1 ? i : []))
  const { cells } = records[0]
  const isNumbering = cells.length > 3 && cells.every((cell, i) => cell === String(i + 1))
  const count = gaps.length === 1 && gaps[0] <= 3 && records.length > 10 ? gaps[0] : Number(isNumbering)
  if (count > 0 && !cells.some(isTimeText))
    doubts.push(
      `what stands apart under the header, from ${show(records[0].text)} on, is read as records. If it is none, set sc:skipAfterHeader ${records[count - 1].line - header.line}`,
    )
}

/** A row that is short now and then was cut off, and may end inside a number. Many were written so. */
function stateShortRows(records: readonly Row[], width: number, { terms, doubts }: Statement): void {
  const short = records.slice(0, -1).filter(({ cells }) => cells.length < width)
  if (short.length < Math.max(2, records.length / 50)) return
  terms.shortRows = true
  doubts.push(
    `rows such as line ${short[0].line} end early, and are taken to lack their last values. If they lack others, remove sc:shortRows`,
  )
}

/** A column that has its date or its device only where that changes. */
function filledDown(column: Column): Column {
  const { values } = column
  const isDate = (value: unknown) => isTimeText(String(value)) && !/\d:\d/.test(String(value))
  const given = values.filter((value) => value !== null)
  const isSparse =
    given.length <= values.length / 2 &&
    given.every(
      (value, i) =>
        value !== given[i - 1] &&
        (isDate(value) ? column.label || given.length > 1 : given.length > 1 && identityRank(column) > 1),
    )
  if (values[0] === null || !isSparse) return column
  const filled = [...values]
  for (const i of filled.keys()) filled[i] ??= filled[i - 1]
  return { ...column, isFilledDown: true, values: filled }
}

/** Between blanks, a row with more or fewer words than there are columns shows whose they are by where they stand. */
function captionAt(row: Row, header: Row, index: number): string | undefined {
  if (row.cells.length === filledWidth(header) || /[,;|\t]/.test(header.text)) return row.cells[index]
  const names = [...header.text.matchAll(/[^\s#]+/g)]
  const overlapWith = (name: RegExpExecArray, { 0: word, index: at }: RegExpExecArray) =>
    Math.min(name.index + name[0].length, at + word.length) - Math.max(name.index, at)
  const isUnder = (word: RegExpExecArray) =>
    best(names, (name) => overlapWith(name, word)) === names[index] && overlapWith(names[index], word) > -2
  const words = [...row.text.matchAll(/\S+/g)].filter(isUnder)
  return words.map(([word]) => word).join(' ') || undefined
}

/** Names for the first columns, from a title that is split otherwise than the records, or that stops short. */
function namesInTitle(rows: readonly Row[], { start, width }: Layout): string[] | undefined {
  const first = rows[start].cells
  const fits = (names: string[]) =>
    names.length > Math.max(2, width / 2) &&
    names.length <= width &&
    !names.some((name) => isValueText(name)) &&
    first.some(isTimeText) &&
    first.every((cell, i) => !isTimeText(cell) || TIME_WORD.test(wordsOf(names[i] ?? '')))
  return rows
    .slice(Math.max(0, start - 3), start)
    .map(({ text }) => text.replace(/^#|[\s,;]$|"/g, '').split(/[,;\t]/))
    .map((names) => names.map((name) => name.trim()).filter((name, i) => name || i < names.length - 1))
    .findLast(fits)
}

/** Names from lines such as `Col. 2: Level (m)`, if each column has one. */
function namesInLegend(rows: readonly Row[], { start, width }: Layout): string[] | undefined {
  const entries = rows
    .slice(0, start)
    .map(({ text }) => /^\W*(?:col(?:umn)?|spalte|field|name)\W{0,3}(\d+)\s*[:=.)-]?\s*(\S.*)/i.exec(text))
    .filter((entry) => entry !== null)
  const isWhole = entries.length === width && entries.every(([, number], i) => +number === +entries[0][1] + i)
  return isWhole ? entries.map(([, , name]) => name.trim()) : undefined
}

/** A table of facts above the header has names in one row, and their values in the next. */
const factsIn = (titles: readonly Row[]) =>
  titles.slice(-10).flatMap(({ cells }, i, rows) => {
    const values = rows[i + 1]?.cells
    const isPair = cells.length > 2 && values?.length === cells.length && !cells.some(isValueText)
    return isPair ? cells.flatMap((name, at) => (name && values[at] ? `${name}: ${values[at]}` : [])) : []
  })

/** A merged cell is saved in its first column, and is the upper name of those that follow if theirs repeat. */
function upperNameAt(upper: Row, header: Row, index: number): string {
  if (upper.cells.length !== header.cells.length) return captionAt(upper, header, index) ?? ''
  const isRepeated = header.cells.filter((name) => name && name === header.cells[index]).length > 1
  return (isRepeated ? upper.cells.slice(0, index + 1).findLast(Boolean) : upper.cells[index]) ?? ''
}

/**
 * What heads a column from the cell above its name, or from further left. A blank among bare units means none,
 * unless the names are alike.
 */
function groupsAt({ header, headings = [] }: Layout, index: number): string[] {
  const stemAt = (i: number) => header?.cells[i].replace(/\d+|[ _][A-Z]$|\b(min|max|avg|mean)\b/gi, '')
  return headings.flatMap((row) => {
    const at = row.cells.slice(0, index + 1).findLastIndex(Boolean)
    if (
      at < 1 ||
      (row !== header && row.text === header?.text) ||
      (at === index && row.line >= (header?.line ?? 0))
    )
      return []
    return unitIn(row.cells[at], '') && stemAt(at) !== stemAt(index) ? [] : row.cells[at]
  })
}

/** A name for each field of a record, where the header has one too few. */
function widened(
  names: readonly string[],
  [{ cells }]: readonly Row[],
  doubts: Statement['doubts'],
): string[] {
  const clock = cells.findIndex((cell, i) => isTimeText(cell) && isTimeText(cells[i - 1] ?? ''))
  if (clock > 0 && !/time|zeit/i.test(names[clock] ?? '')) return names.toSpliced(clock, 0, 'time of day')
  const isLast = isTimeText(cells[0]) && /date|time|zeit/i.test(names[0])
  doubts.push(
    `the header has ${plural(names.length, 'name')} and the rows ${names.length + 1} fields. The ${isLast ? 'last' : 'first'} field is taken to be the one without a name`,
  )
  return isLast ? [...names, ''] : ['', ...names]
}

export function surveyTable(type: 'Csv' | 'Xlsx', tables: readonly Table[]): Survey {
  const { rows } = tables.find((table) => table.rows.length > 2) ?? {
    rows: tables.flatMap((each) => each.rows),
  }
  const laid = layoutOf(rows)
  // A comment may have as many words as there are columns by chance.
  const isChance = laid.header?.commentPrefix && laid.captions.length > 0 && namesInLegend(rows, laid)
  const layout = isChance ? { ...laid, header: undefined, upperHeader: undefined, captions: [] } : laid
  const { header, upperHeader, upperUnits, captions, start, width } = layout
  const found = tables.flatMap((table, origin) => {
    const at = header ? table.rows.findIndex(({ text }) => text === header.text) : -1
    if (header && at < 0 && table.rows !== rows && tables.some((each) => each.rows === rows)) return []
    const body = table.rows.slice(table.rows === rows ? start : at + 1)
    return body.filter((row) => layout.isRecord(row)).map((row) => ({ row, origin }))
  })
  const records = found.map(({ row }) => row)
  const format: Statement = { terms: {}, doubts: [] }
  const { terms, doubts } = format

  const titled = header ? undefined : (namesInLegend(rows, layout) ?? namesInTitle(rows, layout))
  let names = header?.cells ?? Array.from({ length: width }, (_, i) => titled?.[i] ?? '')
  const isShort = header && shareOf(records, (row) => filledWidth(row) > names.length) > 0.5
  if (isShort) names = widened(names, records, doubts)
  const isDelimited = type === 'Csv' && records.every(({ text }) => /[,;|\t]/.test(text))
  const reach = records.reduce((most, { cells }) => Math.max(most, cells.length), 0)
  // Between blanks, the header may instead have names of several words. Empty fields show at the end of a row.
  const endsInBlanks = shareOf(records, ({ text }) => /\S {2,}$/.test(text) && !/\S {2,}\S/.test(text)) > 0.5
  const isLong = header && (isDelimited || endsInBlanks) && reach < filledWidth(header)
  if (isLong) {
    doubts.push(
      `the rows end before ${show(names.slice(reach).find(Boolean))}, so it and all after it are left out`,
    )
    names = names.slice(0, reach)
    terms.extraFields = true
  }
  if (header && isDelimited) stateShortRows(records, names.findLastIndex(Boolean) + 1, format)
  const isByName = header && !isShort
  const labels = names.map((name, i) =>
    `${upperHeader && header ? upperNameAt(upperHeader, header, i).replace(/^-+$/, '') : ''} ${name}`.trim(),
  )
  const matched = (isByName ? header.cells : names).map(asMatched)
  const taken = new Set(names)
  const columns = names.flatMap((name, i): Column[] => {
    const values = records.map(({ cells }) => cells[i] || null)
    if (!name && values.every((value) => value === null)) return []
    const isUnique = name !== '' && matched.indexOf(matched[i]) === matched.lastIndexOf(matched[i])
    const isOwn = isUnique && labels[i] === name
    const own = isOwn ? name : unusedName(labels[i] || `column_${i + 1}`, (each) => taken.has(each))
    taken.add(own)
    const index = isByName && isOwn ? undefined : i
    const reference = isByName ? [own] : [i]
    const texts = isByName
      ? [...captions, ...(upperUnits ? [upperUnits] : [])].flatMap((row) => captionAt(row, header, i) || [])
      : []
    return [
      {
        path: [own],
        label: labels[i],
        values,
        index,
        reference,
        captions: texts,
        groups: isByName ? groupsAt(layout, i) : [],
      },
    ]
  })

  terms.commentPrefix =
    header?.commentPrefix ?? commonest(rows.slice(0, start).map((row) => row.commentPrefix))
  if (isByName) {
    const isFoundByNames = columns.filter(({ index }) => index === undefined).length > 1
    if (!isFoundByNames || header.line > MOST_LINES_ABOVE_HEADER)
      terms.skipRows = header.line - 1 || undefined
    const last = captions.findLast((row) => !row.commentPrefix)
    if (last) terms.skipAfterHeader = last.line - header.line - (header.text.match(/\r\n?|\n/g)?.length ?? 0)
  } else {
    terms.header = false
    const title = rows
      .slice(0, start)
      .findLast((row) =>
        row.commentPrefix ? row.commentPrefix !== terms.commentPrefix : row.cells.some(Boolean),
      )
    terms.skipRows = title?.line
    if (titled && titled.length < width)
      doubts.push(
        `the header has ${plural(titled.length, 'name')}, which are taken for the first of the ${width} fields`,
      )
    if (!header && !titled)
      doubts.push('there is no header, so the columns are numbered. Give them names and units')
    if (title && !header && !titled)
      doubts.push(`all up to line ${title.line} is passed over as a title: ${show(title.text.trim())}`)
  }
  if (isByName && records.length > 0) doubtFirstRows(records, header, format)
  const [last, ...named] = columns.toReversed()
  if (
    isByName &&
    !last?.label &&
    named.every(({ label }) => label) &&
    last?.values.every((value) => isNumberText(String(value)))
  )
    doubts.push(
      'the last column has numbers and no name. If the header lacks a name further left, those after it stand over the wrong values',
    )
  doubtOtherTables(rows, layout, format)
  stateFooter(tables, layout, format)
  if (type === 'Csv' && !isLong) stateRemarks(records, names.length, format)

  const around = [...rows.slice(0, start), ...footerOf({ rows, isWhole: true }, layout)]
  const remarks = around.filter((row) => row !== header).map(({ text }) => text.slice(0, 1000))
  const above = rows.slice(0, header ? rows.indexOf(header) : start)
  const titles = type === 'Csv' ? above.map(({ text }) => text.slice(0, 1000)) : []
  return withTimeColumns({
    type,
    format,
    columns: columns.map(filledDown),
    remarks: [...remarks, ...factsIn(above), ...(isLong ? header.cells.slice(reach) : [])],
    titles,
    origins: found.map(({ origin }) => origin),
  })
}
