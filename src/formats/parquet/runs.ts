// hyparquet trusts the length of each run of levels or indexes. A damaged one would keep it busy for minutes.
import type { PageHeader } from 'hyparquet'
import { readVarInt } from 'hyparquet/src/thrift.js'
import { viewOf } from '../bytes/view.ts'

/** Writers fill their last run of packed bits up to a size of their own. */
const PADDING = 4096

const widthOf = (max: number) => 32 - Math.clz32(max)

/** Throws if a run in this unpacked page is longer than the page. */
export function checkRuns(
  page: Uint8Array,
  header: PageHeader,
  maxRepetition: number,
  maxDefinition: number,
) {
  const { data_page_header: first, data_page_header_v2: second } = header
  const { num_values: count = 0, encoding = '' } = first ?? second ?? {}
  const view = viewOf(page)

  function check(offset: number, width: number): void {
    const reader = { view, offset }
    for (let seen = 0; seen < count && reader.offset < page.length; ) {
      const run = readVarInt(reader)
      const length = (run >>> 1) * (run & 1 ? 8 : 1)
      if (length > count + PADDING) throw new Error('a page has too many values')
      reader.offset += run & 1 ? (run >>> 1) * width : Math.ceil(width / 8)
      seen += length
    }
  }

  let at = 0
  for (const [max, length] of [
    [maxRepetition, second?.repetition_levels_byte_length],
    [maxDefinition, second?.definition_levels_byte_length],
  ] as const) {
    if (max > 0) check(second ? at : at + 4, widthOf(max))
    at += length ?? (max > 0 ? 4 + view.getUint32(at, true) : 0)
  }
  if (encoding === 'RLE') check(at + 4, 1)
  else if (encoding.endsWith('_DICTIONARY') && page[at] > 0) check(at + 1, page[at])
}
