// Whatever a plugin throws bears its name, and costs one record or one pipeline, never the process.
import type { Catalogue, Plugin } from '../../core/catalogue.ts'
import { BusyError, FatalError, messageOf, notAPromise, Unusable, UsageError } from '../../core/errors.ts'
import type {
  Decoder,
  Encoding,
  Footer,
  FormatDefinition,
  FormatSettings,
  RowWriter,
} from '../../core/format.ts'
import type { SinkDefinition } from '../../core/sink.ts'
import type { SourceDefinition } from '../../core/source.ts'

/** The methods that are asked while a model is planned. */
const PLANNING = ['check', 'provides', 'explain', 'label', 'needs', 'terms']

/** A fault in the code itself, which no retry will mend. Those of the network and the system have a code or cause. */
const isBug = (error: unknown) =>
  [TypeError, ReferenceError, RangeError, SyntaxError].some((kind) => error instanceof kind) &&
  !(error as Error).cause &&
  !('code' in (error as Error))

function named(owner: string, error: unknown, isFatal = error instanceof FatalError || isBug(error)): Error {
  const message = `${owner}: ${messageOf(error)}`
  if (isFatal) return new FatalError(message, { cause: error })
  return error instanceof BusyError
    ? new BusyError(message, error.milliseconds)
    : new Error(message, { cause: error })
}

async function naming<Result>(
  owner: string,
  work: () => Promise<Result>,
  isFatal?: boolean,
): Promise<Result> {
  try {
    return await work()
  } catch (error) {
    throw named(owner, error, isFatal)
  }
}

async function* namingEach<Item>(owner: string, start: () => AsyncIterable<Item>, signal: AbortSignal) {
  try {
    yield* start()
  } catch (error) {
    throw error === signal.reason ? error : named(owner, error)
  }
}

/** As a plain object that can be spread, even if it is an instance of a class. */
function membersOf<Part extends object>(part: Part): Part {
  const members: Record<string, unknown> = {}
  for (let level = part; level && level !== Object.prototype; level = Object.getPrototypeOf(level)) {
    for (const name of Object.getOwnPropertyNames(level).filter((each) => each !== 'constructor')) {
      const member = part[name as keyof Part]
      members[name] = typeof member === 'function' ? member.bind(part) : member
    }
  }
  return members as Part
}

function whilePlanning<Definition extends object>(owner: string, definition: Definition): Definition {
  const guarded = Object.entries(membersOf(definition)).map(([name, member]) => {
    const ask = (...args: unknown[]) => {
      try {
        return notAPromise(member(...args), 'it')
      } catch (error) {
        throw new UsageError(`${owner} failed in ${name}: ${messageOf(error)}`)
      }
    }
    return [name, PLANNING.includes(name) && typeof member === 'function' ? ask : member]
  })
  return Object.fromEntries(guarded)
}

const containSource = (owner: string, definition: SourceDefinition): SourceDefinition => ({
  ...whilePlanning(owner, definition),
  url: definition.url && whilePlanning(owner, definition.url),
  endpoints:
    definition.endpoints &&
    ((settings, context, signal) =>
      namingEach(
        owner,
        () => (definition as Required<SourceDefinition>).endpoints(settings, context, signal),
        signal,
      )),
  discover: definition.discover && ((...given) => naming(owner, async () => definition.discover?.(...given))),
  async create(...given) {
    const source = await naming(owner, () => definition.create(...given), true)
    return {
      ...membersOf(source),
      read: (reading) => namingEach(owner, () => source.read(reading), reading.signal),
    }
  },
})

const containSink = (owner: string, definition: SinkDefinition): SinkDefinition => ({
  ...whilePlanning(owner, definition),
  url: definition.url && whilePlanning(owner, definition.url),
  async create(settings, context) {
    const sink = await naming(owner, () => definition.create(settings, context), true)
    return {
      ...membersOf(sink),
      open: (head, footer) => naming(owner, () => sink.open(head, footer)),
      write: (parcels, sequence) => naming(owner, async () => (await sink.write(parcels, sequence)) ?? []),
      close: () => naming(owner, () => sink.close()),
    }
  },
})

const fatalIn =
  (owner: string, part: string) =>
  <Result>(work: () => Result) => {
    try {
      return notAPromise(work(), part)
    } catch (error) {
      throw named(owner, error, true)
    }
  }

/** A decoder that throws may have left a row half written, which must not be published. So its pipeline stops. */
function containDecoder(owner: string, decoder: Decoder): Decoder {
  const fatally = fatalIn(owner, 'a decoder')
  return {
    open(document) {
      const reader = fatally(() => decoder.open(document))
      return {
        write: (bytes) => fatally(() => reader.write(bytes)),
        end: () => fatally(() => reader.end()),
        drain: () => fatally(() => reader.drain?.() ?? false),
      }
    },
  }
}

/** An event that cannot be encoded is undeliverable. Any other throw is no one event's fault, and stops the pipeline. */
const containEncoding = (owner: string, encoding: Encoding<FormatSettings>): Encoding<FormatSettings> => ({
  ...whilePlanning(owner, encoding),
  async create(settings, schema, medium) {
    const encoder = await naming(owner, () => encoding.create(settings, schema, medium), true)
    if (encoder instanceof Unusable) return encoder
    const fatally = fatalIn(owner, 'an encoder')
    const { head, footer: own } = encoder
    const footer: Footer | undefined = own && {
      add: (state, part) => fatally(() => own.add(state, part)),
      bytes: (state) => fatally(() => own.bytes(state)),
    }
    if ('encodeRows' in encoder)
      return { head, footer, encodeRows: (rows, refuse) => fatally(() => encoder.encodeRows(rows, refuse)) }
    return {
      ...membersOf(encoder),
      footer,
      encode(event, json) {
        try {
          return notAPromise(encoder.encode(event, json), 'encode')
        } catch (error) {
          return new Unusable(named(owner, error).message)
        }
      },
    }
  },
})

const containFormat = (owner: string, definition: FormatDefinition): FormatDefinition => ({
  ...whilePlanning(owner, definition),
  encoding: definition.encoding && containEncoding(owner, definition.encoding),
  async create(settings, fields, rows: RowWriter, context) {
    const decoder = await naming(
      owner,
      () => definition.create(settings, fields, rows, { ...context, owner }),
      true,
    )
    return containDecoder(owner, decoder)
  },
})

export function contain({ name, terms, sources, sinks, formats, agents }: Plugin): Catalogue {
  const each = <Definition>(
    role: string,
    definitions: Readonly<Record<string, Definition>> | undefined,
    wrap: (owner: string, definition: Definition) => Definition,
  ) =>
    Object.fromEntries(
      Object.entries(definitions ?? {}).map(([type, one]) => [
        type,
        wrap(`the ${role} ${type} of the plugin ${name}`, one),
      ]),
    )
  return {
    terms,
    sources: each('protocol', sources, containSource),
    sinks: each('sink', sinks, containSink),
    formats: each('format', formats, containFormat),
    agents: each('agent', agents, (owner, agent) => ({ ...whilePlanning(owner, agent), plugin: name })),
  }
}
