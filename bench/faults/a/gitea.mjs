import {
  editField,
  clickAndWaitForLoad,
  replaceInReply,
  replaceInUrl,
  getTexts,
  replaceResults,
} from '../kit.mjs';

const REPO = '/alice/website';
const DAY_MS = 86_400_000;

/** @type {import('../kit.mjs').FaultSet} */
export default {
  async signIn(page) {
    await page.goto('/user/login');
    await page.getByLabel('Username').fill('alice');
    await page.getByLabel('Password').fill('qa-pass-123');
    await clickAndWaitForLoad(page, 'button', 'Sign In');
  },
  faults: [
    {
      description: "A repository's closed issues include the open ones",
      pattern: /^GET \/[^/]+\/[^/]+\/issues\?.*state=closed/,
      handleRequest: replaceResults(/<div id="issue-list".*<footer/s, 'state=closed', 'state=all'),
      async observeSymptom(page) {
        await page.goto(`${REPO}/issues`);
        await clickAndWaitForLoad(page, 'link', '0 Closed');
        return page.getByRole('link', { name: 'Add a pricing page' }).count();
      },
      expected: 0,
      faulty: 1,
    },
    {
      description: "A new issue's title gets question marks for whatever is not ASCII",
      pattern: /^POST \S+\/issues\/new/,
      handleRequest: editField('title', (title) => title.replace(/[^ -~]/gu, '?')),
      async observeSymptom(page) {
        await page.goto(`${REPO}/issues/new`);
        await page.getByPlaceholder('Title').fill('Café menu');
        await clickAndWaitForLoad(page, 'button', 'Create Issue');
        await page.waitForURL(/issues\/3/);
        return page.locator('#issue-title-display h1').innerText();
      },
      expected: 'Café menu #3',
      faulty: 'Caf? menu #3',
    },
    {
      description: 'The "Organizations" tab of Explore leads to a missing page',
      pattern: /^GET \/explore\/organizations/,
      handleRequest: replaceInUrl('organizations', 'organisations'),
      async observeSymptom(page) {
        await page.goto('/explore/repos');
        await clickAndWaitForLoad(page, 'link', 'Organizations');
        return (await page.title()).includes('Page Not Found');
      },
      expected: false,
      faulty: true,
    },
    {
      description: 'The labels page throws an exception as it loads',
      pattern: /^GET \/[^/]+\/[^/]+\/labels(\?|$)/,
      handleRequest: replaceInReply(
        '</body>',
        "<script>document.querySelector('#label-sort').addEventListener('change', () => {})</script></body>",
      ),
      async observeSymptom(page) {
        await page.goto(`${REPO}/labels`);
        return (await page.pageErrors()).length;
      },
      expected: 0,
      faulty: 1,
    },
    {
      description: "A milestone's due date is stored a day late",
      pattern: /^POST \S+\/milestones\//,
      handleRequest: editField(
        'deadline',
        (day) => new Date(Date.parse(day) + DAY_MS).toJSON()?.slice(0, 10) ?? day,
      ),
      async observeSymptom(page) {
        await page.goto(`${REPO}/milestones/new`);
        await page.locator('[name=title]').fill('Launch');
        await page.locator('[name=deadline]').fill('2040-03-01');
        await clickAndWaitForLoad(page, 'button', 'Create Milestone');
        await page.goto(`${REPO}/milestones/1/edit`);
        return page.locator('[name=deadline]').inputValue();
      },
      expected: '2040-03-01',
      faulty: '2040-03-02',
    },
    {
      description: 'The search for users ignores what was typed',
      pattern: /^GET \/explore\/users\?/,
      handleRequest: replaceResults(/<div class="flex-list">.*<footer/s, /\bq=[^&]*/, 'q='),
      async observeSymptom(page) {
        await page.goto('/explore/users');
        await page.getByRole('searchbox').fill('bob');
        await clickAndWaitForLoad(page, 'button', 'Search…');
        return getTexts(page, '.flex-item-title a');
      },
      expected: ['bob'],
      faulty: ['bob', 'alice'],
    },
  ],
};
