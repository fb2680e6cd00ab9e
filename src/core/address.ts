// How a protocol turns a URL that a user types into the terms of a model.

/** `scheme://login@host/path`, in parts and as it was typed. */
export interface Address {
  readonly url: string
  /** The scheme and the host, without a login. */
  readonly origin: string
  /** All that follows the host, with its first slash. */
  readonly path: string
}

/** The options of `guess` that only some protocols take. */
export interface AddressOptions {
  /** For a URL, each as `Name: value`. */
  readonly headers?: readonly string[]
  /** Polls a URL this often, as an ISO 8601 duration. Without it, the URL is fetched once. */
  readonly interval?: string
  /** For a Kafka topic, the URL of its Schema Registry. */
  readonly registry?: string
  /** For a Modbus device, the CSV file that lists its registers. */
  readonly registers?: string
  /** For a database, the SELECT whose rows are the records. */
  readonly query?: string
}

/** Keeps credentials out of a model. */
export interface Credentials {
  /** Gives `${NAME}` for a variable that holds the value. */
  hide(name: string, value: string): string
  /** A URL's login, in the variables `PREFIX_USER` and `PREFIX_PASSWORD`. */
  login(prefix: string, url: string): { readonly username?: string; readonly password?: string }
}

/** By their local names, as a model writes them. A nested node has its class as `type`. */
export interface Terms {
  readonly [term: string]: string | number | boolean | readonly string[] | Terms | undefined
}

export interface UrlSyntax {
  /** Each with its default port. */
  readonly schemes: Readonly<Record<string, number>>
  /** For messages, such as `mqtt://host:port/topic`. */
  readonly usage: string
  /** Its URLs may list several hosts, with commas between them. */
  readonly severalHosts?: boolean
  /** A URL with a path and no host names a serial line. */
  readonly serialLines?: boolean
}

/** The URLs that `guess` takes for a protocol, and the terms that they stand for. */
export interface SourceUrl extends UrlSyntax {
  /** It shares its schemes with another protocol, and takes only the URLs whose path starts with this. */
  readonly pathPrefix?: string
  readonly options?: readonly (keyof AddressOptions)[]
  /** Gives nothing if the address lacks a part that `usage` has. */
  terms(
    address: Address,
    credentials: Credentials,
    options: AddressOptions,
  ): { readonly terms: Terms; readonly isStream: boolean; readonly name?: string } | undefined
}

/** In lower case, or nothing for a file's path. */
export const schemeOf = (text: string) => /^([a-z][a-z\d+.-]*):\/\//i.exec(text)?.[1].toLowerCase()
