// Writes the model of a typed source that describes its own values.

import type { Terms } from '../core/address.ts'
import type { DiscoveredProperty } from '../core/discovery.ts'
import { UsageError } from '../core/errors.ts'
import { EACH } from '../core/format.ts'
import { sensorName } from './names.ts'
import type { Property } from './survey.ts'
import { type Guess, type GuessedModel, writeModel } from './turtle.ts'

/** `statementsOf` writes terms of a raw property as Turtle. */
export function guessFromDiscovery(
  properties: readonly DiscoveredProperty[],
  subject: Pick<GuessedModel, 'name' | 'kind' | 'protocol' | 'isForForm' | 'sourceDoubts'>,
  statementsOf: (terms: Terms) => string[],
): Guess {
  if (properties.length === 0)
    throw new UsageError(['the source has no values to describe', ...subject.sourceDoubts].join('. '))
  return writeModel({
    ...subject,
    name: sensorName(subject.name),
    isTyped: true,
    survey: { format: { terms: {}, doubts: [] } },
    properties: properties.map(
      ({ name, type, depth = 0, unit, minValue, maxValue, functionality, ...own }): Property => ({
        path: [name, ...Array(depth).fill(EACH)],
        label: name,
        functionality,
        statements: statementsOf(own.terms ?? {}),
        terms: {
          runtimeType: type,
          unit,
          minValue,
          maxValue,
          onInvalid: (minValue ?? maxValue) === undefined ? undefined : 'SetNull',
        },
        doubts: [...(own.doubts ?? [])],
      }),
    ),
    sensorDoubts: [],
  })
}
