// The planning of requests, and faults that no real server makes on demand.
import { once } from 'node:events'
import net from 'node:net'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { blocksOf, pointOf } from '../../adapters/modbus/blocks.ts'
import { crc16, rtuFraming, tcpFraming } from '../../adapters/modbus/framing.ts'
import { guess } from '../../src/index.ts'
import { served } from '../server/support.js'
import { project } from '../state/support.js'
import { folderWith } from '../support/folder.js'
import { PREFIXES, property } from '../support/models.js'
import { findingsOf, loadModel, start } from '../support/run.js'

const hex = (digits) => Buffer.from(digits, 'hex')
const holding = (name, address, rest = '') => property(name, `sc:holdingRegister ${address} ; ${rest}`)

const modelOf = (url, raw = holding('v', 0), terms = '', names = ['v']) => `
:raw a sc:DataStream ; sc:protocol [ a sc:Modbus ; sc:url "${url}" ; sc:interval "PT0.02S" ; ${terms} ] ;
  sc:schema ( ${property('unitId')} ${raw} ) .
:s sc:source :raw ; sc:schema ( ${['unitId', ...names].map((name) => property(name)).join('')} ) .`

describe('requests', () => {
  const USUAL = { maxRegisters: 125, maxUnused: 0 }
  const rangesOf = (terms, limits) =>
    blocksOf(terms.map(pointOf), { ...USUAL, ...limits }).map(({ start, end }) => [start, end])

  test('join neighbours, and cross a gap only if that is allowed', () => {
    const terms = [
      { holdingRegister: 4 },
      { holdingRegister: 0, binaryType: 'float32' },
      { holdingRegister: 2 },
    ]
    expect(rangesOf(terms)).toEqual([
      [0, 3],
      [4, 5],
    ])
    expect(rangesOf(terms, { maxUnused: 1 })).toEqual([[0, 5]])
  })

  test('hold each value whole, within the limit, and no address that is not described', () => {
    const type = fc.constantFrom('uint16', 'float32', 'int64')
    const terms = fc.array(fc.record({ inputRegister: fc.nat(60), binaryType: type }), { size: 'medium' })
    fc.assert(
      fc.property(terms, fc.integer({ min: 4, max: 20 }), (all, maxRegisters) => {
        const blocks = blocksOf(all.map(pointOf), { ...USUAL, maxRegisters })
        expect(blocks.flatMap(({ points }) => points)).toHaveLength(all.length)
        for (const { start, end, points } of blocks) {
          const used = points.flatMap((each) =>
            Array.from({ length: each.end - each.start }, (_, i) => each.start + i),
          )
          expect([Math.min(...used), Math.max(...used) + 1, new Set(used).size]).toEqual([
            start,
            end,
            end - start,
          ])
          expect(end - start).toBeLessThanOrEqual(maxRegisters)
        }
      }),
    )
  })
})

describe('a late reply', () => {
  const request = (start, unit = 1) => ({ unit, table: 'holdingRegister', start, end: start + 1 })
  const rtu = (digits) => Buffer.from([...hex(digits), crc16(hex(digits)) & 0xff, crc16(hex(digits)) >> 8])

  test('is not taken for the next over TCP', () => {
    const framing = tcpFraming()
    framing.frame(request(0))
    framing.frame(request(7))
    expect(framing.receive(hex('000100000005010302aaaa0002000000'))).toBeUndefined()
    expect(framing.receive(hex('05010302bbbb'))).toEqual(hex('bbbb'))
  })

  test('holds back what would look the same in RTU, until it has come', () => {
    const framing = rtuFraming(() => 0)
    expect(framing.frame(request(0))).toEqual(hex('010300000001840a'))
    framing.giveUp(100)
    expect(framing.frame(request(7))).toBeUndefined()
    expect(framing.frame(request(7, 2))).toBeDefined()
    expect(framing.receive(rtu('010302aaaa'))).toBeUndefined()
    expect(framing.receive(rtu('020302cccc'))).toEqual(hex('cccc'))
    expect(framing.frame(request(7))).toBeDefined()
    expect(framing.receive(rtu('010302bbbb'))).toEqual(hex('bbbb'))
  })

  test('is given up in the end, and a damaged one is not waited for', () => {
    let now = 0
    const framing = rtuFraming(() => now)
    framing.frame(request(0))
    framing.giveUp(100)
    now = 100
    expect(framing.frame(request(0))).toBeDefined()
    expect(framing.receive(hex('010302aaaa0000'))).toBeUndefined()
    expect(framing.giveUp(100)).toBe('garbled')
    expect(framing.frame(request(0))).toBeDefined()
  })

  test('an RTU reply is found after noise and an echo, however it is cut', () => {
    fc.assert(
      fc.property(fc.uint8Array(), fc.nat(20), (noise, cut) => {
        const framing = rtuFraming(() => 0)
        const bytes = Buffer.concat([noise, framing.frame(request(0)), rtu('010302aaaa')])
        expect(framing.receive(bytes.subarray(0, cut)) ?? framing.receive(bytes.subarray(cut))).toEqual(
          hex('aaaa'),
        )
      }),
    )
  })
})

