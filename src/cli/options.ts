// The flags that `run` and `serve` share.
import { Option } from 'commander'
import { duration, size } from './arguments.ts'

export const logOption = () =>
  new Option('--log <format>', 'how messages are written (default: text, and json under systemd)')
    .choices(['text', 'json'])
    .env('STREAMCONNECT_LOG')

const sizeOption = (flag: string, help: string) => new Option(`${flag} <size>`, help).argParser(size)

export const quotaOption = () =>
  sizeOption('--quota', 'pause the sources when this much is queued (default: 1GB)')

export const deadLetterQuotaOption = () =>
  sizeOption('--dead-letter-quota', 'drop the oldest dead letters past this (default: 100MB)')

export const diskFloorOption = () =>
  sizeOption('--disk-floor', 'pause the sources when the disk has this little left (default: 100MB or 5%)')

export const commitIntervalOption = () =>
  new Option(
    '--commit-interval <duration>',
    "let a stream's events and acknowledgements wait up to this long, such as 5s, to write less to the disk",
  ).argParser(duration)

export const acceptChangesOption = () =>
  new Option(
    '--accept-changes',
    'drop the state of the steps that have changed or are gone, and keep the rest',
  )
