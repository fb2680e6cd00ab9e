import type { RawField } from '../../../core/format.ts'
import type { FeedPlan } from '../../../plan/plan.ts'
import type { Context } from '../context.ts'
import { isoTextOf, millisecondsOf } from '../expressions/times.ts'
import { UNKNOWN } from '../refusals.ts'
import { identifier, isPrintable, matches, type Options, stop, text } from '../sql.ts'
import type { SourceConnector } from './index.ts'
import { CONNECTION_TERMS, connection, type KafkaSettings } from './kafka-connection.ts'

interface SourceSettings extends KafkaSettings {
  readonly group?: string
  readonly start: 'Earliest' | 'Latest'
  readonly startTime?: number
  readonly partitionTimeout: number
}

const HEADER = 'kafka.header.'
const KEY = 'kafka.key'
export const PARTITION = 'kafka.partition'

/** Whether a feed with a window is a Kafka data set in which events can be late. */
export const isTopicWithTolerance = ({ protocol, finite, ordered }: FeedPlan) =>
  protocol.type === 'KafkaSource' && finite && !ordered

/** By the name of the raw property. No property of the value can have one of these names. */
const COLUMNS: Readonly<Record<string, string | undefined>> = {
  [KEY]: 'STRING',
  'kafka.timestamp': "TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'",
  'kafka.topic': "STRING METADATA FROM 'topic'",
  [PARTITION]: "INT METADATA FROM 'partition'",
  'kafka.offset': "BIGINT METADATA FROM 'offset'",
  [HEADER]: "MAP<STRING, BYTES> METADATA FROM 'headers'",
}

const columnFor = ({ name }: RawField) => (name.startsWith(HEADER) ? HEADER : name)

/** Flink would make one text of all bytes that are not UTF-8. */
const readable = (cell: string) =>
  `CASE WHEN ${matches(cell, String.raw`\ufffd`)} THEN ${stop('a key or header is not UTF-8', cell, 'STRING')} ELSE ${cell} END`

function supply(field: RawField, { refusals }: Context) {
  const { name, type, terms } = field
  const column = identifier(columnFor(field))
  if (!COLUMNS[columnFor(field)]) return refusals.add(terms, 'runtimeName', UNKNOWN)
  if (name === KEY) return { cell: readable(column) }
  if (name.startsWith(HEADER))
    return { cell: readable(`CAST(${column}[${text(name.slice(HEADER.length))}] AS STRING)`) }
  if (name !== 'kafka.timestamp') return { cell: `CAST(${column} AS STRING)` }
  const time = `NULLIF(${millisecondsOf(column)}, -1)`
  const isAsGiven = type === 'dateTime' && !terms.unit && !terms.timeFormat
  return { cell: isoTextOf(time), value: isAsGiven ? time : undefined }
}

function startOf({ group, start, startTime }: SourceSettings, { hasWindow, since }: Context): Options {
  // A window that starts after `since` is published as whole, so it must miss nothing while the job is not yet there.
  const time = startTime ?? (start === 'Latest' && hasWindow ? since : undefined)
  if (time !== undefined)
    return { 'scan.startup.mode': 'timestamp', 'scan.startup.timestamp-millis': `${time}` }
  if (group === undefined || hasWindow) return { 'scan.startup.mode': `${start.toLowerCase()}-offset` }
  return { 'scan.startup.mode': 'group-offsets', 'properties.auto.offset.reset': start.toLowerCase() }
}

export function kafkaSource(feed: FeedPlan, context: Context): SourceConnector {
  const { protocol, finite, fields } = feed
  const settings = protocol as SourceSettings
  const { refusals, hasWindow } = context
  refusals.allowOnly(settings, [...CONNECTION_TERMS, 'group', 'start', 'startTime', 'partitionTimeout'])
  if (!isPrintable(settings.group ?? '')) refusals.add(settings, 'group', 'Flink cannot spell it')
  const names = new Set(fields.filter(({ supplied }) => supplied).map(columnFor))
  if (hasWindow && isTopicWithTolerance(feed)) names.add(PARTITION)
  const watermark = {
    'scan.watermark.emit.strategy': 'on-event',
    'scan.watermark.idle-timeout': finite ? undefined : `${Math.max(1, settings.partitionTimeout)} ms`,
  }
  return {
    options: {
      ...connection(settings, context),
      'properties.group.id': settings.group,
      'properties.isolation.level': 'read_committed',
      ...startOf(settings, context),
      'scan.bounded.mode': finite ? 'latest-offset' : undefined,
    },
    tableOptions: {
      ...(hasWindow && watermark),
      ...(names.has(KEY) && { 'key.format': 'raw', 'key.fields': KEY, 'value.fields-include': 'EXCEPT_KEY' }),
    },
    watchOptions: { 'properties.commit.offsets.on.checkpoint': 'false' },
    columns: [...names].map((name) => `${identifier(name)} ${COLUMNS[name]}`),
    supply: (field) => supply(field, context),
  }
}
