import fs from 'node:fs'
import { test } from 'node:test'
import { agentSuite, formatSuite } from 'streamconnect/conformance'
import lora from './index.js'

const subject = { plugins: [lora], prefixes: '@prefix lora: <urn:example:lora#> .' }
const bytes = (hex: string) => Buffer.from(hex.replaceAll(' ', ''), 'hex')

const cases = [
  ...formatSuite({
    ...subject,
    format: 'a lora:Uplink',
    schema: '[ sc:runtimeName "device" ] [ sc:runtimeName "temperature" ; sc:unit unit:DEG_C ]',
    sample: bytes('01 00a7 00000001 ff9c 50 00000002 0051 50'),
    records: [
      { device: '00a7', temperature: -10 },
      { device: '00a7', temperature: 8.1 },
    ],
  }),
  ...agentSuite({
    ...subject,
    model: fs.readFileSync(new URL('../model.ttl', import.meta.url), 'utf8'),
    messages: ['01 00a7 00000001 0055 50', '01 00a7 00000002 0046 50', '01 00a7 00000003 0032 50'].map(bytes),
    events: [
      { timestamp: 1000, device: '00a7', temperature: 8.5, alarm: true },
      { timestamp: 2000, device: '00a7', temperature: 7, alarm: true },
      { timestamp: 3000, device: '00a7', temperature: 5, alarm: false },
    ],
  }),
]
for (const { name, run } of cases) test(name, run)
