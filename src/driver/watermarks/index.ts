import type { Watermark } from '../../core/keyed-agent.ts'
import { ClockWatermark } from './by-clock.ts'
import { InputWatermark, type WatermarkPlan } from './by-input.ts'
import { KeyWatermark } from './by-key.ts'

export function createWatermark(plan: WatermarkPlan, now: number, maxKeys: number): Watermark {
  if (plan.by === 'key') return new KeyWatermark(plan, now, maxKeys)
  return plan.by === 'clock'
    ? new ClockWatermark({ ...plan, idleTimeout: undefined }, now)
    : new InputWatermark(plan, now)
}
