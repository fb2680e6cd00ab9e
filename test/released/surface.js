// What a program can depend on, as read from a checkout that has been built.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { Parser } from 'n3'

const ENTRIES = ['index', 'plugin', 'conformance/index']

/** Types too, which exist only in the source. */
function exportsOf(file) {
  const text = fs.readFileSync(file, 'utf8')
  const all = (pattern) => [...text.matchAll(pattern)].map((match) => match[1])
  return [
    ...all(/^export (?:type )?\{([^}]*)\}/gm).flatMap((list) => list.match(/\w+(?=\s*(,|$))/g)),
    ...all(/^export (?:async |abstract )?(?:const|function|class|type|interface) (\w+)/gm),
    ...all(/^export (?:type )?\* from '(.*)'/gm).flatMap((other) => exportsOf(path.join(file, '..', other))),
  ]
}

function flagsOf(root, command = []) {
  const help = execFileSync(process.execPath, [path.join(root, 'dist/src/cli/main.js'), ...command, '--help'])
  const [usage, commands = ''] = help.toString().split('\nCommands:\n')
  const flags = [...usage.matchAll(/^ {2}(-\w, )?(--[\w-]+)/gm)].flatMap(([, short, long]) => [
    long,
    short?.slice(0, 2),
  ])
  const names = [...commands.split('\n\n')[0].matchAll(/^ {2}([\w-]+)/gm)].map(([, name]) => name)
  return [
    ...flags.filter(Boolean).map((flag) => [...command, flag].join(' ')),
    ...names.filter((name) => name !== 'help').flatMap((name) => flagsOf(root, [...command, name])),
  ]
}

async function routesOf({ serve }, folder) {
  const server = await serve(folder, { port: 0, token: 'a-token-for-this-look' })
  const headers = { authorization: 'Bearer a-token-for-this-look' }
  const { paths } = await (await fetch(`${server.url}/api/openapi.json`, { headers })).json()
  await server.close()
  return Object.entries(paths).flatMap(([route, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters = [] }]) =>
      ['', ...parameters.map(({ name }) => ` ${name}`)].map((name) => `${method} ${route}${name}`),
    ),
  )
}

function termsOf(root) {
  const files = ['ontologies', 'adapters', 'src'].flatMap((folder) =>
    fs.readdirSync(path.join(root, folder), { recursive: true }).map((file) => path.join(root, folder, file)),
  )
  return files
    .filter((file) => file.endsWith('.ttl'))
    .flatMap((file) => new Parser().parse(fs.readFileSync(file, 'utf8')))
    .flatMap(({ subject, predicate, object }) =>
      predicate.value.endsWith('shacl#path') ? [object] : [subject],
    )
    .map(({ value }) => /^urn:streamconnect:(\w+)$/.exec(value)?.[1])
    .filter(Boolean)
}

export async function surfaceOf(root, emptyFolder) {
  const built = (entry) => import(pathToFileURL(path.join(root, `dist/src/${entry}.js`)))
  const surface = {
    flags: flagsOf(root),
    routes: await routesOf(await built('index'), emptyFolder),
    terms: termsOf(root),
  }
  for (const entry of ENTRIES) {
    surface[`names in ${entry}`] = exportsOf(path.join(root, `src/${entry}.ts`))
    surface[`values in ${entry}`] = Object.keys(await built(entry))
  }
  return Object.fromEntries(
    Object.entries(surface).map(([part, names]) => [part, [...new Set(names)].sort()]),
  )
}
