import { expect, test } from 'vitest'
import { guessAndRun, lines } from './support.js'

const timed = (names, stamps, options) =>
  guessAndRun(lines(`${names};v`, ...[stamps].flat().map((stamp) => `${stamp};1.5`)), options)

test.each([
  ['time', '2026-03-14T15:05:00+01:00', '14:05'],
  ['time', '2026/03/14 15:05', '15:05'],
  ['time', '2026-03-14 15:05:00 UTC', '15:05'],
  ['time', '2026-03-14 15:05:00 EST', '20:05'],
  ['time', '2026/03/14T15:05:00z', '15:05'],
  ['time', '2026-03-14-15-05-00', '15:05'],
  ['time', '2026-03-14_15h05', '15:05'],
  ['time', '14.03.2026 15:05:07,250', '15:05:07.250Z'],
  ['time', '3/14/2026 3:05 PM', '15:05'],
  ['time', '3/14/2026 15:05 -0700', '22:05'],
  ['time', '14-Mar-26 15:05:00', '15:05'],
  ['time', '14MAR2026:15:05:00', '15:05'],
  ['time', '14/Mar/2026:15:05:00 +0100', '14:05'],
  ['time', '14. März 2026 15:05', '15:05'],
  ['time', 'March 14, 2026 at 03:05PM', '15:05'],
  ['time', 'Sat, 14 Mar 2026 15:05:00 GMT', '15:05'],
  ['time', 'Sat Mar 14 15:05:00 CET 2026', '14:05'],
  ['time', '15:05:00 14/03/2026', '15:05'],
  ['time', '20260314', '00:00'],
  ['time', '2026031415', '15:00'],
  ['x', '202603141505', '15:05'],
  ['reading', '20260314150500', '15:05'],
  ['time', '20260314_150500', '15:05'],
  ['time', '2026-073 15:05', '15:05'],
  ['ts', '1773500700', '15:05'],
  ['ts', '1773500700.25', '15:05:00.250Z'],
  ['ts', '1773500700000', '15:05'],
  ['ts', '1773500700000000', '15:05'],
  ['ts', '1773500700000000000', '15:05'],
  ['Date;Time', '14/03/2026;15.05.00', '15:05'],
  ['Time;Date', '15:05;2026-03-14', '15:05'],
  ['Date;Time;Half', '3/14/2026;3:05;PM', '15:05'],
  ['Date;Time', '2026-03-14 00:00:00;15:05:00', '15:05'],
  ['Date;Time', '20260314;1505', '15:05'],
  ['Date;Time', '20260314;5', '05:00'],
  ['YYYYMMDD;HH', '20260313;24', '00:00'],
  ['Year;Month;Day;Hour;Minute', '2026;3;14;15;5', '15:05'],
  ['Year;Month;Day;Time', '2026;Mar;14;15:05', '15:05'],
  ['YY;MM;DD;hh;mm', '26;03;14;15;05', '15:05'],
  ['Year;DOY;HHMM', '2026;73;905', '09:05'],
  ['Year;DOY;MST', '2026;73;905', '16:05'],
  ['Year;m;d;Time', '2026;3;14;15:05', '15:05'],
  ['Date;Time', '14:03:2026;15:05:00', '15:05'],
  ['period', '14.03.2026 15:05 - 14.03.2026 15:20', '15:05'],
  ['Date Local;Time Local;Date GMT;Time GMT', '2026-03-14;09:05;2026-03-14;15:05', '15:05'],
  ['LST_DATE;LST_TIME;UTC_DATE;UTC_TIME', '20260314;0905;20260314;1505', '15:05'],
  ['updated;observed', '2026-03-15T00:00Z;2026-03-14T15:05Z', '15:05'],
  ['Time (GMT+02:00)', '2026-03-14 15:05', '13:05'],
  ['Time (Europe/Berlin)', '2026-03-14 15:05', '14:05'],
  ['time;tz_cd', '2026-03-14 15:05;EDT', '19:05'],
  ['time;timezone', '2026-03-14 15:05;Asia/Tokyo', '06:05'],
  ['# Time zone: UTC-5\ntime', '2026-03-14 15:05', '20:05'],
])('%j with %s', async (names, stamp, clock) => {
  expect((await timed(names, stamp)).times).toEqual([`2026-03-14T${clock}`])
})

test('short clock readings take their meaning from the long ones', async () => {
  const { times } = await timed('Year;Day;Hour_Minute', [
    '2026;73;0',
    '2026;73;30',
    '2026;73;100',
    '2026;73;1030',
  ])
  expect(times.map((time) => time.slice(11))).toEqual(['00:00', '00:30', '01:00', '10:30'])
})

test('a time may leave out midnight, its seconds or their fraction', async () => {
  const stamps = ['13.03.2026 23:59:30.5', '14.03.2026', '14.03.2026 00:01', '14.03.2026 00:01:30']
  const { times } = await timed('time', stamps)
  expect(times.map((time) => time.slice(11))).toEqual(['23:59:30.500Z', '00:00', '00:01', '00:01:30'])
})

test('a year and its fields are found without names', async () => {
  const { times, said } = await guessAndRun(lines('2026 03 14 15 72.5', '2026 03 14 16 71.5'))
  expect(times).toEqual(['2026-03-14T15:00', '2026-03-14T16:00'])
  expect(said).toContain('taken for yyyy MM dd HH')
})

test.each([
  ['2026 3 315.7', '2026-03-01T00:00'],
  ['7 2026 73 1505 1.5', '2026-03-14T15:05'],
  ['2026 73 3 14 15 5 1.5', '2026-03-14T15:05'],
  ['4711 20260314 0905 1.5', '2026-03-14T09:05'],
])('with no header, %s is at %s', async (row, time) => {
  expect((await guessAndRun(lines(row))).times).toEqual([time])
})

