// Whether two paths can name one file, where either may stand for many. In doubt they can.
import { existsSync, realpathSync } from 'node:fs'
import { dirname, join, resolve, sep } from 'node:path'
import { WILDCARD } from './glob.ts'
import { type PathSettings, piecesOf } from './path-template.ts'
import { outlineOf, whyNoTimePattern } from './time-pattern.ts'

/** No path has these. They stand for any text, any digit, and any number of folders. */
const [ANY, DIGIT, DEEP] = ['\0', '\x01', '\x02']

/** The names along a path, with links resolved as far as it exists. */
export type PathPattern = readonly string[]

function patternOf(path: string, mark = (rest: string) => rest): PathPattern {
  const whole = resolve(path)
  let base = whole
  while (!existsSync(base) && dirname(base) !== base) base = dirname(base)
  return join(realpathSync(base), mark(whole.slice(base.length))).split(sep)
}

export const patternOfFile = (path: string) => patternOf(path)

export const patternOfGlob = (glob: string) =>
  patternOf(glob, (rest) =>
    rest
      .split(sep)
      .map((name) => (name === '**' ? DEEP : name.replace(new RegExp(WILDCARD, 'g'), ANY)))
      .join(sep),
  )

/** The files of a sink. With `rolls`, they may have a `ROLL_MARK`. */
export function patternsOfSink(settings: PathSettings, rolls: boolean): PathPattern[] {
  const path = piecesOf(settings)
    .map((piece, i) => {
      const time = piece.replace(/^[^:]*:?/, '')
      return i % 2 === 0 ? piece : whyNoTimePattern(time) ? ANY : outlineOf(time, DIGIT)
    })
    .join('')
  const mark = `~${DIGIT.repeat(8)}T${DIGIT.repeat(9)}Z`
  return [path, ...(rolls ? [path.replace(/(\.[^./\\]*)?$/, `${mark}$&`)] : [])].map((each) =>
    patternOf(each),
  )
}

const isDigit = (character: string) => character === DIGIT || /\d/.test(character)
const agree = (a: string, b: string) => a === b || ((a === DIGIT || b === DIGIT) && isDigit(a) && isDigit(b))

/** Whether some sequence fits both, where `many` stands for any number of items. */
function canMatch(a: ArrayLike<string>, b: ArrayLike<string>, many: string, same: typeof agree): boolean {
  const tried = new Set<number>()
  function from(i: number, j: number): boolean {
    if (i > a.length || j > b.length || tried.has(i * (b.length + 1) + j)) return false
    tried.add(i * (b.length + 1) + j)
    if (a[i] === many || b[j] === many) return from(i + 1, j) || from(i, j + 1)
    if (i === a.length || j === b.length) return i === a.length && j === b.length
    return same(a[i], b[j]) && from(i + 1, j + 1)
  }
  return from(0, 0)
}

export const canOverlap = (a: PathPattern, b: PathPattern) =>
  canMatch(a, b, DEEP, (x, y) => canMatch(x, y, ANY, agree))
