type Compress = (bytes: Uint8Array, level: number) => Uint8Array

let loaded: Promise<Compress> | undefined

/** The library must be set up once in a process. During a second set-up it writes frames that nobody can read. */
export function zstdCompressor(): Promise<Compress> {
  loaded ??= import('@bokuweb/zstd-wasm').then(({ init, compress }) => init().then(() => compress))
  return loaded
}
