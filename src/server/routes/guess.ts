import fs from 'node:fs'
import path from 'node:path'
import type { FastifyRequest } from 'fastify'
import { discover } from '../../api/discover.ts'
import { credentialsIn, protocolText, sourceAt } from '../../api/guess-source.ts'
import { checkProbe, probeText } from '../../api/probe.ts'
import { ModelError } from '../../core/errors.ts'
import { SILENT } from '../../core/log.ts'
import type { Hints } from '../../guess/index.ts'
import { decodedSample } from '../../guess/plugin-format.ts'
import { SC } from '../../model/rdf/namespaces.ts'
import { systemClock } from '../../runtime/system-clock.ts'
import { writeAtomically } from '../files.ts'
import { guessApart } from '../guess-apart.ts'
import { HINTS, hintsIn } from '../hints.ts'
import { Refusal } from '../refusal.ts'
import { turtleOf } from './editing.ts'
import { bytesOf, isJson, jsonOf, type Parts, queryOf, type Route } from './route.ts'

const LARGEST_UPLOAD = 256 << 20
const UPLOADS = 'data'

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

export function guessRoutes({ compiler, samples }: Parts): Route[] {
  /** Saves it under a name that holds nothing else, and gives its path in the folder. */
  function saveUpload(given: string, bytes: Buffer): string {
    const name =
      path
        .basename(given)
        .replace(/[^\p{L}\p{N}_.-]/gu, '_')
        .replace(/^\.+/, '')
        .slice(-100) || 'sample'
    for (let copy = 1; ; copy++) {
      const relative = `${UPLOADS}/${copy > 1 ? `${copy}-` : ''}${name}`
      const file = path.join(compiler.root, relative)
      compiler.trust.file(file)
      if (!fs.existsSync(file)) writeAtomically(file, bytes)
      if (fs.readFileSync(file).equals(bytes)) return relative
    }
  }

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
          source: saveUpload(upload ?? 'sample', bytesOf(request)),
        } as Record<string, unknown>)
      : jsonOf(request)
    const isRemote = typeof source !== 'string' || source.includes('://')
    const kind = stated ?? (isRemote ? 'DataStream' : 'DataSet')
    if (kind !== 'DataSet' && kind !== 'DataStream')
      throw new Refusal(400, 'kind must be DataSet or DataStream')
    if (typeof source !== 'string' && !protocol)
      throw new Refusal(400, 'give a source, a protocol, or a file to upload')
    return {
      name: String(name),
      kind,
      protocol: typeof source === 'string' ? protocolFor(source, kind) : written('protocol', protocol),
      statedFormat: format ? written('format', format) : undefined,
    } as const
  }

  /** The protocol and format are checked as any model from the API is, before anything connects. */
  async function guessFor(source: ReturnType<typeof sourceOf>, hints: Hints) {
    const compiled = await compiler.compile(new Map([[PROBE, probeText(source)]]), [PROBE])
    const catalogue = compiler.trust.guarding(compiler.catalogue)
    const { protocol, format } = checkProbe(compiled.model, catalogue)
    const subject = { ...source, ...hints, isForForm: true }
    const context = { catalogue, guard: compiler.trust, clock: systemClock, log: SILENT }
    const { guess: discovered, added } = await discover(protocol, subject, context, { wait: 10 })
    if (discovered) return discovered
    const sample = await samples.take(protocol, { fields: [] }, catalogue, true)
    if (sample.length === 0)
      throw new Refusal(
        422,
        'nothing arrived within ten seconds. Check the address, and that something is sending',
      )
    const decoded = format ? decodedSample(sample, catalogue.formats[format.type], format) : sample
    return guessApart(decoded, { ...subject, ...added, source: catalogue.sources[protocol.type] })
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
        ...HINTS,
      },
      takes: {
        'application/json':
          "`source` (a URL, or a path in the folder) or `protocol` (a node as /api/parse gives it), `name`, `kind` (DataStream or DataSet), and a plugin's `format` (a node).",
        'application/octet-stream': 'A file.',
      },
      largestBody: LARGEST_UPLOAD,
      answers: {
        200: 'The model as `turtle`, and the `doubts`, each with its `line` and the parameter that would settle it as `hint`.',
        422: 'The source is refused, or gives nothing to go by.',
      },
      async handle(request) {
        const hints = hintsIn(queryOf(request))
        return guessFor(sourceOf(request), hints).catch((error) => {
          throw error instanceof ModelError
            ? new Refusal(422, error.findings.map(({ message }) => message).join('\n'))
            : error
        })
      },
    },
  ]
}
