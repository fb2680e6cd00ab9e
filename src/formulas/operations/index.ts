import type { Operation } from '../operation.ts'
import { ARITHMETIC } from './arithmetic.ts'
import { BITS } from './bits.ts'
import { CONDITIONS } from './conditions.ts'
import { TEXT } from './text.ts'
import { TRANSCENDENTAL } from './transcendental.ts'

/** One whose name starts with a colon cannot be written. The checker puts it in. */
export const OPERATIONS: ReadonlyMap<string, Operation> = new Map(
  Object.entries({ ...ARITHMETIC, ...TRANSCENDENTAL, ...CONDITIONS, ...BITS, ...TEXT }),
)

export const FUNCTIONS = [...OPERATIONS.keys()].filter((name) => /^(?!(and|or|not)$)\w+$/.test(name))

/** For an operator that has been checked. */
export const operationOf = (operator: string) => OPERATIONS.get(operator) as Operation