test('records that share one time are a doubt', async () => {
  expect((await timed('date', Array(4).fill('2026-03-14'))).said).toContain('share their time')
})

test('one late value settles day and month, with no doubt', async () => {
  const { times, said } = await timed('time (UTC)', ['03/04/2026', '03/05/2026', '03/13/2026'])
  expect([times[0], said]).toEqual(['2026-03-04T00:00', ''])
})

test('where nothing settles them, the smoother order is taken, and the doubt stands above the statement', async () => {
  const stamps = ['03/04/2026 23:00', '03/05/2026 00:00']
  const { times, doubts, turtle } = await timed('time (UTC)', stamps)
  expect(times[0]).toBe('2026-03-04T23:00')
  expect(doubts).toEqual([{ line: expect.any(Number), message: expect.stringContaining('--date-order dmy') }])
  const [comment, statement] = turtle.split('\n').slice(doubts[0].line - 2)
  expect([comment.trim()[0], statement]).toEqual(['#', expect.stringContaining('sc:timeFormat')])
})

test.each([
  ['time (UTC)', { dateOrder: 'dmy' }],
  ['time (dd/mm/yyyy UTC)', {}],
])('%s and %j settle the order', async (name, options) => {
  const { times, said } = await timed(name, ['03/04/2026 23:00', '03/05/2026 00:00'], options)
  expect([times[0], said]).toEqual(['2026-04-03T23:00', ''])
})

test('an order that the sample contradicts is not passed over in silence', async () => {
  const { said } = await timed('time (UTC)', '03/14/2026', { dateOrder: 'dmy' })
  expect(said).toContain('--date-order dmy does not fit')
})

test('a missing zone is a doubt until it is given', async () => {
  expect((await timed('time', '2026-07-01 12:00')).said).toContain('read as UTC')
  const { times, said } = await timed('time', '2026-07-01 12:00', { timeZone: 'Europe/Berlin' })
  expect([times, said]).toEqual([['2026-07-01T10:00'], ''])
})

test.each([
  ['Time (CET)', '2026-07-01 12:00', 'summer time'],
  ['time', '2026-07-01 12:00 CST', 'no time zone is known'],
  ['start time;sample time', '2026-07-01T12:00Z;2026-07-01T13:00Z', 'rather than "start time"'],
  ['serial', '1773500700', 'no date and time were found'],
  ['energy', '1773500700', 'no date and time were found'],
  ['time', '12:00:00', 'no date and time were found'],
])('%s with %s leaves a doubt', async (names, stamp, doubt) => {
  expect((await timed(names, stamp)).said).toContain(doubt)
})

test('ten digits that are an old hour or a count of seconds are a doubt either way', async () => {
  const [date, count] = [await timed('date', ['1887061501', '1887061502']), await timed('ts', '1801010101')]
  expect([date.times, count.times]).toEqual([
    ['1887-06-15T01:00', '1887-06-15T02:00'],
    ['2027-01-27T00:35:01'],
  ])
  for (const { said } of [date, count]) expect(said).toContain('a date with its hour, or seconds since 1970')
})

test.each([
  ['date', '188706150130', '1887-06-15T01:30'],
  ['Data;Hora', '2026/03/14;1505 UTC', '2026-03-14T15:05'],
  ['Time', '/Date(1773500700000+0100)/', '2026-03-14T15:05'],
])('%s of %s is %s', async (names, stamp, time) => {
  expect((await timed(names, stamp)).times).toEqual([time])
})

test('a second time that only starts alike is a doubt', async () => {
  const stamps = ['2026-03-14T00:00Z;2026-03-14T00:00Z', '2026-03-14T00:01Z;2026-03-14T00:10Z']
  expect((await timed('Time A;Time B', stamps)).said).toContain('rather than "Time B"')
})

test.each([
  ['Date;Time', '14.03.2026;', '-'],
  ['Date;Time', '14.03.2026;', ' – '],
  ['Time', '2026-03-14 ', '-'],
  ['Year;Month;Day;Time', '2026;3;14;', '-'],
])('the end of a slot is no offset: %s with "%s" and "%s"', async (names, date, dash) => {
  const { times, said } = await timed(names, [`${date}09:00${dash}09:15`, `${date}09:15${dash}09:30`])
  expect(times).toEqual(['2026-03-14T09:00', '2026-03-14T09:15'])
  expect(said).toContain('an interval')
})

test('an offset is no end of a slot', async () => {
  const { times } = await timed('time', [
    '2026-03-07T04:00-05:00',
    '2026-03-07T04:30-05:00',
    '2026-03-09T03:00-04:00',
  ])
  expect(times).toEqual(['2026-03-07T09:00', '2026-03-07T09:30', '2026-03-09T07:00'])
})

test('local times that run backward pass through the repeated hour', async () => {
  const { said, times } = await timed('time', ['2026-10-25 03:00', '2026-10-25 02:30'], {
    timeZone: 'Europe/Rome',
  })
  expect([said, times[1]]).toEqual(['', '2026-10-25T01:30'])
})

test('a 12-hour clock with no AM or PM is a doubt', async () => {
  const saidOf = async (...clocks) =>
    (
      await timed(
        'time',
        clocks.map((clock) => `2026-03-14 ${clock}`),
      )
    ).said
  expect(await saidOf('11:30', '12:30', '01:30')).toContain('12-hour clock')
  expect(await saidOf('11:30', '12:30', '13:30')).not.toContain('12-hour clock')
  expect(await saidOf('10:30', '11:30', '12:30')).not.toContain('12-hour clock')
})
