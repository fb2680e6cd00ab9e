import type { RawField } from '../../../core/format.ts'
import type { FeedPlan } from '../../../plan/plan.ts'
import type { Refusals } from '../refusals.ts'
import { identifier, isPrintable } from '../sql.ts'
import type { Layout } from './layout.ts'
import { jsonMisreadings, jsonPathOf } from './misreadings.ts'

/** Whether the first line is whole in itself: a record, or a list of them. */
function isJsonLines(head: Buffer): boolean {
  const [first] = head.toString().trim().split('\n', 1)
  try {
    return first === '' || typeof JSON.parse(first) === 'object'
  } catch {
    return false
  }
}

export function jsonLayout(feed: FeedPlan, head: Buffer | undefined, refusals: Refusals): Layout {
  const { format, fields, protocol } = feed
  refusals.allowOnly(format, ['missingValue', 'encoding'])
  if (head && !isJsonLines(head))
    refusals.add(
      format,
      undefined,
      'Flink reads a file with one JSON object on each line, and this one has not',
    )
  const own = fields.filter(({ supplied }) => !supplied)
  for (const { path, terms } of own) {
    if (path.some((name, i) => name !== null && (!isPrintable(name) || (i > 0 && /['"\\]/.test(name)))))
      refusals.add(terms, 'runtimeName', 'Flink cannot spell this name')
  }
  function at([top, ...inner]: RawField['path']): string {
    const column = identifier(String(top))
    const path = jsonPathOf(inner)
    return inner.length === 0
      ? column
      : `COALESCE(JSON_VALUE(${column}, ${path}), JSON_QUERY(${column}, ${path}))`
  }
  const enclosing = own.flatMap(({ path }) => path.slice(1).map((_, i) => at(path.slice(0, i + 1))))
  return {
    columns: [...new Set(own.map(({ path }) => String(path[0])))],
    // The streaming parser would keep the fields that come before a fault in the syntax.
    options: {
      format: 'json',
      'json.ignore-parse-errors': 'true',
      'json.decode.json-parser.enabled': 'false',
    },
    conditions: enclosing.map((object) => `COALESCE(${object}, '{}') IS JSON OBJECT`),
    cellOf: ({ path }) => at(path),
    misreadings: (texts) => jsonMisreadings(texts, protocol.type === 'FileSource'),
  }
}
