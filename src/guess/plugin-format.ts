// A plugin's format cannot be told from its bytes. Once it is named, its records are guessed as those of JSON are.
import { messageOf, notAPromise, UsageError } from '../core/errors.ts'
import type { FormatDefinition, FormatSettings } from '../core/format.ts'
import type { MessageFormat } from '../formats/message.ts'
import type { SampledDocument } from '../runtime/sample.ts'

const asLine = (record: unknown) =>
  JSON.stringify(record, (_, value) => (typeof value === 'bigint' ? `${value}` : value))

/** The sample as JSON Lines, without the messages that the format rejects. */
export function decodedSample(
  sample: readonly SampledDocument[],
  definition: FormatDefinition & Partial<Pick<MessageFormat<FormatSettings>, 'decode'>>,
  settings: FormatSettings,
): SampledDocument[] {
  const { decode } = definition
  if (!decode)
    throw new UsageError(
      `${settings.type} reads only what a model describes, so its properties cannot be guessed. Write its model by hand`,
    )
  let problem = 'the sample holds no whole message'
  const decoded = sample.flatMap((each) => {
    if (each.flaw || !each.isWhole) return []
    try {
      const records = [notAPromise(decode.call(definition, each.bytes, settings), 'decode')].flat()
      return { ...each, bytes: Buffer.from(records.map(asLine).join('\n')) }
    } catch (error) {
      problem = messageOf(error)
      return []
    }
  })
  if (decoded.length === 0) throw new UsageError(`${settings.type} reads none of the sample: ${problem}`)
  return decoded
}
