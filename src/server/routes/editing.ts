import type { FastifyRequest } from 'fastify'
import { decodeFile } from '../../core/encoding.ts'
import { type Finding, ModelError } from '../../core/errors.ts'
import { PREFIXES } from '../../model/rdf/namespaces.ts'
import { type RdfNode, writeTurtle } from '../../model/rdf/write.ts'
import { allUnits, type Unit, unitNamed } from '../../units/catalogue.ts'
import { areConvertible } from '../../units/convert.ts'
import { everydayUnits, searchUnits } from '../../units/spellings.ts'
import type { Compiled } from '../compiler.ts'
import { treeOf, withFields } from '../draft-text.ts'
import { describeForms } from '../forms.ts'
import { checkFileName } from '../model-folder.ts'
import { overwritesOf } from '../overwrites.ts'
import { preview, readValues } from '../preview.ts'
import { latestLetters, previewLetters } from '../preview-letters.ts'
import { Refusal } from '../refusal.ts'
import { bytesOf, isJson, jsonOf, type Parts, queryOf, type Route, whileConnected } from './route.ts'

const MOST_UNITS = 30

const DRAFT = {
  takes: { 'text/turtle': 'The model. Nothing is saved.' },
  query: { file: 'The file that it would be saved as, which it stands in for.' },
}

function draftOf(request: FastifyRequest) {
  const file = checkFileName(queryOf(request).file ?? 'draft.ttl')
  return {
    file,
    text:
      isJson(request) && !file.endsWith('.jsonld')
        ? String(jsonOf(request).text ?? '')
        : decodeFile(bytesOf(request)),
  }
}

/** Turtle for nodes that the editor has built. */
export function turtleOf(nodes: unknown, prefixes: unknown = {}): string {
  try {
    return writeTurtle(nodes as RdfNode[], { ...PREFIXES, ...(prefixes as object) })
  } catch {
    throw new Refusal(400, 'these are not nodes as /api/parse gives them')
  }
}

function findUnits({ q, like }: Record<string, string | undefined>) {
  const source = like === undefined ? undefined : unitNamed(like)
  const fits = (unit: Unit) => !unit.deprecated && (!source || areConvertible(source, unit))
  const units = (q ? searchUnits(q) : [...everydayUnits(), ...(source ? allUnits() : [])]).filter(fits)
  const unique = [...new Map(units.map((unit) => [unit.name, unit])).values()]
  return unique
    .slice(0, MOST_UNITS)
    .map(({ name, symbol, labels }) => ({ name, symbol, label: labels[0] ?? name }))
}

