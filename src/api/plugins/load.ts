import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Plugin } from '../../core/catalogue.ts'
import { messageOf, UsageError } from '../../core/errors.ts'

/** `require.resolve` does not see what a package exports only to `import`. */
function entryIn(folder: string): string | undefined {
  const file = path.join(folder, 'package.json')
  if (!fs.existsSync(file)) return undefined
  const { exports, main = 'index.js' } = JSON.parse(fs.readFileSync(file, 'utf8'))
  let entry = exports ?? main
  while (entry && typeof entry === 'object') entry = entry['.'] ?? entry.node ?? entry.import ?? entry.default
  return entry && path.join(folder, entry)
}

/** A file or a package's folder, or else a package that is installed in the working directory or beside us. */
function locate(specifier: string): string {
  if (fs.statSync(specifier, { throwIfNoEntry: false })?.isFile()) return path.resolve(specifier)
  const requires = [path.resolve('index.js'), import.meta.url].map((from) => createRequire(from))
  const homes = requires.flatMap(({ resolve }) => resolve.paths(specifier) ?? [])
  const folders = [path.resolve(specifier), ...homes.map((home) => path.join(home, specifier))]
  const found =
    folders.map(entryIn).find(Boolean) ??
    folders.find((each) => /\.[cm]?js$/.test(each) && fs.existsSync(each))
  if (!found) throw new Error('there is no such file or package')
  return found
}

/**
 * Imports a file, a package's folder or an installed package whose default export is a plugin.
 *
 * @example
 * const model = await load('rig.ttl', { plugins: [await importPlugin('./every.mjs')] })
 */
export async function importPlugin(specifier: string): Promise<Plugin> {
  try {
    const { default: plugin } = await import(pathToFileURL(locate(specifier)).href)
    if (typeof plugin?.name !== 'string' || !Array.isArray(plugin.terms))
      throw new Error('its default export must be definePlugin({ name, terms, … })')
    return plugin
  } catch (error) {
    const advice = /\.[cm]?ts$/.test(specifier) ? '. Compile TypeScript to JavaScript first' : ''
    throw new UsageError(`the plugin ${specifier} cannot be loaded: ${messageOf(error)}${advice}`)
  }
}
