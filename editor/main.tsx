import { render } from 'preact'
import { useState } from 'preact/hooks'
import { type Forms, get, keepToken } from './api.ts'
import { Overview } from './overview/overview.tsx'
import { SensorPage } from './overview/sensor-page.tsx'
import { linkTo, useLoaded, useRoute } from './ui/hooks.ts'
import { Failure, Loading, Notice } from './ui/parts.tsx'
import { Create } from './wizard/create.tsx'
import { Edit } from './wizard/edit.tsx'
import { Undo } from './wizard/undo.tsx'
import './styles/base.css'
import './styles/forms.css'
import './styles/wizard.css'
import './styles/overview.css'

/** The link that `serve` prints holds the token. It is kept, and taken out of the address bar. */
function takeTokenFromLink(): string | undefined {
  const [, token] = /^#token=(.+)/.exec(location.hash) ?? []
  if (!token) return undefined
  keepToken(decodeURIComponent(token))
  history.replaceState(null, '', linkTo())
  return token
}

function SignIn({ wasRefused, onToken }: { wasRefused: boolean; onToken(): void }) {
  function submit(event: SubmitEvent) {
    event.preventDefault()
    keepToken(String(new FormData(event.currentTarget as HTMLFormElement).get('token')).trim())
    onToken()
  }
  return (
    <form class="panel empty" onSubmit={submit}>
      <h1>This server needs its token</h1>
      <p class="quiet">
        Open the link that it printed at its first start, or paste the token from .streamconnect/token in the
        served folder.
      </p>
      {wasRefused && <Notice>That is not this server's token.</Notice>}
      <input type="password" name="token" aria-label="Token" required />
      <button type="submit" class="primary">
        Open
      </button>
    </form>
  )
}

function Page() {
  const [page, first, second] = useRoute()
  const [tries, setTries] = useState(0)
  const {
    value: forms,
    error,
    isLoading,
  } = useLoaded((signal) => get<Forms>('forms', signal), [tries, takeTokenFromLink()])
  // Several sensors' tabs are told apart by it.
  document.title = `${page === 'new' ? 'New adapter' : (first ?? 'Adapters')} · streamconnect`
  if (error?.status === 401)
    return <SignIn wasRefused={tries > 0 && !isLoading} onToken={() => setTries(tries + 1)} />
  if (!forms) return error ? <Failure error={error} /> : <Loading />
  if (page === 'new') return <Create forms={forms} />
  if (page === 'edit') return <Edit key={first} file={first} sensor={second} forms={forms} />
  return (
    <>
      <Undo />
      {page === 'sensors' ? <SensorPage key={first} name={first} /> : <Overview />}
    </>
  )
}

render(
  <>
    <header>
      <a href={linkTo()}>
        <img src="/icon.svg" alt="" width="24" height="24" /> streamconnect
      </a>
    </header>
    <main>
      <Page />
    </main>
  </>,
  document.getElementById('app') as HTMLElement,
)
