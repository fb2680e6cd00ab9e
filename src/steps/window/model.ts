import type { Settings } from '../../core/settings.ts'
import type { Sensor } from '../../model/model.ts'
import type { Period } from '../../time/duration.ts'

export type AggregateName =
  | 'Mean'
  | 'Min'
  | 'Max'
  | 'Sum'
  | 'Count'
  | 'First'
  | 'Last'
  | 'StdDev'
  | 'CircularMean'
  | 'TimeWeightedMean'
  | 'TimeInState'
  | 'Increase'
  | 'Median'

type Clocked = { readonly time: 'EventTime' | 'ProcessingTime' }

export interface AlignedWindow extends Settings, Clocked {
  readonly type: 'Tumbling' | 'Sliding'
  readonly size: Period
  readonly advance?: Period
  readonly anchor: number
  readonly timeZone?: string
  readonly fill?: boolean
}

export type Window = Settings &
  (
    | AlignedWindow
    | ({ readonly type: 'Session'; readonly gap: number } & Clocked)
    | {
        readonly type: 'Counting'
        readonly size: number
        readonly advance?: number
        readonly sizeFrom?: Sensor
      }
    | { readonly type: 'OnChange'; readonly on: readonly string[] }
  )

declare module '../../model/model.ts' {
  interface Sensor {
    readonly window?: Window
    readonly maxWindows: number
  }
  interface SensorProperty {
    readonly aggregate: readonly AggregateName[]
  }
}
