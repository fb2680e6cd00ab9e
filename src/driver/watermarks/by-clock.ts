import { END } from '../../core/batch.ts'
import type { Delivery } from '../../core/keyed-agent.ts'
import { InputWatermark } from './by-input.ts'

/** Processing time. Only the end of input is taken from the source's watermarks, which are about event time. */
export class ClockWatermark extends InputWatermark {
  override begin(batch: Delivery, input: number, hasEvents: boolean): number {
    super.begin(batch, input, hasEvents)
    this.current = Math.max(this.current, batch.arrival - 1)
    return this.current + 1
  }

  override observe(): void {}

  override finish(watermark: number, hasEvents: boolean): Iterable<string> | undefined {
    return watermark === END ? super.finish(watermark, hasEvents) : undefined
  }
}
