import { type FormatSettings, messageFormat } from 'streamconnect/plugin'

interface UplinkSettings extends FormatSettings {
  readonly version: number
}

const HEAD = 3
const READING = 7

/** A version byte and a device number, then any readings of seconds since 1970, tenths of °C and battery per cent. */
export const uplink = messageFormat<UplinkSettings>({
  decode(bytes, { version }) {
    if (bytes[0] !== version) throw new Error(`it is of version ${bytes[0]}, not ${version}`)
    if (bytes.length === HEAD || (bytes.length - HEAD) % READING !== 0)
      throw new Error(`${bytes.length} bytes are no whole readings`)
    const device = bytes.toString('hex', 1, HEAD)
    const readings = []
    for (let at = HEAD; at < bytes.length; at += READING) {
      const time = new Date(1000 * bytes.readUInt32BE(at))
      readings.push({ device, time, temperature: bytes.readInt16BE(at + 4) / 10, battery: bytes[at + 6] })
    }
    return readings
  },
})
