// Holds a stream's records to its model, device by device. It needs no memory of earlier runs.
import { type Batch, cellAt, identityReader } from '../../core/batch.ts'
import { EACH, type RawField } from '../../core/format.ts'
import { plural, show } from '../../core/text.ts'
import type { Drift } from './drift.ts'

const MOST_DEVICES = 10_000
/** A value has vanished once it has been missing this many times in a row, and as many times its longest gap. */
const PATIENCE = 3
/** A longer gap was a fault, and says nothing of how often a device sends the value. */
const LONGEST_USUAL_GAP = 1000
/** Beyond this, the list of drift and the log would say nothing new. */
const MOST_LISTED = 100

interface Device {
  /** For each column, how many records have lacked it since the last that had it. -1 until one has. */
  readonly gaps: Int32Array
  readonly longest: Int32Array
  hasDrift: boolean
}

export class DeviceDrift {
  private readonly open = new Map<string, Drift>()
  private readonly devices = new Map<string, Device>()
  /** The columns that no record has had. */
  private unseen: number[]
  private records = 0
  private readonly columns: readonly number[]
  private readonly fields: readonly RawField[]
  private readonly keyColumns: readonly number[]
  private readonly onChange: (drift: Drift, isOver: boolean) => void

  constructor(fields: readonly RawField[], keyColumns: readonly number[], onChange: DeviceDrift['onChange']) {
    this.fields = fields
    this.keyColumns = keyColumns.filter((column) => !fields[column].path.includes(EACH))
    this.onChange = onChange
    this.columns = [...fields.keys()].filter((column) => !fields[column].isUnit)
    this.unseen = [...this.columns]
  }

  get present(): Drift[] {
    const absent = this.records > 0 ? this.unseen.map((column) => this.fields[column].name) : []
    const vanished = [...new Set(absent)].map((key): Drift => {
      const message = `no record has a value for ${show(key)}. If it should, check sc:runtimeName`
      return { key, change: 'vanished', message }
    })
    return [...vanished, ...this.open.values()]
  }

  see({ rows, columns, flaws }: Batch): void {
    const keyOf = identityReader(columns, this.keyColumns)
    for (const row of rows) {
      const flaw = flaws?.get(row)
      if (flaw?.undecodable) continue
      this.records++
      const name = this.keyColumns.some((key) => cellAt(columns[key], row) === null) ? '' : keyOf(row)
      const device = this.devices.get(name) ?? this.add(name)
      for (const column of this.columns) {
        const isWrong = flaw?.column === column
        const isThere = isWrong || cellAt(columns[column], row) !== null
        if (device) this.follow(name, device, column, isThere, isWrong ? flaw.reason : undefined)
        if (isThere && this.unseen.includes(column))
          this.unseen = this.unseen.filter((each) => each !== column)
      }
    }
  }

  private add(name: string): Device | undefined {
    if (this.devices.size >= MOST_DEVICES) return undefined
    const { length } = this.fields
    const device = { gaps: new Int32Array(length).fill(-1), longest: new Int32Array(length), hasDrift: false }
    this.devices.set(name, device)
    return device
  }

  private follow(name: string, device: Device, column: number, isThere: boolean, wrong?: string): undefined {
    const { gaps, longest } = device
    if (!isThere) {
      if (gaps[column] < 0 || ++gaps[column] !== PATIENCE * (longest[column] + 1)) return
      const text = `${show(this.fields[column].name)} has been missing from ${plural(gaps[column], 'record')} in a row`
      return this.begin(name, device, column, 'vanished', text)
    }
    if (gaps[column] <= LONGEST_USUAL_GAP) longest[column] = Math.max(longest[column], gaps[column])
    gaps[column] = 0
    if (wrong) return this.begin(name, device, column, 'changed type', wrong)
    const drift = device.hasDrift && this.open.get(`${column} ${name}`)
    if (!drift) return
    this.open.delete(`${column} ${name}`)
    this.onChange(drift, true)
  }

  private begin(
    name: string,
    device: Device,
    column: number,
    change: Drift['change'],
    text: string,
  ): undefined {
    const id = `${column} ${name}`
    const known = this.open.get(id)
    if (known ? known.change === change : this.open.size >= MOST_LISTED) return
    const key = this.fields[column].name
    const drift = name
      ? { key, change, device: name, message: `from the device ${show(name)}, ${text}` }
      : { key, change, message: text }
    device.hasDrift = true
    this.open.set(id, drift)
    this.onChange(drift, false)
  }
}
