import { load } from '../../src/index.ts'
import { folderWith } from '../support/folder.js'
import { KEY, model, PREFIXES, property, TIME } from '../support/models.js'
import { finish, start } from '../support/run.js'

export const csv = (...rows) => `t,id,v\n${rows.map((row) => `${row}\n`).join('')}`

export const sums = ({ size = 'PT1S', v = '', sensor = '', ...rest } = {}) =>
  model({
    sensor: `sc:window [ a sc:Tumbling ; sc:size "${size}" ] ${sensor}`,
    schema: TIME + KEY + property('v', `sc:aggregate sc:Sum ${v}`),
    ...rest,
  })

/** A folder with `model.ttl`, which `run` runs again and again on the state folder `state`. */
export function project(turtle, files = {}) {
  const folder = folderWith(files)
  const self = {
    ...folder,
    state: folder.at('state'),
    remodel: (text) => folder.write('model.ttl', PREFIXES + text),
    load: (options) => load(folder.at('model.ttl'), options),
    start: async (options, loading) => start(await self.load(loading), { state: self.state, ...options }),
    run: async (options) => finish(await self.start(options)),
    values: async (options) => (await self.run(options)).events.map(({ v }) => v.sum ?? v),
  }
  self.remodel(turtle)
  return self
}
