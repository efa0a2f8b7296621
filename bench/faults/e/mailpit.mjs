import { replaceInReply, replaceInUrl, getTexts } from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

const ROWS = '#message-page a.message';

/** @param {(sent: any) => object} edit @returns {import('../kit.mjs').RequestHandler} */
function editJson(edit) {
  return (request, forward) =>
    forward({ ...request, body: request.body && JSON.stringify(edit(JSON.parse(request.body))) });
}

/** @param {Page} page */
async function openInbox(page) {
  await page.goto('/');
  await page.locator(ROWS).first().waitFor();
}

/** @param {Page} page */
async function openLunch(page) {
  await openInbox(page);
  await page.getByText('Lunch on Friday?').click();
  await page.locator('.messageHeaders').waitFor();
}

/**
 * Runs `action`, and waits for the response to the write request that it sends.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
async function runAndWaitForWrite(page, action) {
  await Promise.all([
    page.waitForResponse((reply) => reply.request().method() !== 'GET'),
    action(),
  ]);
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  faults: [
    {
      description: '"Mark unread" leaves a message read',
      pattern: /^PUT \/api\/v1\/messages/,
      handleRequest: editJson((sent) => (sent.Read === false ? { ...sent, Read: true } : sent)),
      async observeSymptom(page) {
        await openLunch(page);
        await runAndWaitForWrite(page, () => page.getByTitle('Mark unread').click());
        await openInbox(page);
        return page.locator(`${ROWS}.read`).count();
      },
      expected: 0,
      faulty: 1,
    },
    {
      description: 'A search of more than one word finds nothing, because spaces are encoded twice',
      pattern: /^GET \/api\/v1\/search\?/,
      handleRequest: replaceInUrl(/%20|\+/g, '%2520'),
      async observeSymptom(page) {
        await openInbox(page);
        await page.getByPlaceholder('Search mailbox').fill('verification code');
        await page.keyboard.press('Enter');
        await page.getByText('Newsletter 55').waitFor({ state: 'detached' });
        await page.locator(ROWS).or(page.getByText('No results for')).first().waitFor();
        return page.locator(ROWS).count();
      },
      expected: 1,
      faulty: 0,
    },
    {
      description: '"Delete selected" deletes only the first of the selected messages',
      pattern: /^DELETE \/api\/v1\/messages/,
      handleRequest: editJson((sent) => (sent.IDs ? { IDs: sent.IDs.slice(0, 1) } : sent)),
      async observeSymptom(page) {
        await openInbox(page);
        for (const row of [0, 1])
          await page
            .locator(ROWS)
            .nth(row)
            .click({ modifiers: ['Control'] });
        await runAndWaitForWrite(page, () =>
          page.getByRole('button', { name: 'Delete selected' }).click(),
        );
        await openInbox(page);
        return (await getTexts(page, `${ROWS} .subject`))[0];
      },
      expected: 'Newsletter 54',
      faulty: 'Newsletter 55',
    },
    {
      description: 'An opened message shows its sender as the recipient too',
      pattern: /^GET \/api\/v1\/message\/[^/]+$/,
      handleRequest: replaceInReply(/"From":(\{.*?\}),"To":\[.*?\]/, '"From":$1,"To":[$1]'),
      async observeSymptom(page) {
        await openLunch(page);
        return getTexts(page, '.messageHeaders tr:has(th:text-is("To")) a');
      },
      expected: ['qa@example.test'],
      faulty: ['alice@example.test'],
    },
    {
      description: 'Tagging a message fails with an error, and the tag is not kept',
      pattern: /^PUT \/api\/v1\/tags$/,
      // The page and the API disagree on the field's type, so the error is the app's own.
      handleRequest: editJson((sent) => ({ ...sent, Tags: String(sent.Tags) })),
      async observeSymptom(page) {
        await openLunch(page);
        // The page ignores changes to the tags for its first 200 ms.
        await page.waitForTimeout(1000);
        await page.locator('.messageHeaders input[type=text]').pressSequentially('personal');
        await runAndWaitForWrite(page, () => page.keyboard.press('Enter'));
        await openInbox(page);
        return getTexts(page, `${ROWS} .badge`);
      },
      expected: ['personal'],
      faulty: [],
    },
  ],
};
