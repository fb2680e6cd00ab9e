// The two things that frames travel over.
import net from 'node:net'
import type { Duplex } from 'node:stream'
import { FatalError } from '../../src/plugin.ts'
import type { ModbusSettings } from './settings.ts'

export interface Port {
  readonly stream: Duplex
  /** The event that says that it is open. */
  readonly opening: string
  close(): void
}

const CONNECT_TIMEOUT = 5000

export function socketTo(host: string, port: number): Port {
  const stream = net.connect({ host, port, noDelay: true, timeout: CONNECT_TIMEOUT })
  stream.on(
    'timeout',
    () => stream.connecting && stream.destroy(new Error(`${host}:${port} does not answer`)),
  )
  return { stream, opening: 'connect', close: () => stream.destroy() }
}

interface SerialPort extends Duplex {
  readonly isOpen: boolean
  close(done: () => void): void
}

/** It is optional, since it has a native part. Not naming it in the import lets the build do without it too. */
const SERIAL_PACKAGE = 'serialport'

export async function serialPortAt(
  path: string,
  { baudRate, parity, stopBits }: ModbusSettings,
): Promise<Port> {
  const { SerialPort } = await import(SERIAL_PACKAGE).catch(() => {
    throw new FatalError(
      `a serial line needs the package ${SERIAL_PACKAGE}. Install streamconnect with its optional dependencies`,
    )
  })
  const stream: SerialPort = new SerialPort({ path, baudRate, parity, stopBits })
  const close = () => void (stream.isOpen ? stream.close(() => {}) : stream.once('open', close))
  return { stream, opening: 'open', close }
}
