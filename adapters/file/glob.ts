import { existsSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { dirname, join, relative, sep } from 'node:path'
import type { Escape } from '../../src/plugin.ts'
import { unlessGone } from './errors.ts'

export interface Match {
  readonly path: string
  /** The text of each `{name}` part. */
  readonly values: readonly (readonly [name: string, text: string])[]
}

export interface Glob {
  readonly names: readonly string[]
  readonly isLiteral: boolean
  /** Files and folders alike, in name order. */
  list(): Promise<Match[]>
  matches(path: string): boolean
}

interface Level {
  readonly text: string
  readonly names: readonly string[]
  readonly pattern?: RegExp
}

/** `{window.start}` and `{window.end}` are the runtime's to fill in. */
export const WILDCARD = /(\*+|\?|\[[^\]]+\]|\{(?!window\.(?:start|end)\})[^{}]+\})/

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/** A name that is to match itself alone. One that would leave its folder is left to the general rule, which refuses it. */
export const escapeInGlob: Escape = (value) =>
  /[*?[{]/.test(value) && !/[/\\]/.test(value) ? value.replace(/[*?[{]/g, '[$&]') : undefined

function compileLevel(text: string): Level {
  const names: string[] = []
  const translate = (part: string): string =>
    part
      .split(WILDCARD)
      .map((piece, index) => (index % 2 === 0 ? escaped(piece) : translateWildcard(piece)))
      .join('')
  function translateWildcard(wildcard: string): string {
    const inner = wildcard.slice(1, -1)
    if (wildcard[0] === '*') return '.*'
    if (wildcard === '?') return '.'
    if (wildcard[0] === '[') return `[${escaped(inner).replace(/^(!|\\\^)/, '^')}]`
    if (inner.includes(',')) return `(?:${inner.split(',').map(translate).join('|')})`
    names.push(inner)
    return '(.*)'
  }

  if (!WILDCARD.test(text)) return { text, names }
  try {
    return {
      text,
      names,
      pattern: new RegExp(`^${text[0] === '.' ? '' : '(?!\\.)'}${translate(text)}$`, 'su'),
    }
  } catch {
    // Such as [2026-01], which is no range of characters.
    return { text, names: [] }
  }
}

async function walk(
  { path, values }: Match,
  levels: readonly Level[],
  found: Map<string, Match>,
): Promise<void> {
  const [level, ...rest] = levels
  if (!level) return void found.set(path, { path, values })
  if (!level.pattern) return walk({ path: join(path, level.text), values }, rest, found)

  const entries = (await readdir(path, { withFileTypes: true }).catch(unlessGone)) ?? []
  if (level.text === '**') {
    await walk({ path, values }, rest.length > 0 ? rest : [compileLevel('*')], found)
    // Links to folders are not followed here, since they can lead in a circle.
    for (const { name } of entries.filter((entry) => entry.isDirectory() && entry.name[0] !== '.'))
      await walk({ path: join(path, name), values }, levels, found)
    return
  }
  for (const { name } of entries) {
    const match = level.pattern.exec(name)
    if (!match && name !== level.text) continue
    const own = level.names.map((part, index) => [part, match?.[index + 1] ?? ''] as const)
    await walk({ path: join(path, name), values: [...values, ...own] }, rest, found)
  }
}

function fits(names: readonly string[], levels: readonly Level[]): boolean {
  const [level, ...rest] = levels
  if (!level || names.length === 0) return !level && names.length === 0
  const [name, ...deeper] = names
  if (level.text === '**') return rest.length === 0 || fits(names, rest) || fits(deeper, levels)
  return (name === level.text || Boolean(level.pattern?.test(name))) && fits(deeper, rest)
}

/** By character code and folder by folder, whatever the locale. */
export function byName(a: string, b: string): number {
  const [x, y] = [a.replaceAll(sep, '\0'), b.replaceAll(sep, '\0')]
  return Number(x > y) - Number(x < y)
}

/** As much of the absolute path as exists is taken literally, so a folder may be called `plant [old]`. */
export function compileGlob(path: string): Glob {
  let base = path
  while (!existsSync(base) && dirname(base) !== base) base = dirname(base)
  const levels = path.slice(base.length).split(sep).filter(Boolean).map(compileLevel)
  return {
    names: levels.flatMap(({ names }) => names),
    isLiteral: levels.every(({ pattern }) => !pattern),
    matches(other) {
      const names = relative(base, other).split(sep).filter(Boolean)
      return names[0] !== '..' && fits(names, levels)
    },
    async list() {
      const found = new Map<string, Match>()
      await walk({ path: base, values: [] }, levels, found)
      return [...found.values()].sort((a, b) => byName(a.path, b.path))
    },
  }
}
