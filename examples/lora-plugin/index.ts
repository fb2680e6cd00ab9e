import { definePlugin } from 'streamconnect/plugin'
import { hysteresis } from './hysteresis.js'
import { uplink } from './uplink.js'

export default definePlugin({
  name: 'lora',
  terms: [new URL('../terms.ttl', import.meta.url)],
  formats: { Uplink: uplink },
  agents: { Hysteresis: hysteresis },
})
