const NUMBER = String.raw`(\d+(?:[.,]\d+)?)`
const DURATION = new RegExp(
  `^P(?=.)(?:${NUMBER}W)?(?:${NUMBER}D)?(?:T(?=.)(?:${NUMBER}H)?(?:${NUMBER}M)?(?:${NUMBER}S)?)?$`,
)
const MILLISECONDS = [604_800_000, 86_400_000, 3_600_000, 60_000, 1000]

/** An ISO 8601 duration in whole milliseconds. Months and years have no fixed length, and give `undefined`. */
export function parseDuration(text: string): number | undefined {
  const parts = DURATION.exec(text)?.slice(1)
  if (!parts) return undefined
  const total = parts.reduce(
    (sum, part = '0', i) => sum + Number(part.replace(',', '.')) * MILLISECONDS[i],
    0,
  )
  return Math.abs(total - Math.round(total)) < 1e-4 && total < 2 ** 50 ? Math.round(total) : undefined
}

/** In ISO 8601, such as `PT1M30S`. */
export function formatDuration(milliseconds: number): string {
  const part = (count: number, letter: string) => (count ? `${count}${letter}` : '')
  const days = part(Math.floor(milliseconds / 86_400_000), 'D')
  const time =
    part(Math.floor(milliseconds / 3_600_000) % 24, 'H') +
    part(Math.floor(milliseconds / 60_000) % 60, 'M') +
    part((milliseconds % 60_000) / 1000, 'S')
  return days && !time ? `P${days}` : `P${days}T${time || '0S'}`
}

/** Milliseconds, or months of the calendar. */
export type Period = number | { readonly months: number }

const MEAN_MONTH = 2_629_746_000

export function parsePeriod(text: string): Period | undefined {
  const [, years = 0, months = 0] = /^P(?:(\d{1,3})Y)?(?:(\d{1,4})M)?$/.exec(text) ?? []
  const count = 12 * Number(years) + Number(months)
  return count > 0 ? { months: count } : parseDuration(text)
}

export const lengthOf = (period: Period) => (typeof period === 'number' ? period : period.months * MEAN_MONTH)
