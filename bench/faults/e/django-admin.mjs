import {
  editReply,
  clickAndWaitForLoad,
  replaceInReply,
  replyWithServerError,
  getTexts,
} from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

const USERS = '/admin/auth/user/';
const NAMES = '#result_list .field-username';

/** @param {Page} page */
async function openAlice(page) {
  await page.goto(USERS);
  await clickAndWaitForLoad(page, 'link', 'alice');
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  async signIn(page) {
    await page.goto('/admin/');
    await page.getByLabel('Username').fill('admin');
    await page.getByLabel('Password').fill('qa-pass-123');
    await clickAndWaitForLoad(page, 'button', 'Log in');
  },
  faults: [
    {
      description: 'Choosing a filter throws away the search',
      pattern: /^GET \/admin\/auth\/user\/\?(.*&)?q=/,
      handleRequest: editReply((body) =>
        body.replace(/<nav id="changelist-filter".*?<\/nav>/s, (filters) =>
          filters.replaceAll(/(?<=\?)q=[^&"]*(&amp;)?|&amp;q=[^&"]*/g, ''),
        ),
      ),
      async observeSymptom(page) {
        await page.goto(USERS);
        await page.locator('#searchbar').fill('alice');
        await clickAndWaitForLoad(page, 'button', 'Search');
        await clickAndWaitForLoad(page, 'link', 'No');
        return page.locator(NAMES).count();
      },
      expected: 1,
      faulty: 100,
    },
    {
      description: 'Unticking "Active" on a user is reported as saved, but the user stays active',
      pattern: /^POST \/admin\/auth\/user\/\d+\/change\//,
      // A browser omits an unchecked checkbox, and the missing field falls back to its default.
      handleRequest(request, forward) {
        const form = new URLSearchParams(request.body);
        form.set('is_active', 'on');
        return forward({ ...request, body: form.toString() });
      },
      async observeSymptom(page) {
        await openAlice(page);
        await page.locator('#id_is_active').uncheck();
        await clickAndWaitForLoad(page, 'button', 'Save and continue editing');
        return [
          await page.locator('.messagelist .success').count(),
          await page.locator('#id_is_active').isChecked(),
        ];
      },
      expected: [1, false],
      faulty: [1, true],
    },
    {
      description: 'Saving a group under a name that is taken ends in a server error',
      pattern: /^POST \/admin\/auth\/group\/(add|\d+\/change)\//,
      async handleRequest(request, forward) {
        const reply = await forward(request);
        return reply.body.includes('already exists')
          ? replyWithServerError(request, forward)
          : reply;
      },
      async observeSymptom(page) {
        await page.goto('/admin/auth/group/add/');
        await page.locator('#id_name').fill('Editors');
        await clickAndWaitForLoad(page, 'button', 'Save');
        return getTexts(page, '.errorlist, body > h1');
      },
      expected: ['Group with this Name already exists.'],
      faulty: ['Server Error (500)'],
    },
    {
      description: 'The link to page 2 of the users shows page 1 again',
      pattern: /^GET \/admin\/auth\/user\/(\?|$)/,
      // The links' page numbers are zero-based, and the view's are one-based.
      handleRequest: editReply((body) =>
        body.replaceAll(/(?<=href="[^"]*[?;]p=)\d+(?=[^"]*"[^>]*>\d+<\/a>)/g, (number) =>
          String(Math.max(1, Number(number) - 1)),
        ),
      ),
      async observeSymptom(page) {
        await page.goto(USERS);
        await clickAndWaitForLoad(page, 'link', '2');
        return (await getTexts(page, NAMES))[0];
      },
      expected: 'user097',
      faulty: 'admin',
    },
    {
      description:
        'The box that selects every row of a list selects none, because its script throws',
      pattern: /^GET \/static\/admin\/js\/actions\.js/,
      handleRequest: replaceInReply(
        'checker(actionCheckboxes, options, this.checked)',
        'checker(checkboxes, options, this.checked)',
      ),
      async observeSymptom(page) {
        await page.goto('/admin/');
        await clickAndWaitForLoad(page, 'link', 'Groups');
        await page.locator('#action-toggle').click();
        return getTexts(page, '.action-counter');
      },
      expected: ['2 of 2 selected'],
      faulty: ['0 of 2 selected'],
    },
  ],
};
