import type { ApiError, Finding } from '../api.ts'
import { inFormWords, placeInForms } from '../forms/wording.ts'
import { Notice } from '../ui/parts.tsx'
import { capitalised } from '../ui/words.ts'

/** Each finding under the name of its field. One that has none is in another file, or in a text that is not Turtle. */
export const FieldFindings = ({ findings, file }: { findings: Finding[]; file?: string }) =>
  findings.length === 0 ? null : (
    <Notice>
      <ul>
        {findings.map((finding) => (
          <li key={finding}>
            <strong>
              {finding.field
                ? placeInForms(finding.field)
                : `${finding.file === file ? 'Turtle' : finding.file}, line ${finding.line}`}
              :
            </strong>{' '}
            {capitalised(inFormWords(finding.message))}
          </li>
        ))}
      </ul>
    </Notice>
  )

export function Problem({ error }: { error?: ApiError }) {
  if (!error) return null
  if (error.findings?.length) return <FieldFindings findings={error.findings} />
  return <Notice>{capitalised(inFormWords(error.message))}</Notice>
}
