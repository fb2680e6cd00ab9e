import { FatalError } from '../../src/plugin.ts'

const LASTING: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'part of its path is not a folder',
  EEXIST: 'part of its path is not a folder',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'this user has no permission for it',
  EPERM: 'this user has no permission for it',
  EROFS: 'its file system is read-only',
}

/** A fault that will not pass by itself becomes fatal. Any other, such as a full disk, is left to be retried. */
export function explained(error: unknown, doing: string): unknown {
  const why = LASTING[(error as NodeJS.ErrnoException).code ?? '']
  return why ? new FatalError(`cannot ${doing}: ${why}`) : error
}

/** For `catch`: a file that has gone since it was listed is no fault. */
export function unlessGone(error: NodeJS.ErrnoException): undefined {
  if (!['ENOENT', 'ENOTDIR', 'ELOOP'].includes(error.code ?? '')) throw error
}
