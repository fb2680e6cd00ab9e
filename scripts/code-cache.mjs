// Node 20 has no compile cache for modules, and parsing the core chunk is a fifth of each start. So the chunk becomes
// a script with V8's cache beside it, and a small module of the same exports takes its place.
import assert from 'node:assert'
import { hash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import vm from 'node:vm'

const IMPORT = /^import (\w+)?(?:, )?(\{.*\})? from ("[^."][^"]*");$/gm
const EXPORTS = /^export \{ (.*) \};$/m

const requireInstead = (_, whole, parts, from) =>
  [whole, parts?.replaceAll(' as ', ': ')]
    .flatMap((binding) => (binding ? `const ${binding} = __require(${from});` : []))
    .join(' ')

/**
 * A cache is for one build of Node and its default V8 flags. Otherwise there is none, or V8 refuses it, and the script
 * is parsed as usual. V8 would abort on a damaged one, hence the digest.
 */
const loaderOf = (name, filename, digest, exported) => `import { createRequire } from "node:module";
const require = createRequire(import.meta.url);
const fs = require("node:fs");
const script = fs.readFileSync(new URL("${name}.script.js", import.meta.url), "latin1");
const cache = new URL(\`${name}.\${process.version}-\${process.platform}-\${process.arch}.cache\`, import.meta.url);
const bytes = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
const cachedData = bytes && require("node:crypto").hash("sha256", bytes) === "${digest}" ? bytes : undefined;
const start = new (require("node:vm").Script)(script, { filename: ${JSON.stringify(filename)}, cachedData });
const parts = start.runInThisContext()(require, import.meta.url, (specifier) => import(specifier));
const [${exported.map((_, i) => `_${i}`)}] = parts;
export { ${exported.map((each, i) => `_${i} as ${each}`)} };
`

export function addCodeCache(chunk) {
  const module = fs.readFileSync(chunk, 'utf8')
  const exports = EXPORTS.exec(module)[1]
    .split(', ')
    .map((each) => each.split(' as '))
  const body = module
    .replace(IMPORT, requireInstead)
    .replace(EXPORTS, () => `return [${exports.map(([local]) => local)}];`)
    .replaceAll('import.meta.url', '__url')
    .replace(/\bimport\(/g, '__import(')
  const script = `(function (__require, __url, __import) { "use strict"; ${body}})`
  assert.equal(Buffer.byteLength(script), script.length, 'the chunk must be ASCII')

  const name = path.basename(chunk, '.js')
  const beside = (ending) => path.join(path.dirname(chunk), `${name}.${ending}`)
  const build = `${process.version}-${process.platform}-${process.arch}`
  // The cache holds this name for stack traces, so give the chunk's path from the package's root.
  const filename = beside('script.js')
  const cache = new vm.Script(script, { filename }).createCachedData()
  const exported = exports.map((names) => names.at(-1))
  fs.writeFileSync(filename, script)
  fs.writeFileSync(beside(`${build}.cache`), cache)
  fs.writeFileSync(chunk, loaderOf(name, filename, hash('sha256', cache), exported))
}
