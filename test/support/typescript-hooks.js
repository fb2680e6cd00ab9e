import fs from 'node:fs'
import { fileURLToPath } from 'node:url'
import { transformSync } from 'rolldown/utils'

const OPTIONS = { sourcemap: true, tsconfig: false, typescript: { onlyRemoveTypeImports: true } }

export function load(url, context, next) {
  if (!url.endsWith('.ts')) return next(url, context)
  const file = fileURLToPath(url)
  const { code, map, errors } = transformSync(file, fs.readFileSync(file, 'utf8'), OPTIONS)
  if (errors.length > 0) throw new SyntaxError(errors[0].message)
  const places = Buffer.from(JSON.stringify({ ...map, sourcesContent: undefined })).toString('base64')
  const source = `${code}\n//# sourceMappingURL=data:application/json;base64,${places}`
  return { format: 'module', source, shortCircuit: true }
}
