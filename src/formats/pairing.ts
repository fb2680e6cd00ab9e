// Pairs a sensor's fields with those of a schema that somebody else owns.
import { type Field, formatPath, type Leaf, type Path, type Shape } from '../core/schema.ts'
import { nearest } from '../core/text.ts'

export interface Wanted {
  /** Its name, and then any others that it goes by. */
  readonly names: readonly string[]
  readonly isOptional: boolean
}

export function describeShape(shape: Shape): string {
  if (shape.kind === 'structure') return 'a structure'
  if (shape.kind !== 'leaf') return 'a list'
  return shape.type === 'any' ? 'a single value' : `xsd:${shape.type}`
}

/** A decimal that is rounded to whole steps will do for an integer. */
export const isRoundedWhole = ({ resolution }: Leaf) => Number.isInteger(resolution)

/** Collects what does not fit, field by field. */
export class Pairing {
  readonly mismatches: string[] = []
  readonly isLax: boolean

  constructor(isLax: boolean) {
    this.isLax = isLax
  }

  note(path: Path, message: string): void {
    this.mismatches.push(`${formatPath(path) || 'the event'}: ${message}`)
  }

  /** For each wanted field, ours if there is one. `spelled` says how the other side would write our name. */
  fields(ours: readonly Field[], theirs: readonly Wanted[], path: Path, spelled = (name: string) => name) {
    const left = new Set(ours)
    const take = (isMeant: (name: string) => boolean) => {
      const field = [...left].find(({ name }) => isMeant(name))
      return field && left.delete(field) ? field : undefined
    }
    const paired = theirs
      .map(({ names }) => take((name) => name === names[0]))
      .map((field, i) => field ?? take((name) => theirs[i].names.includes(name)))
      .map((field, i) => field ?? take((name) => spelled(name) === theirs[i].names[0]))

    const extra = [...left].map(({ name }) => name)
    for (const [i, { names, isOptional }] of theirs.entries()) {
      if (paired[i] || (isOptional && this.isLax)) continue
      const meant = nearest(names[0], extra)
      const advice = meant
        ? `. Is it "${meant}"?`
        : isOptional
          ? '. It is optional, so sc:Lax would allow that'
          : ''
      this.note([...path, names[0]], `the subject has it, and the sensor does not${advice}`)
    }
    for (const name of this.isLax ? [] : extra)
      this.note([...path, name], 'the sensor has it, and the subject does not. sc:Lax would leave it out')
    return paired
  }

  /** `units` are what the other side's annotation can mean. */
  unit(shape: Shape, units: readonly string[], path: Path): void {
    if (shape.kind === 'list') this.unit(shape.items, units, path)
    if (shape.kind !== 'leaf' || shape.type === 'dateTime' || !shape.unit || units.length === 0) return
    if (!units.includes(shape.unit))
      this.note(path, `the sensor has unit:${shape.unit}, and the subject has unit:${units[0]}`)
  }
}
