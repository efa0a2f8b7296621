import { editReply, replyWith, replaceInReply } from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

/** @param {Page} page */
const locateMessages = (page) => page.locator('a.message');

/** @param {Page} page */
async function openInbox(page) {
  await page.goto('/');
  await locateMessages(page).first().waitFor();
}

/** @param {Page} page */
async function openLunch(page) {
  await openInbox(page);
  await page.getByText('Lunch on Friday?').click();
  await page.getByRole('tab', { name: 'Headers' }).waitFor();
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  faults: [
    {
      description: 'A search leaves out its newest match',
      pattern: /^GET \/api\/v1\/search/,
      handleRequest: editReply((body) =>
        JSON.stringify(
          JSON.parse(body, (key, value) => (key === 'messages' ? value.slice(1) : value)),
        ),
      ),
      async observeSymptom(page) {
        await page.goto('/search?q=Newsletter');
        await locateMessages(page).first().waitFor();
        return page.getByText('Newsletter 55').count();
      },
      expected: 1,
      faulty: 0,
    },
    {
      description: 'A later page starts with the last message of the page before',
      pattern: /^GET \/api\/v1\/messages\?.*start=[1-9]/,
      async handleRequest(request, forward) {
        const url = request.url.replace(/(?<=start=)\d+/, (incrementOffset) =>
          String(Number(incrementOffset) - 1),
        );
        const reply = await forward({ ...request, url });
        const incrementOffset = (/** @type {string} */ offset) => String(Number(offset) + 1);
        return { ...reply, body: reply.body.replace(/(?<="start":)\d+/, incrementOffset) };
      },
      async observeSymptom(page) {
        await openInbox(page);
        await page.getByTitle('View next').click();
        await page.getByText('Invoice 1042').waitFor();
        return locateMessages(page).count();
      },
      expected: 8,
      faulty: 9,
    },
    {
      description: 'A deleted message is still there',
      pattern: /^DELETE \/api\/v1\/messages/,
      handleRequest: replyWith(200, 'ok'),
      async observeSymptom(page) {
        await openLunch(page);
        const answered = page.waitForResponse((reply) => reply.request().method() === 'DELETE');
        await page.getByRole('button', { name: 'Delete' }).click();
        await answered;
        await openInbox(page);
        return page.getByText('Lunch on Friday?').count();
      },
      expected: 0,
      faulty: 1,
    },
    {
      description: "The API renamed a message's size, so the inbox shows NaN",
      pattern: /^GET \/api\/v1\/(messages|search)/,
      handleRequest: replaceInReply(/"Size":/g, '"Bytes":'),
      async observeSymptom(page) {
        await openInbox(page);
        return /NaN|undefined/.test(await locateMessages(page).first().innerText());
      },
      expected: false,
      faulty: true,
    },
    {
      description: 'The request behind the "Headers" tab is not found',
      pattern: /^GET \/api\/v1\/message\/\w+\/headers/,
      handleRequest: replyWith(404, ''),
      async observeSymptom(page) {
        await openLunch(page);
        const answered = page.waitForResponse(/headers/);
        await page.getByRole('tab', { name: 'Headers' }).click();
        await answered;
        const header = page.getByText('Content-Type', { exact: true });
        return header.waitFor({ timeout: 3000 }).then(
          () => true,
          () => false,
        );
      },
      expected: true,
      faulty: false,
    },
  ],
};
