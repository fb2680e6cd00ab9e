import { EACH, type RawField } from '../../src/plugin.ts'
import type { MqttSourceSettings } from '../mqtt/settings.ts'

export interface SparkplugSettings extends MqttSourceSettings {
  readonly rebirth: boolean
  readonly rebirthInterval: number
}

export const TIME = 'sourceTimestamp'
export const KEYS = ['group', 'node', 'device']
export const SUPPLIED = [TIME, ...KEYS]

/** A property in a structure is the metric in a folder or a template of that name. */
export const metricOf = ({ path, terms }: RawField): string =>
  (terms as { metric?: string }).metric ?? path.filter((step) => step !== EACH).join('/')
