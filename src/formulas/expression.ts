// A formula as it is planned: plain data, with its types and units settled.

import type { Scalar, ValueType } from '../core/schema.ts'
import { isIdentity, type Linear } from '../units/convert.ts'

export type FormulaType = 'number' | 'boolean' | 'text'

export type Expression =
  | { readonly constant: Scalar }
  /** With `cast`, the column has no stated type, and a value that is not of this one is missing. */
  | { readonly column: number; readonly cast?: ValueType }
  | {
      readonly operator: string
      readonly operands: readonly Expression[]
      /** Numbers that the operator's rule for units has fixed. */
      readonly parameters?: readonly number[]
    }

export interface Formula {
  readonly expression: Expression
  readonly type: 'double' | 'integer' | 'boolean' | 'string'
}

export const converted = (of: Expression, linear: Linear): Expression =>
  isIdentity(linear)
    ? of
    : { operator: ':convert', operands: [of], parameters: [linear.factor, linear.offset] }
