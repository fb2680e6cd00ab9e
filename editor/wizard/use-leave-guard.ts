import { useLayoutEffect } from 'preact/hooks'

let agreed: string | undefined

/** Goes to another page with no question. */
export function leaveTo(hash: string): void {
  agreed = hash
  location.hash = hash
}

/** Asks before unsaved work is left by a link, by Back or Forward, by a reload or by closing the tab. */
export function useLeaveGuard(isChanged: boolean): void {
  useLayoutEffect(() => {
    if (!isChanged) return
    const here = location.hash
    agreed = undefined
    const warn = (event: Event) => event.preventDefault()
    // The address has changed already, but the page follows only at the hashchange that comes after this.
    function ask() {
      if (location.hash === here || location.hash === agreed) return
      if (!confirm('Leave without saving?')) history.pushState(null, '', here)
    }
    addEventListener('beforeunload', warn)
    addEventListener('popstate', ask)
    return () => {
      removeEventListener('beforeunload', warn)
      removeEventListener('popstate', ask)
    }
  }, [isChanged])
}
