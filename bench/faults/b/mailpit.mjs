import { replyWith, replaceInReply, replaceInUrl, replyWithServerError } from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

/** @param {Page} page @param {string} url */
async function openList(page, url) {
  await page.goto(url);
  await page.locator('a.message').first().waitFor();
}

/** @param {Page} page */
async function openLunch(page) {
  await openList(page, '/');
  await page.getByText('Lunch on Friday?').click();
  await page.getByRole('tab', { name: 'Headers' }).waitFor();
}

const ignoreFailedPuts = replaceInReply(
  /(\.put\(\w+,\w+\)\.then\(\w+\)\.catch\()this\.handleError/,
  '$1()=>{}',
);

/** @type {import('../kit.mjs').FaultSet} */
export default {
  faults: [
    {
      description:
        '"Mark unread" on an open message fails on the server, and the page does not say so',
      pattern: /^(PUT \/api\/v1\/messages|GET \/dist\/app\.js)/,
      handleRequest(request, forward) {
        if (request.method === 'GET') return ignoreFailedPuts(request, forward);
        return JSON.parse(request.body).Read
          ? forward(request)
          : replyWithServerError(request, forward);
      },
      async observeSymptom(page) {
        let alerted = false;
        page.on('dialog', (dialog) => {
          alerted = true;
          void dialog.dismiss();
        });
        await openLunch(page);
        const answered = page.waitForResponse((reply) => reply.request().method() === 'PUT');
        await page.getByTitle('Mark unread').click();
        await (await answered).finished();
        await openList(page, '/');
        return { alerted, read: await page.locator('a.message.read').count() };
      },
      expected: { alerted: false, read: 0 },
      faulty: { alerted: false, read: 1 },
    },
    {
      description: 'Deleting the results of a search deletes every message',
      pattern: /^DELETE \/api\/v1\/search/,
      handleRequest: replaceInUrl(/search.*/, 'messages'),
      async observeSymptom(page) {
        await openList(page, '/search?q=Invoice');
        await page.getByRole('button', { name: 'Delete all' }).click();
        const answered = page.waitForResponse((reply) => reply.request().method() === 'DELETE');
        await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
        await answered;
        return (await (await page.request.get('/api/v1/messages')).json()).total;
      },
      expected: 57,
      faulty: 0,
    },
    {
      description: 'The date of an open message reads "Invalid Date"',
      pattern: /^GET \/api\/v1\/message\/\w+(\?|$)/,
      handleRequest: replaceInReply(/"Date":"\d+-\d+-\d+T/, '"Date":"T'),
      async observeSymptom(page) {
        await openLunch(page);
        return (await page.locator('body').innerText()).includes('Invalid Date');
      },
      expected: false,
      faulty: true,
    },
    {
      description: 'A search gives the size of the whole inbox as its number of results',
      pattern: /^GET \/api\/v1\/search/,
      handleRequest: replaceInReply(/("total":(\d+).*?"messages_count":)\d+/, '$1$2'),
      async observeSymptom(page) {
        await openList(page, '/search?q=Invoice');
        return (await page.locator('body').innerText()).match(/1-\d+\s+of\s+(\d+)/)?.[1];
      },
      expected: '1',
      faulty: '58',
    },
    {
      description: 'The "Raw" tab of a message shows a missing page',
      pattern: /^GET \/api\/v1\/message\/\w+\/raw$/,
      handleRequest: replyWith(404, '404 page not found'),
      async observeSymptom(page) {
        await openLunch(page);
        await page.getByRole('tab', { name: 'Raw' }).click();
        const source = page.frameLocator('#nav-raw iframe').getByText(/Subject:|not found/);
        return (await source.innerText()).includes('Subject: Lunch on Friday?');
      },
      expected: true,
      faulty: false,
    },
  ],
};
