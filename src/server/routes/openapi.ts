// The OpenAPI document, made from what each route says of itself.
import { createRequire } from 'node:module'
import type { Route } from './route.ts'

const entriesTo = <Value>(
  entries: Readonly<Record<string, string>>,
  make: (text: string, name: string) => Value,
) => Object.fromEntries(Object.entries(entries).map(([name, text]) => [name, make(text, name)]))

function operationOf({
  path,
  summary,
  query = {},
  takes,
  answers,
  gives = ['application/json'],
  isOpen,
}: Route) {
  const schema = { type: 'string' }
  const isContent = (status: string) => status.startsWith('2') && status !== '204'
  return {
    summary,
    security: isOpen ? [] : undefined,
    parameters: [
      ...(path.includes(':name') ? [{ name: 'name', in: 'path', required: true, schema }] : []),
      ...Object.entries(query).map(([name, description]) => ({ name, in: 'query', description, schema })),
    ],
    requestBody: takes && {
      required: true,
      content: entriesTo(takes, (description) => ({ schema: { description } })),
    },
    responses: entriesTo(
      { ...answers, ...(!isOpen && { 401: 'The token is missing or wrong.' }) },
      (description, status) => ({
        description,
        content: isContent(status) ? Object.fromEntries(gives.map((type) => [type, {}])) : undefined,
      }),
    ),
  }
}

export function describeApi(routes: readonly Route[]) {
  const paths: Record<string, object> = {}
  for (const route of routes) {
    const path = route.path.replace(':name', '{name}')
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) }
  }
  const { version } = createRequire(import.meta.url)('streamconnect/package.json')
  return {
    openapi: '3.1.0',
    info: {
      title: 'streamconnect',
      version,
      description: 'A refusal is a JSON object with an `error`, and `findings` if it is about a model.',
    },
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    security: [{ token: [] }],
    paths,
  }
}