export function editingRoutes({ compiler, supervisor, samples }: Parts): Route[] {
  async function checkDraft(
    request: FastifyRequest,
  ): Promise<{ findings: readonly Finding[]; sensors: string[]; compiled?: Compiled }> {
    const { file, text } = draftOf(request)
    try {
      await supervisor.update()
      if (request.socket.destroyed) throw new Refusal(400, 'the client has left')
      const compiled = await supervisor.folder.withKeptDraft(file, text)
      const names = compiled.plan.pipelines.flatMap(({ sensors }) => sensors.map(({ name }) => name))
      return { findings: [], sensors: names.filter((name) => compiled.fileOf(name) === file), compiled }
    } catch (error) {
      if (error instanceof ModelError)
        return { findings: withFields(error.findings, text, file), sensors: [] }
      throw error
    }
  }

  return [
    {
      method: 'POST',
      path: '/api/check',
      summary: 'Every problem of a model',
      ...DRAFT,
      answers: {
        200: 'Its `findings`, each with file, line, column and message, and the names of its `sensors`.',
      },
      async handle(request) {
        const { findings, sensors } = await checkDraft(request)
        return { findings, sensors }
      },
    },
    {
      method: 'POST',
      path: '/api/check-state',
      summary: "What saving a model would keep and drop of its streams' state. It alters nothing.",
      ...DRAFT,
      answers: {
        200: 'Its `findings`, `overwrites` (warnings about files), and `changes`: a `sensor`, `name`, `outcome`, `summary` and `reasons` for each input and each step that remembers.',
      },
      async handle(request) {
        const { findings, sensors, compiled } = await checkDraft(request)
        if (!compiled) return { findings, changes: [], overwrites: [] }
        const changes = compiled.plan.pipelines.flatMap((pipeline) => {
          const sensor = pipeline.sensors.find(({ name }) => sensors.includes(name))?.name
          return sensor
            ? supervisor.stateChanges(compiled, [sensor]).map((each) => ({ sensor, ...each }))
            : []
        })
        const overwrites = overwritesOf(
          compiled.plan,
          supervisor.folder.compiled.plan,
          sensors,
          compiler.root,
        )
        return { findings, changes, overwrites }
      },
    },
    {
      method: 'POST',
      path: '/api/preview',
      summary: 'Run a model on a sample of its source, with no sinks and no state',
      ...DRAFT,
      query: {
        ...DRAFT.query,
        sensor: 'Which of its sensors; the last, unless given.',
        sample: 'With `new`, the source is sampled again.',
      },
      answers: {
        200: 'Its `findings` or, if there are none, `records`, `events`, `deadLetters`, `counters` and `steps`.',
      },
      async handle(request, reply) {
        if (queryOf(request).sample === 'new') samples.forget()
        const { findings, sensors, compiled } = await checkDraft(request)
        const sensor = sensors.find((name) => name === queryOf(request).sensor) ?? sensors.at(-1)
        return {
          findings,
          sensors,
          ...(compiled && sensor && (await preview(compiled, sensor, samples, whileConnected(reply)))),
        }
      },
    },
    {
      method: 'POST',
      path: '/api/preview-values',
      summary: "Read one record from a model's source now",
      ...DRAFT,
      query: { ...DRAFT.query, sensor: 'Whose source.' },
      answers: { 200: 'Its `findings` or else the raw `values`, as text and by their names.' },
      async handle(request, reply) {
        const { findings, sensors, compiled } = await checkDraft(request)
        const { sensor = '' } = queryOf(request)
        if (!compiled || !sensors.includes(sensor)) return { findings }
        return { findings, values: await readValues(compiled, sensor, whileConnected(reply)) }
      },
    },
    {
      method: 'POST',
      path: '/api/preview-dead-letters',
      summary: "Try a served stream's latest dead letters against a model. They stay as they are.",
      ...DRAFT,
      query: { ...DRAFT.query, sensor: 'Whose dead letters.' },
      answers: {
        200: 'Its `findings` or else how many were `tried`, the `deadLetters` that they would be again, and a reason for each `untried` one.',
      },
      async handle(request) {
        const { findings, sensors, compiled } = await checkDraft(request)
        const { sensor = '' } = queryOf(request)
        if (!compiled || !sensors.includes(sensor)) return { findings }
        const served = supervisor.sensors().find((each) => each.sensor.name === sensor)
        const letters = served ? latestLetters(served.adapter, sensor) : []
        return { findings, ...(await previewLetters(compiled, sensor, letters, samples)) }
      },
    },
    {
      method: 'POST',
      path: '/api/parse',
      summary: "A model's statements as a tree, for editing",
      ...DRAFT,
      answers: {
        200: 'Its `nodes` and `prefixes`, and the number of `comments`, which the tree does not hold.',
        422: 'It is not Turtle.',
      },
      handle(request) {
        const { file, text } = draftOf(request)
        return treeOf(text, file, compiler.root)
      },
    },
    {
      method: 'POST',
      path: '/api/format',
      summary: 'Such a tree as Turtle',
      takes: { 'application/json': '`nodes` and `prefixes`.' },
      gives: ['text/turtle'],
      answers: { 200: 'The Turtle.' },
      handle(request, reply) {
        const { nodes, prefixes } = jsonOf(request)
        return reply.type('text/turtle; charset=utf-8').send(turtleOf(nodes, prefixes))
      },
    },
    {
      method: 'GET',
      path: '/api/forms',
      summary: "The ontology's classes with their terms, defaults and help",
      answers: { 200: 'An object with an entry for each class.' },
      handle: () => describeForms(compiler.vocabulary, compiler.catalogue),
    },
    {
      method: 'GET',
      path: '/api/units',
      summary: 'Find units',
      query: { q: 'A name or a symbol.', like: 'Only units that this one, such as DEG_F, converts to.' },
      answers: { 200: 'An array of `name`, `symbol` and `label`.' },
      handle: (request) => findUnits(queryOf(request)),
    },
  ]
}
