import { type Batch, END } from '../../core/batch.ts'
import { InputWatermark, NO_KEYS } from './by-input.ts'

/** Processing time. Only the end of input is taken from the source's watermarks, which are about event time. */
export class ClockWatermark extends InputWatermark {
  override begin(batch: Batch, input: number, hasEvents: boolean): number {
    super.begin(batch, input, hasEvents)
    this.current = Math.max(this.current, batch.arrival - 1)
    return this.current + 1
  }

  override observe(): void {}

  override finish(watermark: number, hasEvents: boolean): Iterable<string> {
    return watermark === END ? super.finish(watermark, hasEvents) : NO_KEYS
  }
}
