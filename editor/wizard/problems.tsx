import type { ApiError, Finding } from '../api.ts'
import { Failure, Notice } from '../ui/parts.tsx'
import { placeInForms, sentenceOf } from '../ui/wording.ts'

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
            {sentenceOf(finding.field ? finding.message.replace(/^sc:\w+: /, '') : finding.message)}
          </li>
        ))}
      </ul>
    </Notice>
  )

export function Problem({ error }: { error?: ApiError }) {
  if (!error) return null
  if (error.findings?.length) return <FieldFindings findings={error.findings} />
  return <Failure error={error} />
}
