import type { TreeRecord } from '../tree/record-writer.ts'
import type { RecordSink } from '../tree/waiting-room.ts'

const MOST_HELD = 1 << 20

/** Holds back the records of an object whose later members may show that they are none. */
export class ProvisionalSink implements RecordSink {
  private held: TreeRecord[] = []
  private size = 0
  /** For each object that is undecided, where its records start. */
  private starts: number[] = []
  private readonly next: RecordSink

  constructor(next: RecordSink) {
    this.next = next
  }

  begin(): void {
    this.starts.push(this.held.length)
  }

  /** Takes back the records since `begin`, as far as they are still held. */
  retract(): void {
    this.held.length = this.starts.at(-1) ?? 0
  }

  end(): void {
    this.starts.pop()
    if (this.starts.length === 0) this.release()
  }

  add(record: TreeRecord): void {
    if (this.starts.length === 0) {
      this.next.add(record)
      return
    }
    this.held.push(record)
    this.size += record.raw?.length ?? 64
    if (this.size > MOST_HELD) this.release()
  }

  reconsider(): void {
    this.next.reconsider?.()
  }

  finish(isWhole: boolean): void {
    if (this.held.length > 0) this.release()
    this.next.finish(isWhole)
  }

  private release(): void {
    for (const record of this.held) this.next.add(record)
    this.held = []
    this.size = 0
    this.starts.fill(0)
  }
}
