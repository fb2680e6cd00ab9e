// Compiles the source into a few files. Node takes longer to load 400 modules than to read a model and start it.
import path from 'node:path'
import { build } from 'rolldown'

/** What the package exports or starts, and what the other scripts import. */
const ENTRIES = [
  'src/cli/main',
  'src/index',
  'src/plugin',
  'src/conformance/index',
  'src/store/verify',
  'src/api/load',
  'src/model/vocabulary',
  'src/units/catalogue',
  'src/units/fraction',
]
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

await build({
  input: Object.fromEntries(ENTRIES.map((entry) => [entry, `${entry}.ts`])),
  platform: 'node',
  external: (specifier) =>
    !specifier.startsWith('.') && !path.isAbsolute(specifier) && !specifier.endsWith('.ts'),
  plugins: [ownUrls],
  output: { dir: 'dist', chunkFileNames: 'chunks/[name]-[hash].js' },
})
