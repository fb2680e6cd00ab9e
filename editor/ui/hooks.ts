import { useEffect, useState } from 'preact/hooks'
import type { ApiError } from '../api.ts'

interface Loading<Value> {
  /** The last value stays while the next one loads. */
  value?: Value
  error?: ApiError
  isLoading: boolean
}

/** Loads when `inputs` change, after `delay`, and then again each `every` milliseconds if that is given. */
export function useLoaded<Value>(
  load: (signal: AbortSignal) => Promise<Value>,
  inputs: unknown[],
  { delay = 0, every = 0 } = {},
) {
  const [state, setState] = useState<Loading<Value>>({ isLoading: true })
  useEffect(() => {
    const controller = new AbortController()
    const { signal } = controller
    async function run() {
      const next = await load(signal).then(
        (value) => ({ value, error: undefined }),
        (error) => ({ error }),
      )
      if (signal.aborted) return
      setState((last) => ({ ...last, ...next, isLoading: false }))
      if (every > 0) timer = setTimeout(run, every)
    }
    let timer = setTimeout(run, delay)
    setState((last) => ({ ...last, isLoading: true }))
    return () => {
      controller.abort()
      clearTimeout(timer)
    }
  }, inputs)
  return state
}

/** Runs what a button does, and keeps whether it is under way and how it failed. */
export function useAction() {
  const [state, setState] = useState<{ isBusy: boolean; error?: ApiError }>({ isBusy: false })
  async function run(action: () => Promise<unknown>) {
    setState({ isBusy: true })
    try {
      await action()
      setState({ isBusy: false })
    } catch (error) {
      setState({ isBusy: false, error: error as ApiError })
    }
  }
  return { ...state, run }
}

/** The parts of the address after `#/`. */
export function useRoute(): string[] {
  const [hash, setHash] = useState(location.hash)
  useEffect(() => {
    const update = () => setHash(location.hash)
    addEventListener('hashchange', update)
    return () => removeEventListener('hashchange', update)
  }, [])
  return hash.split('/').slice(1).map(decodeURIComponent)
}

export const linkTo = (...parts: string[]) => `#/${parts.map(encodeURIComponent).join('/')}`
