// The text from before this tab's last save or deletion. It outlasts a reload.
export interface LastSave {
  file: string
  text: string
  /** Of what replaced it. A deleted file has none. */
  etag?: string
  sensor?: string
}

const KEY = 'streamconnect-undo'

export const lastSave = (): LastSave | null => JSON.parse(sessionStorage.getItem(KEY) ?? 'null')

export function offerUndo(last?: LastSave): void {
  sessionStorage.removeItem(KEY)
  try {
    if (last) sessionStorage.setItem(KEY, JSON.stringify(last))
  } catch {
    // A text too large to keep is no reason to fail a save that has happened.
  }
}
