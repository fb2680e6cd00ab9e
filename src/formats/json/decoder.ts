import type { FormatDefinition } from '../../core/format.ts'
import { readLines, rejectOversized } from '../lines.ts'
import { createRecordWriter } from './record-writer.ts'

function parse(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export const json: FormatDefinition = {
  async create({ maxRecordSize }, fields, rows) {
    const writeRecord = createRecordWriter(fields, rows)

    function write(value: unknown, text: string, line: number) {
      for (const record of Array.isArray(value) ? value : [value]) {
        rows.start(line, record === value ? text : record)
        if (record === undefined) rows.reject('the record is not valid JSON')
        else writeRecord(record)
      }
    }

    return {
      open() {
        /** The lines so far of a document whose first line is not a whole value. */
        let held: string[] | undefined
        let heldLength = 0
        let firstLine = 0

        function releaseAsLines(texts: string[]) {
          held = undefined
          for (const [i, text] of texts.entries()) if (text.trim()) write(parse(text), text, firstLine + i)
        }

        const lines = readLines(rows, maxRecordSize, (text, line) => {
          if (held) {
            held.push(text)
            heldLength += text.length
            if (heldLength <= maxRecordSize) return
            rejectOversized(rows, firstLine, Buffer.from(held[0]), maxRecordSize)
            firstLine++
            return releaseAsLines(held.slice(1))
          }
          if (!text.trim()) return
          const value = parse(text)
          if (value === undefined && firstLine === 0) held = [text]
          else write(value, text, line)
          firstLine ||= line
        })

        return {
          write: lines.write,
          end() {
            lines.end()
            if (!held) return
            const text = held.join('\n')
            const value = parse(text)
            const isLines = value === undefined && held.some((line) => line[0] === '{' && parse(line))
            if (isLines) releaseAsLines(held)
            else write(value, text, firstLine)
          },
        }
      },
    }
  },
}
