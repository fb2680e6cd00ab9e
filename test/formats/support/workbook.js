// Writes small xlsx files. A cell is text, a number, null, or the XML of its attributes and content as { xml }.
import { strToU8, zipSync } from 'fflate'

const STYLES = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="dd\\.mm\\.yyyy\\ hh:mm"/>
<numFmt numFmtId="165" formatCode="0.0&quot; days&quot;"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
<cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="14"/><xf numFmtId="21"/><xf numFmtId="165"/><xf numFmtId="10"/></cellXfs></styleSheet>`

const styled = (style) => (serial) => ({ xml: `s="${style}"><v>${serial}</v>` })
export const [dateTime, date, time, withUnit, percentage] = [1, 2, 3, 4, 5].map(styled)

export function workbook(sheets, { date1904 = false, rearrange = (parts) => parts, level } = {}) {
  const strings = new Map()
  const shared = (text) => strings.get(text) ?? strings.set(text, strings.size).size - 1
  const cellXml = (cell) =>
    cell.xml ?? (typeof cell === 'string' ? `t="s"><v>${shared(cell)}</v>` : `><v>${cell}</v>`)
  const rowXml = (cells, row) =>
    `<row r="${row + 1}">${cells
      .map((cell, i) =>
        cell === null ? '' : `<c r="${String.fromCharCode(65 + i)}${row + 1}" ${cellXml(cell)}</c>`,
      )
      .join('')}</row>`
  const names = Object.keys(sheets)
  const each = (write) => names.map(write).join('')
  const parts = {
    ...Object.fromEntries(
      names.map((name, i) => [
        `xl/worksheets/s${i}.xml`,
        `<worksheet><sheetData>${sheets[name].map(rowXml).join('')}</sheetData></worksheet>`,
      ]),
    ),
    'xl/workbook.xml': `<workbook><workbookPr date1904="${+date1904}"/><sheets>${each((name, i) => `<sheet name="${name}" r:id="r${i}"/>`)}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${each((_, i) => `<Relationship Id="r${i}" Type="x/worksheet" Target="worksheets/s${i}.xml"/>`)}</Relationships>`,
    'xl/sharedStrings.xml': `<sst>${[...strings.keys()].map((text) => `<si><t>${text}</t></si>`).join('')}</sst>`,
    'xl/styles.xml': STYLES,
  }
  const files = Object.fromEntries(
    Object.entries(rearrange(parts)).map(([name, xml]) => [name, strToU8(xml)]),
  )
  return Buffer.from(zipSync(files, { mtime: '2026-01-01', level }))
}
