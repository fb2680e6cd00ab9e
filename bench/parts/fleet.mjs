// A fleet of 1,000 endpoints that are each polled every 10 s, with durable state.
import assert from 'node:assert'
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import { CLI, measure } from '../measure.mjs'
import { under } from '../targets.mjs'

const [ENDPOINTS, POLLS, INTERVAL] = [1000, 6, 10_000]

const modelOf = (port) => `@prefix sc: <urn:streamconnect:> . @prefix unit: <http://qudt.org/vocab/unit/> .
  @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix : <urn:bench#> .
  :assets a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "assets.csv" ] ; sc:format [ a sc:Csv ] ;
    sc:schema ( [ sc:runtimeName "id" ; sc:runtimeType xsd:string ] ) .
  :raw a sc:DataStream ; sc:forEach :assets ; sc:format [ a sc:Json ] ;
    sc:protocol [ a sc:HttpPoll ; sc:url "http://127.0.0.1:${port}/{id}" ; sc:interval "PT${INTERVAL / 1000}S" ] ;
    sc:schema ( [ sc:runtimeName "temp_f" ; sc:unit unit:DEG_F ] ) .
  :pumps sc:source :raw ; sc:sink [ a sc:File ; sc:path "out.jsonl" ] ; sc:schema (
    [ sc:runtimeName "id" ; sc:functionality sc:Key ] [ sc:runtimeName "temp" ; sc:from "temp_f" ; sc:unit unit:DEG_C ] ) .`

export default async function fleet(cwd) {
  const site = http.createServer((_, response) => response.end('{"temp_f":212}'))
  await once(site.listen(0, '127.0.0.1'), 'listening')
  const ids = Array.from({ length: ENDPOINTS }, (_, i) => `pump-${i}`)
  fs.writeFileSync(path.join(cwd, 'assets.csv'), `id\n${ids.join('\n')}\n`)
  fs.writeFileSync(path.join(cwd, 'model.ttl'), modelOf(site.address().port))
  try {
    const used = await measure(
      [CLI, 'run', 'model.ttl', '--state', 'state', '--limit', `${ENDPOINTS * POLLS}`],
      { cwd },
    )
    const times = new Map(ids.map((id) => [id, []]))
    for (const line of fs.readFileSync(path.join(cwd, 'out.jsonl'), 'utf8').trim().split('\n')) {
      const { id, timestamp, temp } = JSON.parse(line)
      assert.equal(temp, 100)
      times.get(id).push(timestamp)
    }
    const offGrid = [...times.values()].flatMap((own) =>
      own.slice(1).map((time, i) => Math.abs(time - own[i] - INTERVAL)),
    )
    assert(
      [...times.values()].every(({ length }) => length >= POLLS - 1),
      'an endpoint has missed polls',
    )
    console.log(
      `  ${used.cpu.toFixed(1)} s of CPU in ${used.wall.toFixed(0)} s; at most ${Math.max(...offGrid)} ms off the grid`,
    )
    return [{ workload: '1,000 endpoints, memory', ...under(200, used.memory, 'MiB') }]
  } finally {
    site.close().closeAllConnections()
  }
}
