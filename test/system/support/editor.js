export const press = (page, name) => page.getByRole('button', { name, exact: true }).click()
export const field = (page, label) => page.getByLabel(label, { exact: true })
export const region = (page, name) => page.getByRole('region', { name, exact: true })
export const sees = (scope, text) => scope.getByText(text).first().waitFor({ timeout: 20_000 })

export async function pickUnit(page, label, query, option) {
  await field(page, label).fill(query)
  await page.getByRole('listbox').getByRole('option', { name: option }).first().click()
}

/** The preview's table: its headings, and then its rows. */
export const tableOf = (page) =>
  region(page, 'Published')
    .locator('tr')
    .evaluateAll((rows) =>
      rows.map(({ cells }) => [...cells].map((cell) => cell.textContent.trim()).join(' | ')),
    )

/** Answers the page's questions with `agrees`, and keeps them in `asked`. */
export function answering(page) {
  const dialogs = { agrees: false, asked: [] }
  page.on('dialog', (dialog) => {
    dialogs.asked.push(dialog.message() || dialog.type())
    return dialogs.agrees ? dialog.accept() : dialog.dismiss()
  })
  return dialogs
}

export const goTo = (page, hash) => page.evaluate((to) => location.assign(to), hash)

export async function startAdapter(page, name, kind = 'Stream') {
  await goTo(page, '#/new')
  await page.getByText(kind, { exact: true }).click()
  await field(page, 'Name').fill(name)
  await press(page, 'Next')
}

export const csvFile = (name, text) => ({ name, mimeType: 'text/csv', buffer: Buffer.from(text) })

export const step = (page, name) => page.getByRole('list', { name: 'Steps' }).getByText(name).click()
export const textbox = (scope, name) => scope.getByRole('textbox', { name, exact: true })
