// Each scenario has a `before`, which the release ran to leave a state folder, and an `after`, which goes on from it.
// What the release itself made of `after` is frozen beside the folder. Change none of these: add new ones.
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import { buffer } from 'node:stream/consumers'
import { pathToFileURL } from 'node:url'
import zlib from 'node:zlib'
import { PREFIXES, property, RAW_VALUE } from '../support/models.js'
import { fileSink, modelOf, PEAK_TERMS, peak, rawModel, STEPS, sensor } from './models.js'
import { clockAt, outputsOf, runAt, until } from './site.js'

export const START = Date.UTC(2026, 0, 5)
export const HEADER = 't,id,v,n,tag\n'

/** Two keys, a row a second each, with a pause for the key b. */
export function rows(from, to) {
  const lines = []
  for (let second = from; second < to; second++) {
    for (const [offset, id] of ['a', 'b'].entries()) {
      if (id === 'b' && second % 40 >= 20 && second % 40 < 29) continue
      const [v, n] = [(second * 7 + offset * 3) % 16, 9007199254740000n + BigInt(second * 100)]
      lines.push(`${START + second * 1000},${id},${v},${n},${second % 5 < 3 ? 'x' : 'y'}\n`)
    }
  }
  return lines
}

const BAD_ROW = `${START + 9000},a,broken,1,x\n`
const LATE_ROW = `${START + 1500},a,4,9007199254740100,x\n`
const FIRST = [...rows(0, 24), BAD_ROW, LATE_ROW]
const SECOND = [...rows(23, 24), ...rows(24, 75)]

const withPeak = (site) => [
  { name: 'peak', terms: [pathToFileURL(site.at('terms.ttl'))], agents: { Peak: peak } },
]
const hasRead = (count, name) => (sensors) => sensors[name].read >= count
const lettersIn = (product, folder) =>
  product
    .readDeadLetters(folder, { limit: 1000 })
    .letters.map(({ kind, sensor, raw }) => `${kind} ${sensor} ${raw}`)
    .sort()

const FOLLOWED = rawModel('DataStream', 'a sc:File ; sc:path "in.csv"')
const follow = (product, site, count) =>
  runAt(product, site, {
    plugins: withPeak(site),
    clock: clockAt(START + 2000),
    isDone: hasRead(count, 'limited'),
  })

const followedSteps = {
  files: {
    'model.ttl': modelOf(FOLLOWED, STEPS),
    'terms.ttl': PEAK_TERMS,
    'in.csv': HEADER + FIRST.join(''),
  },
  before: (product, site) => follow(product, site, FIRST.length),
  async after(product, site) {
    site.append('in.csv', SECOND.join(''))
    const counts = await follow(product, site, SECOND.length)
    return { counts, outputs: outputsOf(site), letters: lettersIn(product, site.at('state')) }
  },
}

function dataSet(files, limit) {
  return {
    files: { 'terms.ttl': PEAK_TERMS, ...files },
    before: (product, site) => runAt(product, site, { plugins: withPeak(site), limit }),
    async after(product, site) {
      const counts = await runAt(product, site, { plugins: withPeak(site) })
      return { counts, outputs: outputsOf(site), letters: lettersIn(product, site.at('state')) }
    },
  }
}

const SUMS = sensor(
  'sums',
  'sc:window [ a sc:Tumbling ; sc:size "PT10S" ]',
  property('v', 'sc:aggregate sc:Sum'),
)
const inFile = (path) => rawModel('DataSet', `a sc:File ; sc:path "${path}"`)
const shuffled = (lines) =>
  lines.map((_, index) => lines[index - (index % 6) + 5 - (index % 6)]).filter(Boolean)

