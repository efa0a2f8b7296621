import { replyWith, replaceInReply, replaceInUrl } from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

/** @param {Page} page */
async function openInbox(page) {
  await page.goto('/');
  await page.locator('a.message').first().waitFor();
}

/** @param {Page} page */
async function openLunch(page) {
  await openInbox(page);
  await page.getByText('Lunch on Friday?').click();
  await page.getByRole('tab', { name: 'Headers' }).waitFor();
}

/** @param {import('@playwright/test').Locator} element */
const becomesVisible = (element) =>
  element.waitFor({ timeout: 4000 }).then(
    () => true,
    () => false,
  );

/** @type {import('../kit.mjs').FaultSet} */
export default {
  faults: [
    {
      description: 'A tag that was added to a message is gone after a reload',
      pattern: /^PUT \/api\/v1\/tags$/,
      handleRequest: replyWith(200, 'ok'),
      async observeSymptom(page) {
        await openLunch(page);
        await page.getByRole('combobox').pressSequentially('Personal', { delay: 100 });
        const answered = page.waitForResponse((reply) => reply.request().method() === 'PUT');
        await page.keyboard.press('Enter');
        await answered;
        await openInbox(page);
        return (await page.locator('a.message').first().innerText()).includes('Personal');
      },
      expected: true,
      faulty: false,
    },
    {
      description: 'Deleting a message also deletes the one below it',
      pattern: /^DELETE \/api\/v1\/messages/,
      async handleRequest(request, forward) {
        /** @type {string[]} */
        const chosen = JSON.parse(request.body || '{}')?.IDs ?? [];
        if (chosen.length === 0) return forward(request);
        const url = '/api/v1/messages?limit=200';
        const inbox = await forward({ ...request, method: 'GET', url, body: '' });
        /** @type {{ ID: string }[]} */
        const messages = JSON.parse(inbox.body).messages;
        const below = messages[messages.findLastIndex(({ ID }) => chosen.includes(ID)) + 1];
        return forward({
          ...request,
          body: JSON.stringify({ IDs: chosen.concat(below?.ID ?? []) }),
        });
      },
      async observeSymptom(page) {
        await openLunch(page);
        const answered = page.waitForResponse((reply) => reply.request().method() === 'DELETE');
        await page.getByRole('button', { name: 'Delete' }).click();
        await answered;
        await openInbox(page);
        return page.getByText('Newsletter 55').count();
      },
      expected: 1,
      faulty: 0,
    },
    {
      description: 'The inbox shows 50 messages a page, whatever number is chosen',
      pattern: /^GET \/api\/v1\/messages\?.*limit=/,
      handleRequest: replaceInUrl(/limit=\d+/, 'limit=50'),
      async observeSymptom(page) {
        await openInbox(page);
        await page.getByRole('combobox', { name: 'per page' }).selectOption('100');
        return becomesVisible(page.getByText('Invoice 1042'));
      },
      expected: true,
      faulty: false,
    },
    {
      description: '"Check message links" spins for ever',
      pattern: /^GET \/api\/v1\/message\/\w+\/link-check/,
      handleRequest: () => new Promise(() => {}),
      async observeSymptom(page) {
        await openLunch(page);
        await page.getByRole('tab', { name: 'Link Check' }).click();
        await page.getByRole('button', { name: 'Check message links' }).click();
        await page.waitForTimeout(4000);
        return page.getByRole('button', { name: 'Checking links' }).isVisible();
      },
      expected: false,
      faulty: true,
    },
    {
      description: 'The "About" button does nothing',
      pattern: /^GET \/dist\/app\.js/,
      handleRequest: replaceInReply('loadInfo(){', '$&return;'),
      async observeSymptom(page) {
        await openInbox(page);
        await page.getByRole('button', { name: 'About' }).click();
        return becomesVisible(page.locator('#AppInfoModalLabel'));
      },
      expected: true,
      faulty: false,
    },
  ],
};
