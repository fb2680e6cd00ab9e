import { useEffect } from 'preact/hooks'
import { type Doubt, post, request } from '../api.ts'

export type Guess = { turtle: string; doubts: Doubt[]; upload?: string; folders?: Record<string, string[]> }

const uploaded = new Set<string>()

export async function guessFromFile(file: File | undefined, query: Record<string, string>): Promise<Guess> {
  if (!file) throw new Error('Choose a file first.')
  const guess = await post<Guess>(`guess?${new URLSearchParams({ ...query, upload: file.name })}`, file)
  if (guess.upload) uploaded.add(guess.upload)
  return guess
}

/** Puts a file into the served folder, and gives its path there. */
export async function uploadFile(file: File): Promise<string> {
  const { upload } = await post<{ upload: string }>(
    `uploads?${new URLSearchParams({ upload: file.name })}`,
    file,
  )
  uploaded.add(upload)
  return upload
}

/** The server keeps those that a saved model reads, and in time removes any that this misses. */
function discardUploads(): void {
  for (const upload of uploaded)
    request(`uploads?${new URLSearchParams({ upload })}`, { method: 'DELETE', keepalive: true }).catch(
      () => {},
    )
  uploaded.clear()
}

/** A draft's uploads go when it is left. */
export const useUploadCleanup = () =>
  useEffect(() => {
    addEventListener('pagehide', discardUploads)
    return () => {
      removeEventListener('pagehide', discardUploads)
      discardUploads()
    }
  }, [])
