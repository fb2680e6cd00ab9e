import axios from 'axios'
import { FatalError, publicUrl, type Source, type SourceContext } from '../../src/plugin.ts'
import type { HttpPollSettings } from './index.ts'

const LARGEST_REPLY = 256 << 20

export function createPollSource(settings: HttpPollSettings, { finite, clock }: SourceContext): Source {
  const { url, interval = 0, timeout } = settings
  const position = { url: publicUrl(url) }

  async function fetchReply(signal: AbortSignal): Promise<Buffer> {
    const { status, statusText, data } = await axios.get<Buffer>(url, {
      responseType: 'arraybuffer',
      maxContentLength: LARGEST_REPLY,
      validateStatus: null,
      timeout,
      signal,
    })
    if (status >= 200 && status < 300) return data
    const answer = `${position.url} answered ${status} ${statusText}`.trim()
    if (status === 401 || status === 403) throw new FatalError(`${answer}. Check the credentials`)
    const isOurFault = status < 500 && status !== 408 && status !== 429
    throw finite && isOurFault ? new FatalError(`${answer}. Check sc:url`) : new Error(answer)
  }

  return {
    async *read({ signal }) {
      const start = clock.now()
      while (!signal.aborted) {
        const bytes = await fetchReply(signal)
        yield { chunks: [{ document: { position, strict: finite }, bytes, last: true }] }
        if (finite) return
        // Polls keep to a grid. One that overruns gives up the slots that it missed.
        await clock.sleep(interval - (Math.abs(clock.now() - start) % interval), signal)
      }
    },
  }
}