/** The poll goes through a proxy, so that its URL is the same on any port. */
function polled(terms, answer, { kind = 'DataStream', limit = 3 } = {}) {
  const raw = `:raw a sc:${kind} ; sc:protocol [ a sc:HttpPoll ; sc:proxy "\${PROXY}" ; ${terms} ] ;
  sc:format [ a sc:Json ] ; sc:schema ( ${RAW_VALUE} ) .
:s a sc:VirtualSensor ; sc:source :raw ; sc:sink ${fileSink('s.jsonl')} ; sc:schema ( ${property('v')} ) .\n`
  async function poll(product, site) {
    const requests = []
    const server = http.createServer(async (request, response) => {
      // A run that stops hangs up on its request.
      const body = await buffer(request).then(String, () => {})
      if (body === undefined) return
      requests.push(`${request.url} ${body}`)
      response.end(JSON.stringify(answer(Object.fromEntries(new URL(request.url).searchParams), body)))
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const environment = { PROXY: `http://127.0.0.1:${server.address().port}` }
    await runAt(product, site, { environment, limit, clock: clockAt(START) })
    server.close().closeAllConnections()
    return { firstRequest: requests[0], outputs: outputsOf(site) }
  }
  return { files: { 'model.ttl': PREFIXES + raw }, before: poll, after: poll }
}
const threeAfter = (last) => [1, 2, 3].map((step) => ({ v: Number(last) + step }))
const since = (place) => `sc:interval "PT1H" ; sc:since [ sc:nextFrom "v" ; ${place} ; sc:initial 0 ]`

const periodic = {
  files: {
    'model.ttl': `${PREFIXES}:raw a sc:DataStream ;
  sc:protocol [ a sc:Periodic ; sc:interval "PT1H" ; sc:count 5 ; sc:value "{\\"v\\": 2}" ] ;
  sc:format [ a sc:Json ] ; sc:schema ( ${RAW_VALUE} ) .
:s a sc:VirtualSensor ; sc:source :raw ; sc:window [ a sc:Counting ; sc:size 4 ] ;
  sc:sink ${fileSink('s.jsonl')} ; sc:schema ( ${property('v', 'sc:aggregate sc:Sum')} ) .\n`,
  },
  before: (product, site) => runAt(product, site, { clock: clockAt(START), isDone: hasRead(5, 's') }),
  async after(product, site) {
    await runAt(product, site, { clock: clockAt(START + 7_200_000), isDone: hasRead(5, 's') })
    return outputsOf(site)
  },
}

const FILE_FORMATS = { jsonl: '', csv: 'sc:Csv', avro: 'sc:Avro', senml: 'sc:SenML' }

/** The disk is full at first, so that the events stay in the queue. */
const queuedForFiles = {
  files: {
    'model.ttl': modelOf(
      FOLLOWED,
      Object.entries(FILE_FORMATS).map(([name, format]) =>
        sensor(
          name,
          '',
          property('v') + property('n') + property('tag'),
          ':raw',
          fileSink(`s.${name}`, format && `sc:format [ a ${format} ]`),
        ),
      ),
    ),
    'in.csv': HEADER + rows(0, 3).join(''),
  },
  async before(product, site) {
    fs.mkdirSync(site.at('out'))
    for (const name of Object.keys(FILE_FORMATS)) fs.symlinkSync('/dev/full', site.at(`out/s.${name}`))
    await runAt(product, site, { isDone: ({ csv }) => csv.read >= 6, drain: 100 }).catch((error) => error)
    site.remove('out')
  },
  async after(product, site) {
    site.remove('in.csv')
    await runAt(product, site, { isDone: () => true })
    return outputsOf(site)
  },
}

async function served(product, site) {
  const server = await product.serve(site.root, { port: 0, environment: {}, clock: clockAt(START) })
  const headers = { authorization: `Bearer ${site.read('.streamconnect/token').trim()}` }
  const sensors = async () => (await fetch(`${server.url}/api/sensors`, { headers })).json()
  const call = (route) => fetch(server.url + route, { method: 'POST', headers })
  return { server, sensors, call }
}

const serveFolder = {
  files: {
    'model.ttl': modelOf(FOLLOWED, SUMS),
    'other.ttl': modelOf(FOLLOWED, sensor('stopped', '')).replaceAll(':raw', ':other'),
    'in.csv': HEADER + rows(0, 15).join(''),
  },
  async before(product, site) {
    const { server, call, sensors } = await served(product, site)
    await call('/api/sensors/sums/start')
    await until(async () => (await sensors()).find(({ name }) => name === 'sums').counters?.read >= 30)
    await until(async () => (await sensors()).find(({ name }) => name === 'stopped').counters?.read >= 30)
    await call('/api/sensors/stopped/stop')
    await server.close()
  },
  async after(product, site) {
    site.append('in.csv', rows(15, 20).join('') + rows(40, 41).join(''))
    const { server, sensors } = await served(product, site)
    await until(() => site.read('out/sums.jsonl').split('\n').length > 4)
    const statuses = (await sensors()).map(({ name, status }) => `${name} ${status}`).sort()
    await server.close()
    return { statuses, outputs: outputsOf(site) }
  },
}

export const SCENARIOS = {
  'steps-followed': followedSteps,
  'steps-replayed': dataSet(
    { 'model.ttl': modelOf(inFile('in.csv'), STEPS), 'in.csv': HEADER + [...FIRST, ...SECOND].join('') },
    1300,
  ),
  'steps-sorted': dataSet(
    { 'model.ttl': modelOf(inFile('in.csv'), STEPS), 'in.csv': HEADER + shuffled(rows(0, 60)).join('') },
    1300,
  ),
  'packed-files': dataSet(
    {
      'model.ttl': modelOf(inFile('in/*.csv.gz'), SUMS),
      'in/1.csv.gz': zlib.gzipSync(HEADER + rows(0, 12).join('')),
      'in/2.csv.gz': zlib.gzipSync(HEADER + rows(12, 45).join('')),
    },
    5,
  ),
  'poll-query': polled(
    `sc:url "http://plant.invalid/now?signal=pressure" ; ${since('sc:parameter "after"')}`,
    ({ after }) => threeAfter(after),
  ),
  'poll-body': polled(
    `sc:url "http://plant.invalid/now" ; sc:body "{\\"line\\": 1}" ; ${since('sc:bodyField "after"')}`,
    (_, body) => threeAfter(JSON.parse(body).after),
  ),
  'poll-pages': polled(
    'sc:url "http://plant.invalid/all" ; sc:paging [ a sc:PageNumber ; sc:parameter "page" ]',
    ({ page }) => (page > 4 ? [] : threeAfter(page * 10)),
    { kind: 'DataSet', limit: 4 },
  ),
  periodic,
  'queued-files': queuedForFiles,
  serve: serveFolder,
}
