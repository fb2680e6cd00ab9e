import path from 'node:path'
import type { FastifyRequest } from 'fastify'
import { withNamedLevels } from '../../../adapters/mqtt/address.ts'
import { discover } from '../../api/discover.ts'
import { credentialsIn, protocolText, sourceAt } from '../../api/guess-source.ts'
import { checkProbe, probeText } from '../../api/probe.ts'
import { ModelError } from '../../core/errors.ts'
import { SILENT } from '../../core/log.ts'
import type { Guess, Hints } from '../../guess/index.ts'
import { decodedSample } from '../../guess/plugin-format.ts'
import { SC } from '../../model/rdf/namespaces.ts'
import type { RdfNode, RdfValue } from '../../model/rdf/write.ts'
import { systemClock } from '../../runtime/system-clock.ts'
import { guessApart } from '../guess-apart.ts'
import { HINTS, hintsIn } from '../hints.ts'
import { leavesRowsOut, plainTable } from '../plain-table.ts'
import { Refusal } from '../refusal.ts'
import { UPLOADS, Uploads } from '../uploads.ts'
import { turtleOf } from './editing.ts'
import { bytesOf, isJson, jsonOf, type Parts, queryOf, type Route } from './route.ts'

type Query = ReturnType<typeof queryOf>

const LARGEST_UPLOAD = 256 << 20

/** The name of the graph that a protocol is checked in. It is compiled alone. */
const PROBE = '(source).ttl'

/** A node as the object of one of our terms. */
function written(term: string, node: unknown): string {
  const turtle = turtleOf([{ statements: [[SC + term, node]] }])
  return turtle.slice(turtle.indexOf(`sc:${term} [`) + `sc:${term} `.length).replace(/ \.\n$/, '')
}

function nodeIn(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    throw new Refusal(400, 'format must be the JSON of a node as /api/parse gives it')
  }
}

/** Names the wildcards of a form's MQTT topics, as those of a URL are, so that devices are told apart. */
function withNamedWildcards(protocol: unknown): unknown {
  const { statements = [] } = protocol as RdfNode
  const termOf = (value: RdfValue) => ('kind' in value ? value.value : '')
  if (!statements.some(([, value]) => termOf(value) === `${SC}Mqtt`)) return protocol
  return {
    statements: statements.map(([term, value]) => [
      term,
      term === `${SC}topic` ? { ...value, value: withNamedLevels(termOf(value)) } : value,
    ]),
  }
}

