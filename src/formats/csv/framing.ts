import type { Frame } from '../../core/format.ts'
import type { CsvSettings } from './settings.ts'

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`

/** A row under its header, with nothing else around it. It is CSV even if it came from a sheet. */
export function under(
  names: readonly string[],
  delimiter: string,
  sheet?: CsvSettings,
  preamble = '',
): Frame {
  const header = names.length > 0
  const format = {
    type: 'Csv',
    header,
    delimiter,
    skipRows: preamble.split('\n').length - 1,
    skipAfterHeader: 0,
    skipFooter: 0,
    groupChar: sheet?.groupChar,
  }
  // A sheet's row ends at its last value.
  const padding = sheet ? delimiter.repeat(names.length) : ''
  const before = header ? `${names.map(quoted).join(delimiter)}\n` : ''
  return { before: preamble + before, after: `${padding}\n`, format }
}
