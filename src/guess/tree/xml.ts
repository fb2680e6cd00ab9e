import { UsageError } from '../../core/errors.ts'
import { xmlDocuments } from '../../formats/xml/sample.ts'
import type { SampledDocument } from '../../runtime/sample.ts'
import type { Hints, Survey } from '../survey.ts'
import { type Root, surveyTree } from './survey.ts'

export async function surveyXml(sample: readonly SampledDocument[], hints: Hints): Promise<Survey> {
  const roots: Root[] = []
  for (const [origin, { bytes }] of sample.entries()) {
    for (const value of await xmlDocuments(bytes)) roots.push({ value, origin })
  }
  if (roots.length === 0) throw new UsageError('the sample starts as XML does, but is not well formed')
  return surveyTree('Xml', roots, hints)
}
