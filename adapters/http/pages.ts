import {
  charsetOf,
  type Delivery,
  FatalError,
  plural,
  publicUrl,
  type SourceContext,
} from '../../src/plugin.ts'
import { type Headers, isSuccess, type Reply } from './client.ts'
import { conditionsOf, firstPageOf, isByCount, isByLink, later, pageNamedBy, withValue } from './cursors.ts'
import { failureOf, isRefusal } from './failure.ts'
import { parseJson, type Token, textOf, tokenOf, tokensAt } from './json.ts'
import { restored, withheld } from './query.ts'
import { type Ask, createSession, type Session } from './session.ts'
import type { HttpPollSettings } from './settings.ts'

/** A poll that has more pages to take. */
interface Progress {
  readonly next: Token
  readonly pages: number
  /** The last page's hash. */
  readonly digest: string
  /** The since-cursor, once all pages are taken. */
  readonly newest?: Token
}

export interface PollCheckpoint {
  readonly since?: Token
  readonly conditions?: Headers
  readonly progress?: Progress
}

/** Takes one poll's pages. Each is committed with the way to the next, so a failure repeats none. */
export class Pages {
  checkpoint: PollCheckpoint = {}
  private readonly settings: HttpPollSettings
  private readonly context: SourceContext
  private readonly session: Session
  private readonly visited = new Set<Token>()
  private hasWarned = false

  constructor(settings: HttpPollSettings, context: SourceContext) {
    this.settings = settings
    this.context = context
    this.session = createSession(settings, context)
  }

  async *poll(signal: AbortSignal): AsyncGenerator<Delivery> {
    const { paging } = this.settings
    if (!this.checkpoint.progress) this.visited.clear()
    do {
      const { progress, conditions = {} } = this.checkpoint
      if (paging && progress && progress.pages >= paging.maxPages)
        throw new FatalError(
          `there are more than ${plural(paging.maxPages, 'page')}. Raise sc:maxPages if that is right`,
        )
      if (progress) this.visited.add(progress.next)
      const ask = this.nextRequest()
      const reply = await this.session.fetch(ask, progress ? {} : conditions, signal)
      try {
        if (isSuccess(reply)) yield* this.take(ask, reply)
        else if (reply.status !== 304 || progress) yield this.giveUp(reply)
      } finally {
        await reply.body.close()
      }
    } while (this.checkpoint.progress)
  }

  private nextRequest(): Ask {
    const { body, paging, since } = this.settings
    const { progress } = this.checkpoint
    const url = Object.assign(new URL(this.settings.url), { username: '', password: '' }).href
    const initial = since?.initial === undefined ? undefined : tokenOf(since.initial)
    const first = withValue({ url, body }, since, this.checkpoint.since ?? initial)
    if (paging && isByLink(paging) && progress)
      return { ...first, url: restored(progress.next, this.session.secrets) }
    return withValue(first, paging, progress?.next ?? firstPageOf(paging))
  }

  private async *take(ask: Ask, reply: Reply): AsyncGenerator<Delivery> {
    const { paging, since, conditional } = this.settings
    const { progress } = this.checkpoint
    const digest = reply.body.digest()
    // Past their last page, some servers repeat it.
    if (paging && isByCount(paging) && digest === progress?.digest) return yield this.finish(progress.newest)

    const json = since || paging?.nextFrom ? await this.jsonOf(reply) : undefined
    const newest = (since ? tokensAt(json, since.nextFrom) : []).reduce(
      later,
      progress?.newest ?? this.checkpoint.since,
    )
    const position = { url: publicUrl(ask.url), ...(progress && { page: progress.pages + 1 }) }
    const charset = charsetOf(reply.headers['content-type'])
    const document = { position, charset, id: digest, strict: this.context.finite && !progress }
    const goingOn = (next?: Token): PollCheckpoint => {
      if (next !== undefined)
        return {
          since: this.checkpoint.since,
          progress: { next, digest, newest, pages: (progress?.pages ?? 0) + 1 },
        }
      // The first page's ETag says nothing about other pages, or about another request.
      const holds =
        conditional && !progress && this.session.method === 'GET' && newest === this.checkpoint.since
      return { since: newest, conditions: holds ? conditionsOf(reply) : undefined }
    }

    const named =
      paging && !isByCount(paging) ? goingOn(this.unvisited(pageNamedBy(paging, reply, json))) : undefined
    const count = Number(textOf(progress?.next ?? firstPageOf(paging) ?? ''))
    let [records, offset] = [0, 0]
    const decoded = (total: number) => {
      records = total
    }
    const ending = () => {
      if (named || !paging || records === 0) return named ?? goingOn()
      return goingOn(tokenOf(count + (paging.type === 'Offset' ? records : 1)))
    }
    for await (const { bytes, last } of reply.body.read()) {
      offset += bytes.length
      yield {
        chunks: [{ document, bytes, last, decoded }],
        remember: [digest],
        fraction: paging || !this.context.finite ? undefined : offset / (reply.body.size || 1),
        // It is asked for after the chunk is decoded, when the page's records have been counted.
        get checkpoint() {
          return last ? ending() : undefined
        },
      }
    }
    this.checkpoint = ending()
    if (since && records > 0 && newest === undefined)
      throw new FatalError(
        `the reply has nothing at ${JSON.stringify(since.nextFrom)} for sc:since. Check sc:nextFrom`,
      )
  }

  private async jsonOf({ url, body }: Reply): Promise<unknown> {
    const json = body.size === 0 ? null : parseJson(await body.text())
    if (json !== undefined) return json
    const message = `the reply of ${publicUrl(url)} is not JSON, so sc:nextFrom cannot be read`
    throw this.context.finite ? new FatalError(message) : new Error(message)
  }

  /** The page as it may be stored, unless this poll has been there. */
  private unvisited(page: Token | undefined): Token | undefined {
    const { paging } = this.settings
    if (page === undefined || !paging) return undefined
    const stored = (url: string) => withheld(url, this.session.secrets)
    const next = isByLink(paging) ? stored(page) : page
    if (isByLink(paging)) this.visited.add(stored(this.nextRequest().url))
    if (!this.visited.has(next)) return next
    // Many APIs end by repeating their last cursor.
    if (next !== this.checkpoint.progress?.next && !this.hasWarned) {
      this.context.log.warn(
        `the pages of ${publicUrl(this.settings.url)} lead in a circle. Each is taken once`,
      )
      this.hasWarned = true
    }
    return undefined
  }

  /** Ends the poll where a later page is gone for good. Throws for any other failure. */
  private giveUp(reply: Reply): Delivery {
    const { clock, finite, log } = this.context
    const { paging } = this.settings
    const { progress, since } = this.checkpoint
    const failure = failureOf(reply, clock.now(), finite)
    if (!progress || !paging || !isRefusal(reply)) throw failure
    if (isByCount(paging) && [404, 416].includes(reply.status)) return this.finish(progress.newest)
    if (failure instanceof FatalError) throw failure
    log.warn(
      `${failure.message} for page ${progress.pages + 1}. The next poll starts again at the first page`,
    )
    return this.finish(since)
  }

  private finish(since: Token | undefined): Delivery {
    this.checkpoint = { since }
    return { chunks: [], checkpoint: this.checkpoint }
  }
}
