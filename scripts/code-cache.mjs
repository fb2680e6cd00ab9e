// Node 20 has no compile cache for modules, and parsing the core chunk is a fifth of each start. So the chunk becomes
// a script with V8's cache beside it, and a small module of the same exports takes its place.
import assert from 'node:assert'
import fs from 'node:fs'
import path from 'node:path'
import vm from 'node:vm'

const IMPORT = /^import (\w+)?(?:, )?(\{.*\})? from ("[^."][^"]*");$/gm
const EXPORTS = /^export \{ (.*) \};$/m

const requireInstead = (_, whole, parts, from) =>
  [whole, parts?.replaceAll(' as ', ': ')]
    .flatMap((binding) => (binding ? `const ${binding} = __require(${from});` : []))
    .join(' ')

/** A cache is for one build of Node. Any other finds none, or V8 refuses it, and the script is parsed as usual. */
const loaderOf = (name, exported) => `import { createRequire } from "node:module";
const require = createRequire(import.meta.url);
const fs = require("node:fs");
const script = new URL("${name}.script.js", import.meta.url);
const cache = new URL(\`${name}.\${process.version}-\${process.platform}-\${process.arch}.cache\`, import.meta.url);
const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
const start = new (require("node:vm").Script)(fs.readFileSync(script, "latin1"), { filename: "${name}.script.js", cachedData });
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
  fs.writeFileSync(beside('script.js'), script)
  fs.writeFileSync(
    beside(`${build}.cache`),
    new vm.Script(script, { filename: `${name}.script.js` }).createCachedData(),
  )
  fs.writeFileSync(
    chunk,
    loaderOf(
      name,
      exports.map((names) => names.at(-1)),
    ),
  )
}