/** A gateway whose registers hold their own address, unless `answer` gives other data or `null` for silence. */
async function gateway(answer = () => undefined) {
  const seen = { connections: 0, requests: [] }
  const server = net.createServer((socket) => {
    seen.connections++
    socket.on('error', () => {})
    socket.on('data', (frame) => {
      const request = {
        unit: frame[6],
        code: frame[7],
        start: frame.readUInt16BE(8),
        count: frame.readUInt16BE(10),
      }
      seen.requests.push(request)
      const own = Array.from({ length: request.count }, (_, i) => [0, request.start + i]).flat()
      const data = answer(request, socket)
      const body = [request.unit, request.code, own.length, ...(data ?? own)]
      if (data !== null) socket.write(Buffer.from([...frame.subarray(0, 5), body.length, ...body]))
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  return Object.assign(seen, { url: `modbus://127.0.0.1:${server.address().port}` })
}

async function polling(turtle, files) {
  const running = start(await loadModel(turtle, files))
  onTestFinished(() => running.stop())
  return running
}

test('an address that a unit keeps silent about costs no other', async () => {
  const { url } = await gateway(({ start }) => (start === 3 ? null : undefined))
  const { events } = await polling(
    modelOf(url, holding('a', 3) + holding('b', 9), 'sc:timeout "PT0.2S"', ['a', 'b']),
  )
  await expect.poll(() => events.at(-1)).toMatchObject({ a: null, b: 9 })
})

test('a gateway that hangs up on one unit still gives the others, once for each poll', async () => {
  const { url } = await gateway(({ unit }, socket) => (unit === 2 ? socket.destroy() && null : undefined))
  const { events, messages } = await polling(
    modelOf(url, undefined, 'sc:unitId 1, 2, 3').replace('PT0.02S', 'PT1H'),
  )
  await expect.poll(() => events.map(({ unitId }) => unitId)).toEqual([1, 3])
  expect(messages).toEqual([expect.stringMatching(/^unit 2 of .* is down/)])
})

test("a fleet's rows share their gateway's connection, only read, and outlive a dead one", async () => {
  const seen = await gateway(({ unit }) => (unit === 2 ? null : undefined))
  const turtle = `${modelOf(seen.url, holding('v', 5), 'sc:unitId "{unit}"', ['v', 'pump'])} :raw sc:forEach :table .
    :table a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "in" ] ; sc:format [ a sc:Csv ] ;
      sc:schema ( ${property('pump')} ${property('unit')} ) .`
  const { events, messages } = await polling(turtle, { in: 'pump,unit\nnorth,1\ndead,2\nsouth,3\n' })
  await expect.poll(() => messages.join()).toContain('raw (2) is down: no reply in 1 s')
  const before = events.length
  const since = () => new Set(events.slice(before).map(({ pump, unitId, v }) => `${pump} ${unitId} ${v}`))
  await expect.poll(since).toEqual(new Set(['north 1 5', 'south 3 5']))
  expect([seen.connections, new Set(seen.requests.map(({ code }) => code))]).toEqual([1, new Set([3])])
})

describe('a delta that has state', () => {
  async function increases(before, after, key = '') {
    const { url } = await gateway(({ unit }) => [0, 100 * unit])
    const meters = (units) =>
      modelOf(url, undefined, `sc:unitId ${units}`).replace(
        /sc:source.*/s,
        `sc:source :raw ; sc:schema ( ${key} ${property('v', 'sc:delta []')} ) .`,
      )
    const folder = project(meters(before))
    await folder.run({ limit: 1 })
    folder.remodel(meters(after))
    return (await folder.run({ limit: 2 })).events.map(({ v }) => v)
  }

  test('does not count from another unit', async () => {
    await expect(increases('1', '2')).rejects.toThrow('sc:unitId 2')
  })

  test('goes on when a unit is added, if the unit is its key', async () => {
    expect(await increases('1', '1, 2', property('unitId', 'sc:functionality sc:Key'))).toEqual([0, null])
  })
})

describe('check', () => {
  const URL = 'modbus://plc'

  test.each([
    [modelOf(URL, property('v')), 'needs one of sc:holdingRegister'],
    [modelOf(URL, holding('v', 1, 'sc:coil 2')), 'no effect beside'],
    [modelOf(URL, property('v', 'sc:coil 2 ; sc:bit 1')), 'no effect on a sc:coil'],
    [modelOf(URL, holding('v', 1, 'sc:binaryType "uint8"')), 'a register has two bytes'],
    [modelOf(URL, holding('v', 65535, 'sc:binaryType "int32"')), 'past the last address'],
    [modelOf(URL, holding('v', 0, 'sc:binaryType "string" ; sc:size 252')), 'takes 126 registers'],
    [modelOf(URL, undefined, 'sc:baudRate 19200'), 'is for a serial line'],
    [modelOf('modbus:///dev/ttyS0'), 'sc:url must be'],
    [modelOf('modbus+rtu:///dev/ttyS0', undefined, 'sc:unitId 0'), 'none answers'],
  ])('refuses case %#', async (turtle, message) => {
    expect(await findingsOf(turtle)).toEqual([expect.stringContaining(message)])
  })

  test('warns of an address as manuals write it', async () => {
    const warningsOf = async (address) => (await loadModel(modelOf(URL, holding('v', address)))).warnings
    expect(await warningsOf(40001)).toMatchObject([
      { message: expect.stringContaining('sc:holdingRegister 0') },
    ])
    expect([await warningsOf(4001), await warningsOf(10500)]).toEqual([[], []])
  })

  test('warns of units that nothing tells apart', async () => {
    const turtle = modelOf(URL, undefined, 'sc:unitId 1, 2')
    expect((await loadModel(turtle)).warnings).toEqual([])
    expect((await loadModel(turtle.replaceAll(property('unitId'), ''))).warnings).toMatchObject([
      { message: expect.stringContaining('2 units cannot be told apart') },
    ])
  })

  test('still takes a protocol without a class for HTTP, and refuses an address there', async () => {
    const turtle = modelOf('http://plc')
      .replace('a sc:Modbus ;', '')
      .replace('sc:schema', 'sc:format [ a sc:Json ] ; $&')
    expect(await findingsOf(turtle)).toEqual([expect.stringContaining('no effect with this protocol')])
  })
})

describe('guess', () => {
  const guessed = (url, list) => guess(url, { registers: folderWith({ 'list.csv': list }).at('list.csv') })

  test('shows a value under each byte order where the sample does not settle it', async () => {
    const { url } = await gateway(() => [0x11, 0x70, 0, 1])
    const { turtle, doubts } = await guessed(
      url,
      'Meter 5, rev. B\nName;Address;Data type;Unit\nenergy;4;UDINT;kWh\n',
    )
    expect(turtle).toContain('sc:holdingRegister 4 ; sc:binaryType "uint32" ; sc:byteOrder "CDAB"')
    expect(doubts[1].message).toContain(
      '292552705 kWh as ABCD, 70000 kWh as CDAB, 1880162560 kWh as BADC or 16805905 kWh as DCBA',
    )
  })

  test.each([
    ['name,address,type\na,1,decimal\n', 'list.csv:2: the type "decimal" must be'],
    ['name,address\n\na,4x1\n', 'list.csv:3: the address "4x1" must be'],
    ['name,address,type\na,1,string\n', 'needs sc:size'],
    ['a,b\n1,2\n', 'needs a first line'],
  ])('says what is wrong with the list %j', async (list, message) => {
    await expect(guessed((await gateway()).url, list)).rejects.toThrow(message)
  })
})

test('the editor gets a model to fill in', async () => {
  const { url } = await gateway()
  const server = await served({}, { allowHost: ['127.0.0.1'] })
  const reply = await server.post('/api/guess', JSON.stringify({ source: url, name: 'meter' }), {
    'content-type': 'application/json',
  })
  expect((await reply.json()).turtle).toContain('sc:holdingRegister 0')
})

test('a model from the API opens only the hosts and serial lines that are allowed', async () => {
  const [allowed, other] = ['ttyA', 'ttyB'].map(folderWith().at)
  const { url } = await gateway()
  const server = await served({}, { allowHost: [allowed, allowed.split('/')[1]] })
  const answerTo = async (address) => (await server.put('m.ttl', PREFIXES + modelOf(address))).text()
  expect(await answerTo(url)).toContain(`--allow-host ${url.slice('modbus://'.length)}`)
  expect(await answerTo(`modbus+rtu://${other}`)).toContain(`--allow-host ${other}`)
  expect((await server.put('m.ttl', PREFIXES + modelOf(`modbus+rtu://${allowed}`))).ok).toBe(true)
})
