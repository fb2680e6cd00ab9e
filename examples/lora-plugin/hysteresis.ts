import type { AgentDefinition, Settings } from 'streamconnect/plugin'

interface HysteresisSettings extends Settings {
  readonly watch: string
  readonly high: number
  readonly low: number
}

/** Its state is whether the key's alarm is on. */
export const hysteresis: AgentDefinition<HysteresisSettings, true> = {
  check: ({ watch, high, low }, properties) => [
    ...(low < high ? [] : [{ term: 'low', message: 'lora:low must be below lora:high' }]),
    ...(properties.some(({ name }) => name === watch)
      ? []
      : [{ term: 'watch', message: `the sensor has no property "${watch}"` }]),
  ],
  provides: () => [{ name: 'alarm', type: 'boolean' }],
  explain: ({ watch, high, low }) => `alarm from ${watch} ≥ ${high} until ≤ ${low}`,

  onEvent(event, context) {
    const { watch, high, low } = context.settings
    const value = event[watch]
    if (typeof value === 'number' && value >= high) context.state = true
    if (typeof value === 'number' && value <= low) context.state = undefined
    return { ...event, alarm: context.state ?? false }
  },
}
