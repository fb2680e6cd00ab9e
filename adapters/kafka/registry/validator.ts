import { createRequire } from 'node:module'
import type { Ajv, ErrorObject, Options } from 'ajv'
import { createMatcher, messageOf, show } from '../../../src/plugin.ts'
import type { Schema } from './client.ts'

const require = createRequire(import.meta.url)

/** By what `$schema` holds. The last is the registry's default. */
const DIALECTS = [
  ['2020-12', 'ajv/dist/2020.js'],
  ['2019-09', 'ajv/dist/2019.js'],
  ['draft-04', 'ajv-draft-04'],
  ['', 'ajv'],
]

const NEEDS_UNICODE = /\\[pPu]\{|[\ud800-\udfff]/

/** Registries go by Java's patterns, which may escape any sign. One that cannot be run here lets everything pass. */
function javaPattern(pattern: string, flags: string): Pick<RegExp, 'test'> & { toString(): string } {
  const inHex = (_: string, sign: string) => `\\u{${sign.codePointAt(0)?.toString(16)}}`
  try {
    const inUnicode = createMatcher(pattern.replace(/\\([^A-Za-z0-9])/gu, inHex), flags)
    // Unicode mode rules out the engine that never backtracks, so it is left to the texts that need it.
    const plain = NEEDS_UNICODE.test(pattern) ? inUnicode : createMatcher(pattern)
    // Ajv tells patterns apart by their text.
    return {
      test: (text) => Array.isArray((NEEDS_UNICODE.test(text) ? inUnicode : plain)(text)),
      toString: () => pattern,
    }
  } catch {
    return /(?:)/
  }
}

/** A schema may have keywords of its own, such as units. And 0.3 is a multiple of 0.1. */
const OPTIONS: Options = {
  strict: false,
  logger: false,
  validateSchema: false,
  multipleOfPrecision: 6,
  ownProperties: true,
  code: { regExp: Object.assign(javaPattern, { code: 'javaPattern' }) },
}

function reasonOf({ instancePath, message, params }: ErrorObject): string {
  const extra = params.additionalProperty === undefined ? '' : ` such as ${show(params.additionalProperty)}`
  return `${instancePath.slice(1).replaceAll('/', '.') || 'it'} ${message}${extra}`
}

/** The result says why JSON does not fit the schema. Throws if the schema cannot be used. */
export function createValidator(
  { text, references }: Schema,
  { checksFormats }: { checksFormats: boolean },
): (json: string) => string | undefined {
  const schema = JSON.parse(text)
  const [, library] = DIALECTS.find(([name]) => String(schema.$schema).includes(name)) as string[]
  const ajv: Ajv = new (require(library).default)(OPTIONS)
  // A format is a remark that a validator may enforce: so a producer may ignore it, and a consumer may not.
  if (checksFormats) require('ajv-formats').default(ajv)
  for (const [name, referred] of references) ajv.addSchema(JSON.parse(referred), name)
  // With $async, the answer would be a promise, and always look like a yes.
  const isValid = ajv.compile(typeof schema === 'object' ? { ...schema, $async: undefined } : schema)
  return (json) => {
    try {
      return isValid(JSON.parse(json)) ? undefined : reasonOf((isValid.errors as ErrorObject[])[0])
    } catch (error) {
      return error instanceof SyntaxError ? 'it is not JSON' : messageOf(error)
    }
  }
}
