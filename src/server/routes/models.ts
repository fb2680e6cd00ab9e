import type { FastifyRequest } from 'fastify'
import { decodeFile } from '../../core/encoding.ts'
import type { Finding } from '../../core/errors.ts'
import { withFields } from '../draft-text.ts'
import { type Conditions, checkFileName, etagOf } from '../model-folder.ts'
import { Refusal } from '../refusal.ts'
import { bytesOf, nameIn, type Parts, type Route } from './route.ts'

const conditionsOf = ({ headers }: FastifyRequest): Conditions => ({
  ifMatch: headers['if-match'],
  ifNoneMatch: headers['if-none-match'],
})

const mediaTypeOf = (file: string) =>
  file.endsWith('.jsonld')
    ? 'application/ld+json'
    : /\.(rdf|owl)$/.test(file)
      ? 'application/rdf+xml'
      : 'text/turtle'

export function modelRoutes({ supervisor }: Parts): Route[] {
  const { folder, memory } = supervisor
  function sensorsByFile(): Map<string, string[]> {
    const byFile = new Map<string, string[]>()
    for (const { sensor, adapter } of supervisor.sensors()) {
      const file = adapter.compiled.fileOf(sensor.name)
      byFile.set(file, [...(byFile.get(file) ?? []), sensor.name])
    }
    return byFile
  }
  /** The overview asks every second, so each file's are placed in the forms once. */
  const placed = new WeakMap<readonly Finding[], readonly Finding[]>()
  function findingsOf(file: string): readonly Finding[] {
    const found = folder.findings.get(file)
    if (found && !placed.has(found)) placed.set(found, withFields(found, folder.texts.get(file) ?? '', file))
    return (found && placed.get(found)) ?? []
  }
  const describeFile = (file: string, byFile = sensorsByFile()) => ({
    file,
    sensors: byFile.get(file) ?? [],
    findings: findingsOf(file),
    fromApi: memory.fromApi.has(file),
  })

  return [
    {
      method: 'GET',
      path: '/api/models',
      summary: 'The model files, each with its sensors and its problems',
      answers: { 200: 'An array with an object for each file.' },
      handle() {
        const byFile = sensorsByFile()
        return [...new Set([...folder.texts.keys(), ...folder.findings.keys()])].map((file) =>
          describeFile(file, byFile),
        )
      },
    },
    {
      method: 'GET',
      path: '/api/models/:name',
      summary: 'A model file as it is on disk',
      gives: ['text/turtle'],
      answers: { 200: 'Its text, with an ETag.', 404: 'There is no such file.' },
      async handle(request, reply) {
        const file = checkFileName(nameIn(request))
        await supervisor.update()
        const text = folder.texts.get(file)
        if (text === undefined) throw new Refusal(404, `there is no model file ${file}`)
        return reply
          .header('etag', etagOf(text))
          .type(`${mediaTypeOf(file)}; charset=utf-8`)
          .send(text)
      },
    },
    {
      method: 'PUT',
      path: '/api/models/:name',
      summary: 'Check a model, save it and run it. If-Match and If-None-Match: * guard against overwriting.',
      takes: { 'text/turtle': 'The model.' },
      answers: {
        200: 'It is replaced.',
        201: 'It is created.',
        412: 'The file is not as the condition says.',
        422: 'Its `findings`. Nothing is saved.',
      },
      async handle(request, reply) {
        const file = checkFileName(nameIn(request))
        const text = decodeFile(bytesOf(request))
        await supervisor.update(() => {
          reply.code(folder.texts.has(file) ? 200 : 201)
          return folder.save(file, text, conditionsOf(request))
        })
        return reply.header('etag', etagOf(text)).send(describeFile(file))
      },
    },
    {
      method: 'DELETE',
      path: '/api/models/:name',
      summary: 'Stop a model and delete its file',
      answers: {
        204: 'It is gone.',
        404: 'There is no such file.',
        409: 'Other models need it.',
        412: 'If-Match is stale.',
      },
      async handle(request, reply) {
        const file = checkFileName(nameIn(request))
        await supervisor.remove(file, conditionsOf(request))
        return reply.code(204).send()
      },
    },
  ]
}
