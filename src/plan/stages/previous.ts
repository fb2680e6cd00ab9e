import { causesOf } from '../../core/settings.ts'
import type { Draft } from '../draft.ts'
import { SPECIFICATION_TERMS } from '../specifications.ts'
import { planValuesOf } from './values.ts'

export function planPrevious(draft: Draft): void {
  const followers = draft.bindings.filter(({ property }) => property?.previous !== undefined)
  const copies = followers.flatMap((binding) => {
    const { property, name, column } = binding
    const followed = property && draft.valueNamed(property.previous as string, property, 'previous')
    if (!followed) return []
    if (followers.includes(followed))
      return draft.problems.add(property, 'previous', `"${followed.name}" is itself a previous value`) ?? []
    if (followed.agent)
      return (
        draft.problems.add(
          property,
          'previous',
          `"${followed.name}" comes from an agent, which runs later`,
        ) ?? []
      )
    const checks = [...SPECIFICATION_TERMS, 'required', 'functionality', 'onInvalid']
    draft.problems.noEffect(property, checks, `on a previous value. State it on "${followed.name}"`)
    binding.leaf = { ...followed.leaf, column, constant: undefined, promised: undefined }
    draft.note(
      'previous',
      `${name} is ${followed.name} of the key's previous event`,
      causesOf(property, 'previous'),
    )
    return { from: followed.column, into: column }
  })
  if (copies.length === 0) return
  draft.addStateful({ kind: 'previous', copies }, draft.forgetfulWatermark())
  planValuesOf(draft, followers)
}
