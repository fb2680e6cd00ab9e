// Against pymodbus: over TCP, over a pair of pseudo-terminals, and with RTU frames over TCP.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startModbus } from '../../scripts/services/modbus.mjs'
import { cli } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { PREFIXES } from '../support/models.js'
import { running } from './support/devices.js'
import { relayTo } from './support/relay.js'

const meter = (voltage) => ({
  holdingRegister: [
    [0, 'FLOAT32', voltage, 'little'],
    [2, 'UINT64', '18446744073709551557', 'little'],
    [6, 'INT16', -52],
    [8, 'STRING', 'PM-5'],
  ],
  inputRegister: [[0, 'FLOAT64', 49.98, 'little']],
  coil: [[16, 'BITS', [false, true, false]]],
  discreteInput: [[0, 'BITS', [true]]],
})

const LIST = `name,address,type,unit,scale,size,bit
voltage,40001,float32,V
energy,40003,uint64,Wh
air,40007,int16,°C,0.1
odd,40007,bool,,,,0
absent,40008,uint16
model,40009,string,,,4
frequency,30001,double,Hz
stopped,00017,bool
running,00018,bool
door,10001,bool
`

let server
beforeAll(async () => {
  server = await startModbus({ units: { 1: meter(230.1), 2: meter(229.4) } })
})
afterAll(() => server.remove())

test.each(['url', 'serialUrl', 'rtuUrl'])(
  'guess and run read every unit that lives, at its %s',
  async (kind) => {
    const folder = folderWith({ 'list.csv': LIST })
    const url = `${server[kind]}?unitId=1,7,2`
    const args = ['guess', url, '--registers', 'list.csv', '--interval', 'PT0.2S', '-o', 'model.ttl']
    const guessed = await cli(args, { cwd: folder.root })
    expect(guessed.status, guessed.stderr).toBe(0)
    expect(folder.read('model.ttl')).toMatch(/unit:V\b.*unit:W-HR.*unit:DEG_C.*unit:HZ/s)

    const before = Date.now()
    const run = running(undefined, { folder, args: ['--limit', '4'] })
    expect((await run.exited).status, run.stderr).toBe(0)
    const rest =
      '"energy":18446744073709551557,"air":-5.2,"odd":false,"absent":null,"model":"PM-5","frequency":49.98,"stopped":false,"running":true,"door":true}'
    const lines = [`"unitId":1,"voltage":230.1,${rest}`, `"unitId":2,"voltage":229.4,${rest}`]
    expect(run.stdout.replace(/\{"timestamp":\d+,/g, '')).toBe(`${[...lines, ...lines].join('\n')}\n`)
    for (const { timestamp } of run.events())
      expect(timestamp >= before && timestamp <= Date.now()).toBe(true)
    expect(run.stderr).toMatch(/unit 7 of .* is down/)
    expect(run.stderr).toMatch(/absent is bad.*illegal data address/)
  },
)

const modelOf = (url) => `${PREFIXES}
:raw a sc:DataStream ; sc:protocol [ a sc:Modbus ; sc:url "${url}" ; sc:interval "PT0.1S" ; sc:timeout "PT0.3S" ] ;
  sc:schema ( [ sc:runtimeName "v" ; sc:holdingRegister 6 ; sc:binaryType "int16" ] ) .
:s sc:source :raw ; sc:schema ( [ sc:runtimeName "v" ] ) .`

async function outlives(url, faults) {
  const run = running(modelOf(url))
  const outages = () => run.stderr.split('is down').length
  async function flows() {
    const { length } = run.events()
    await expect.poll(() => run.events().length).toBeGreaterThan(length + 1)
  }
  await flows()
  for (const [fail, mend] of faults) {
    const before = outages()
    await fail()
    await expect.poll(outages).toBeGreaterThan(before)
    await mend()
    await flows()
  }
  await run.stop()
  expect(new Set(run.events().map(({ v }) => v))).toEqual(new Set([-52]))
}

const restart = [() => server.stop('SIGKILL'), () => server.start()]

test('it comes back after a restart, a cut socket and a black hole', async () => {
  const { url, cut, swallow, mend } = await relayTo(server.url)
  await outlives(url, [restart, [cut, mend], [swallow, mend]])
})

test('a serial line comes back after it was unplugged, and after its device hung', async () => {
  await outlives(server.serialUrl, [
    restart,
    [() => server.signal('SIGSTOP'), () => server.signal('SIGCONT')],
  ])
})
