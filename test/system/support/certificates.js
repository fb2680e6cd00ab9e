import { execFileSync } from 'node:child_process'
import { folderWith } from '../../support/folder.js'

/** A folder with a private authority `ca`, and the `server` (127.0.0.1) and `client` that it signed, as .pem and .key. */
export function makeCertificates() {
  const folder = folderWith({ extensions: 'subjectAltName=IP:127.0.0.1\n' })
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: folder.root, stdio: 'pipe' })
  const request = (name) =>
    `req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key`
  openssl(`${request('ca')} -x509 -out ca.pem`)
  for (const name of ['server', 'client']) {
    openssl(`${request(name)} -out ${name}.csr`)
    openssl(
      `x509 -req -in ${name}.csr -CA ca.pem -CAkey ca.key -CAcreateserial -extfile extensions -out ${name}.pem`,
    )
  }
  openssl('pkey -in client.key -aes256 -passout pass:hush -out locked.key')
  // For Java.
  openssl(`pkcs12 -export -in server.pem -inkey server.key -out server.p12 -passout pass:keystore`)
  const trust = `sc:caFile "${folder.at('ca.pem')}"`
  const identity = `sc:certFile "${folder.at('client.pem')}" ; sc:keyFile "${folder.at('client.key')}"`
  return { ...folder, trust, identity }
}
