import { editReply, replaceInReply, replaceInUrl } from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

const BUNDLE = /^GET \/dist\/app\.js/;
const MESSAGE = /^GET \/api\/v1\/message\/\w+$/;
const CANCEL_BEFORE_DELETE_ALL =
  /(?<="data-bs-dismiss":"modal")(?=\},"Cancel",-1\)\),[^;]{0,150}?(\w+)\.deleteAllMessages&&)/g;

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

/** The list is rendered again some time after its request. @param {Page} page */
async function countSettledMessages(page) {
  await page.waitForTimeout(2000);
  return locateMessages(page).count();
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  faults: [
    {
      description: 'A message that was opened is still unread in the inbox',
      pattern: MESSAGE,
      async handleRequest(request, forward) {
        const id = request.url.split('/').at(-1);
        const inbox = await forward({ ...request, url: '/api/v1/messages?limit=200' });
        /** @type {{ ID: string, Read: boolean }[]} */
        const before = JSON.parse(inbox.body).messages;
        const reply = await forward(request);
        if (before.some(({ ID, Read }) => ID === id && !Read)) {
          const body = JSON.stringify({ IDs: [id], Read: false });
          await forward({ ...request, method: 'PUT', url: '/api/v1/messages', body });
        }
        return reply;
      },
      async observeSymptom(page) {
        await openLunch(page);
        await openInbox(page);
        return page.locator('a.message.read').count();
      },
      expected: 1,
      faulty: 0,
    },
    {
      description: 'An open message shows its sender as "To" and its recipient as "From"',
      pattern: MESSAGE,
      handleRequest: editReply((body) => {
        if (!body.startsWith('{')) return body;
        const message = JSON.parse(body);
        return JSON.stringify({ ...message, From: message.To[0], To: [message.From] });
      }),
      async observeSymptom(page) {
        await openLunch(page);
        const from = page.locator('.messageHeaders tr', { hasText: 'From' }).first();
        return (await from.innerText()).match(/\w+@example\.test/)?.[0];
      },
      expected: 'alice@example.test',
      faulty: 'qa@example.test',
    },
    {
      description: 'The "HTML" tab of a message is blank, though the message has a body',
      pattern: BUNDLE,
      handleRequest: replaceInReply(/(?<=srcdoc:\w+\.)sanitizedHTML/, 'sanitizedHtml'),
      async observeSymptom(page) {
        await openLunch(page);
        await page.waitForTimeout(2000);
        return (await page.frameLocator('#preview-html').locator('body').innerText()).trim();
      },
      expected: 'How about noon?',
      faulty: '',
    },
    {
      description: 'Choosing a tag lists none of the messages that have it',
      pattern: /^GET \/api\/v1\/search\?.*tag(%3A|:)/,
      handleRequest: replaceInUrl(/tag(%3A|:)(%22)?/g, '$&no-such-'),
      async observeSymptom(page) {
        await openLunch(page);
        await page.getByRole('combobox').pressSequentially('Personal', { delay: 100 });
        const answered = page.waitForResponse((reply) => reply.request().method() === 'PUT');
        await page.keyboard.press('Enter');
        await answered;
        await openInbox(page);
        await page.getByRole('link', { name: 'Personal' }).first().click();
        return countSettledMessages(page);
      },
      expected: 1,
      faulty: 0,
    },
    {
      description: 'The cross that clears a search does nothing',
      pattern: BUNDLE,
      handleRequest: replaceInReply('resetSearch(){', '$&return;'),
      async observeSymptom(page) {
        await page.goto('/search?q=Invoice');
        await locateMessages(page).first().waitFor();
        await page.locator('form .bi-x-circle').click();
        return countSettledMessages(page);
      },
      expected: 50,
      faulty: 1,
    },
    {
      description: '"Cancel" on the confirmation of "Delete all" deletes all the same',
      pattern: BUNDLE,
      handleRequest: replaceInReply(
        CANCEL_BEFORE_DELETE_ALL,
        ',onClick:()=>$1.deleteAllMessages()',
      ),
      async observeSymptom(page) {
        await openInbox(page);
        await page.getByRole('button', { name: 'Delete all' }).click();
        await page.locator('#DeleteAllModal').getByRole('button', { name: 'Cancel' }).click();
        return countSettledMessages(page);
      },
      expected: 50,
      faulty: 0,
    },
  ],
};
