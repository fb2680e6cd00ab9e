import { type Batch, END } from '../../core/batch.ts'
import { InputWatermark } from './by-input.ts'

/** Processing time. Only the end of input is taken from the source's promises, which are about event time. */
export class ClockWatermark extends InputWatermark {
  override begin(batch: Batch): number {
    super.begin(batch)
    this.current = Math.max(this.current, batch.arrival - 1)
    return this.current + 1
  }

  override observe(): void {}

  override finish(batch: Batch): Iterable<string> {
    return batch.watermark === END ? super.finish(batch) : []
  }
}
