// Compiles the source into a few files, with the Turtle and tables that they read beside them.
// Node takes longer to load 400 modules than to read a model and start it.
import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'rolldown'
import { globSync } from 'tinyglobby'
import { addCodeCache } from './code-cache.mjs'

/** What the package exports or starts, and what the other scripts import. */
const ENTRIES = [
  'src/cli/main',
  'src/index',
  'src/plugin',
  'src/conformance/index',
  'src/server/guess-worker',
  'src/api/load',
  'src/model/term-file',
  'src/model/vocabulary',
  'src/units/catalogue',
  'src/units/fraction',
]
/** The check of a state folder is a process of its own and needs little, so it is one file with all that it imports. */
const VERIFIER = 'src/store/verify'
const DIST = '__DIST__'

/** Each module keeps the URL that it would have as a file of its own, and so finds the Turtle beside it. */
const ownUrls = {
  name: 'own-urls',
  transform(code, file) {
    const own = path.relative('.', file).replaceAll(path.sep, '/').replace(/\.ts$/, '.js')
    return code.replaceAll('import.meta.url', `new URL('${DIST}/${own}', import.meta.url).href`)
  },
  renderChunk: (code, { fileName }) =>
    code.replaceAll(DIST, path.posix.relative(path.posix.dirname(fileName), '.')),
}

function bundle(entries, { codeSplitting, write = true } = {}) {
  return build({
    input: Object.fromEntries(entries.map((entry) => [entry, `${entry}.ts`])),
    platform: 'node',
    external: (specifier) =>
      !specifier.startsWith('.') && !path.isAbsolute(specifier) && !specifier.endsWith('.ts'),
    preserveEntrySignatures: 'allow-extension',
    treeshake: { moduleSideEffects: false },
    plugins: [ownUrls],
    write,
    output: {
      dir: 'dist',
      chunkFileNames: 'chunks/[name]-[hash].js',
      comments: false,
      // V8 holds a source that is all ASCII in half the memory.
      minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
      codeSplitting,
    },
  })
}

/** The modules that every command loads, beside the command line's own. They become one file. */
async function findCore() {
  const { output } = await bundle([ENTRIES[0]], { write: false })
  const loaded = new Set(output.filter(({ isEntry }) => isEntry))
  for (const { imports } of loaded)
    for (const chunk of output) if (imports.includes(chunk.fileName)) loaded.add(chunk)
  return new Set([...loaded].flatMap(({ moduleIds }) => moduleIds).filter((file) => !/src.cli/.test(file)))
}

const core = await findCore()
const group = { name: 'core', test: (file) => core.has(file), includeDependenciesRecursively: false }
const { output } = await bundle(ENTRIES, { codeSplitting: { groups: [group] } })
addCodeCache(path.join('dist', output.find(({ name }) => name === group.name).fileName))
await bundle([VERIFIER], { codeSplitting: false })

const turtle = globSync(['ontologies/*.ttl', '{src,adapters}/**/*.ttl']).sort()
for (const file of [...turtle, ...globSync('src/**/*.tsv')]) fs.cpSync(file, path.join('dist', file))
const { writeParsedCopy } = await import('../dist/src/model/term-file.js')
writeParsedCopy(turtle.map((file) => pathToFileURL(path.join('dist', file))))