export function guessRoutes({ compiler, samples, supervisor, clock }: Parts): Route[] {
  const uploads = new Uploads(compiler, supervisor.folder)

  function protocolFor(source: string, kind: string): string {
    const { catalogue } = compiler
    const { terms } = sourceAt(source, {}, catalogue, credentialsIn())
    const { streamTerms } = catalogue.sources[terms.type]
    return protocolText({ ...terms, ...(kind === 'DataStream' && streamTerms) }, catalogue)
  }

  function sourceOf(request: FastifyRequest) {
    const { upload, ...query } = queryOf(request)
    const isUpload = upload !== undefined || !isJson(request)
    const {
      name = 'sensor',
      kind: stated,
      source,
      protocol,
      format,
    } = isUpload
      ? ({
          ...query,
          protocol: undefined,
          format: query.format && nodeIn(query.format),
          source: uploads.save(upload ?? 'sample', bytesOf(request)),
        } as Record<string, unknown>)
      : jsonOf(request)
    const isRemote = typeof source !== 'string' || source.includes('://')
    const kind = stated ?? (isRemote ? 'DataStream' : 'DataSet')
    if (kind !== 'DataSet' && kind !== 'DataStream')
      throw new Refusal(400, 'kind must be DataSet or DataStream')
    if (typeof source !== 'string' && !protocol)
      throw new Refusal(400, 'give a source, a protocol, or a file to upload')
    // Written once as it is, which refuses what is no node.
    if (typeof source !== 'string') written('protocol', protocol)
    return {
      upload: isUpload ? (source as string) : undefined,
      name: String(name),
      kind,
      protocol:
        typeof source === 'string'
          ? protocolFor(source, kind)
          : written('protocol', withNamedWildcards(protocol)),
      statedFormat: format ? written('format', format) : undefined,
    } as const
  }

  /** The protocol and format are checked as any model from the API is, before anything connects. */
  async function guessFor(source: ReturnType<typeof sourceOf>, hints: Hints, query: Query) {
    const compiled = await compiler.compile(new Map([[PROBE, probeText(source)]]), [PROBE])
    const catalogue = compiler.trust.guarding(compiler.catalogue)
    const { protocol, format } = checkProbe(compiled.model, catalogue)
    const subject = { ...source, ...hints, isForForm: query.all !== 'true' }
    const registers = query.registers && path.resolve(compiler.root, query.registers)
    if (registers) compiler.trust.file(registers)
    const context = { catalogue, guard: compiler.trust, clock: systemClock, log: SILENT }
    const { guess, added, folders } = await discover(protocol, subject, context, { wait: 10, registers })
    if (guess) return { ...guess, folders }
    const sample = await samples.take(protocol, { fields: [] }, catalogue, query.sample !== 'kept')
    if (sample.length === 0)
      throw new Refusal(
        422,
        'nothing arrived within ten seconds. Check the address, and that something is sending',
      )
    const decoded = format ? decodedSample(sample, catalogue.formats[format.type], format) : sample
    return guessApart(decoded, { ...subject, ...added, source: catalogue.sources[protocol.type] })
  }

  async function tableFor(source: ReturnType<typeof sourceOf>, bytes: Buffer, guessing: Promise<Guess>) {
    const guess = await guessing.catch(() => undefined)
    return guess && !leavesRowsOut(guess) ? guess : (plainTable(bytes, source.protocol) ?? guessing)
  }

  return [
    {
      method: 'POST',
      path: '/api/guess',
      summary: 'Sample a source, or take an uploaded file, and guess its model',
      query: {
        upload: `The name of the file in the body. It is saved in ${UPLOADS}/.`,
        name: "With an upload, the sensor's name.",
        format: "With an upload, a plugin's format, as the JSON of its node.",
        sample: 'With `kept`, a recent sample of this source serves again.',
        table: 'With `true`, the upload is a lookup table or a list of devices, which may be all text.',
        all: "With `true`, all of an OPC UA server's variables, and their `folders`. Otherwise the first few.",
        registers: "The path of an upload that lists a Modbus device's registers.",
        ...HINTS,
      },
      takes: {
        'application/json':
          "`source` (a URL, or a path in the folder) or `protocol` (a node as /api/parse gives it), `name`, `kind` (DataStream or DataSet), and a plugin's `format` (a node).",
        'application/octet-stream': 'A file.',
      },
      largestBody: LARGEST_UPLOAD,
      answers: {
        200: 'The model as `turtle`, and the `doubts`, each with its `line` and the parameter that would settle it as `hint`. For an upload, its path as `upload`.',
        422: 'The source is refused, or gives nothing to go by.',
      },
      async handle(request) {
        const hints = hintsIn(queryOf(request))
        await supervisor.update()
        uploads.sweep(clock.now())
        const source = sourceOf(request)
        const guessing = guessFor(source, hints, queryOf(request)).catch((error) => {
          throw error instanceof ModelError
            ? new Refusal(422, error.findings.map(({ message }) => message).join('\n'))
            : error
        })
        const isTable = source.upload && queryOf(request).table === 'true'
        const guess = await (isTable ? tableFor(source, bytesOf(request), guessing) : guessing)
        return { ...guess, upload: source.upload }
      },
    },
    {
      method: 'POST',
      path: '/api/uploads',
      summary: `Save a file in ${UPLOADS}/ for a model to name, such as a certificate`,
      query: { upload: 'Its name.' },
      takes: { 'application/octet-stream': 'The file.' },
      answers: { 200: 'Its path, as `upload`.' },
      handle: (request) => ({ upload: uploads.save(queryOf(request).upload ?? '', bytesOf(request), 0o600) }),
    },
    {
      method: 'DELETE',
      path: '/api/uploads',
      summary: 'Remove an upload that no model reads. Those that are a day old go by themselves.',
      query: { upload: 'Its path, as /api/guess gave it.' },
      answers: { 204: 'It is gone, unless a model reads it.' },
      async handle(request, reply) {
        await supervisor.update()
        uploads.sweep(clock.now(), queryOf(request).upload)
        return reply.code(204).send()
      },
    },
  ]
}
