import {
  editField,
  editReply,
  clickAndWaitForLoad,
  runAndWaitForLoad,
  replaceInReply,
  replaceInUrl,
  getTexts,
} from '../kit.mjs';

const REPO = '/alice/website';

/** @param {string} date as YYYY-MM-DD, or empty */
function subtractDay(date) {
  const time = Date.parse(date);
  return Number.isNaN(time) ? date : new Date(time - 86_400_000).toISOString().slice(0, 10);
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  async signIn(page) {
    await page.goto('/user/login');
    await page.locator('#user_name').fill('alice');
    await page.locator('#password').fill('qa-pass-123');
    await clickAndWaitForLoad(page, 'button', 'Sign In');
  },
  faults: [
    {
      description: 'A new issue loses its description',
      pattern: /^POST \S+\/issues\/new/,
      handleRequest: editField('content', () => ''),
      async observeSymptom(page) {
        await page.goto(`${REPO}/issues/new`);
        await page.locator('#issue_title').fill('Logo is blurry');
        await page.locator('textarea[name=content]').fill('It needs a larger picture.');
        await clickAndWaitForLoad(page, 'button', 'Create Issue');
        return getTexts(page, '.comment.first .render-content');
      },
      expected: ['It needs a larger picture.'],
      faulty: ['No description provided.'],
    },
    {
      description: 'The "Open" count above the issues includes the closed ones',
      pattern: /^GET \/[^/]+\/[^/]+\/issues(\?|$)/,
      handleRequest: editReply((body) => {
        const closed = Number(/(\d+)\D{1,6}Closed\s*<\/a>/.exec(body)?.[1] ?? 0);
        return body.replace(/\d+(?=\D{1,6}Open\s*<\/a>)/, (open) => String(Number(open) + closed));
      }),
      async observeSymptom(page) {
        await page.goto(`${REPO}/issues/1`);
        await runAndWaitForLoad(page, () => page.locator('#status-button').click());
        await page.goto(`${REPO}/issues`);
        const tabs = await getTexts(page, '.small-menu-items a:visible');
        return tabs.map((tab) => parseInt(tab));
      },
      expected: [1, 1],
      faulty: [2, 1],
    },
    {
      description: "A milestone's due date is saved as the day before",
      pattern: /^POST \S+\/milestones\/(new|\d+\/edit)/,
      handleRequest: editField('deadline', subtractDay),
      async observeSymptom(page) {
        await page.goto(`${REPO}/milestones/new`);
        await page.locator('input[name=title]').fill('Launch');
        await page.locator('input[name=deadline]').fill('2040-06-15');
        await clickAndWaitForLoad(page, 'button', 'Create Milestone');
        await clickAndWaitForLoad(page, 'link', 'Edit');
        return page.locator('input[name=deadline]').inputValue();
      },
      expected: '2040-06-15',
      faulty: '2040-06-14',
    },
    {
      description: 'The "History" button of a file leads to a page that is not found',
      pattern: /^GET \/[^/]+\/[^/]+\/src\//,
      handleRequest: replaceInReply(/\/commits\/(?=[^"]+">History<)/, '/commit/'),
      async observeSymptom(page) {
        await page.goto(`${REPO}/src/branch/main/README.md`);
        await clickAndWaitForLoad(page, 'link', 'History');
        return (await page.title()).includes('Not Found');
      },
      expected: false,
      faulty: true,
    },
    {
      description: 'A repository can be starred, but "Unstar" leaves it starred',
      pattern: /^POST \S+\/action\/unstar/,
      handleRequest: replaceInUrl('/action/unstar', '/action/star'),
      async observeSymptom(page) {
        await page.goto(REPO);
        for (const name of ['Star', 'Unstar']) {
          await Promise.all([
            page.waitForResponse(/\/action\/(un)?star/),
            page.getByRole('button', { name, exact: true }).click(),
          ]);
          await page.reload();
        }
        return getTexts(page, 'a[href$="/website/stars"]');
      },
      expected: ['0'],
      faulty: ['1'],
    },
  ],
};
