import { EACH, type RawField } from '../../core/format.ts'
import { type AvroType, branchesOf } from './schema.ts'

/** What a schema says of the value at a path: its types other than null, and the units of its field. */
export function declaredAt(root: AvroType, path: RawField['path']) {
  let types = branchesOf(root)
  let units: readonly string[] = []
  for (const step of path) {
    types = types.flatMap((type) => {
      if (type.kind === (step === EACH ? 'array' : 'map') && 'items' in type) return branchesOf(type.items)
      if (type.kind !== 'record' || step === EACH) return []
      const field =
        type.fields.find(({ name }) => name === step) ??
        type.fields.find(({ otherNames }) => otherNames.includes(step))
      units = field?.units ?? []
      return field ? branchesOf(field.type) : []
    })
  }
  return { types: types.filter(({ kind }) => kind !== 'null'), units }
}
