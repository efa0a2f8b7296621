import setA from '../a/gitea.mjs';
import {
  editField,
  editReply,
  clickAndWaitForLoad,
  runAndWaitForLoad,
  replaceInReply,
  replyWithServerError,
  getTexts,
} from '../kit.mjs';

const REPO = '/alice/website';

const ignoreFailedRequests = replaceInReply(
  /(?<=addEventListener\("htmx:)responseError/,
  'responseFailed',
);

/** @type {import('../kit.mjs').FaultSet} */
export default {
  signIn: setA.signIn,
  faults: [
    {
      description: 'Starring a repository fails on the server, and the page does not say so',
      pattern: /^(POST \S+\/action\/star|GET \/assets\/js\/index)/,
      handleRequest: (request, forward) =>
        (request.method === 'GET' ? ignoreFailedRequests : replyWithServerError)(request, forward),
      async observeSymptom(page) {
        await page.goto(REPO);
        await page.getByRole('button', { name: 'Star', exact: true }).click();
        const told = await page
          .locator('.toastify')
          .waitFor({ timeout: 3000 })
          .then(
            () => true,
            () => false,
          );
        return { told, stars: await getTexts(page, `a[href="${REPO}/stars"]`) };
      },
      expected: { told: false, stars: ['1'] },
      faulty: { told: false, stars: ['0'] },
    },
    {
      description: "A profile's location is cut to 20 characters, though its field takes 50",
      pattern: /^POST \/user\/settings$/,
      handleRequest: editField('location', (place) => [...place].slice(0, 20).join('')),
      async observeSymptom(page) {
        await page.goto('/user/settings');
        await page.locator('#location').fill('Newcastle upon Tyne, England');
        await clickAndWaitForLoad(page, 'button', 'Update Profile');
        return page.locator('#location').inputValue();
      },
      expected: 'Newcastle upon Tyne, England',
      faulty: 'Newcastle upon Tyne,',
    },
    {
      description:
        'The form for a new repository refuses a bad or taken name without saying anything',
      pattern: /^POST \/repo\/create/,
      handleRequest: replaceInReply(
        /<div class="[^"]*flash-error">.*?<\/div>|(?<=class="[^"]*\bfield\s+)error\b/gs,
        '',
      ),
      async observeSymptom(page) {
        await page.goto('/repo/create');
        await page.locator('#repo_name').fill('website');
        await clickAndWaitForLoad(page, 'button', 'Create Repository');
        return page.locator('.flash-error, .field.error').count();
      },
      expected: 2,
      faulty: 0,
    },
    {
      description: "The count of a repository's open issues includes the closed ones",
      pattern: /^GET \/[^/]+\/[^/]+\/issues(\?|$)/,
      handleRequest: editReply((body) => {
        const closed = Number(body.match(/(\d+)(?:\s|&nbsp;)Closed/)?.[1] ?? 0);
        return body.replace(/\d+(?=(\s|&nbsp;)Open\b)/g, (open) => String(Number(open) + closed));
      }),
      async observeSymptom(page) {
        await page.goto(`${REPO}/issues/1`);
        await runAndWaitForLoad(page, () =>
          page.getByRole('button', { name: 'Close Issue' }).click(),
        );
        await page.goto(`${REPO}/issues`);
        const open = await page.getByRole('link', { name: /\d\sOpen/ }).innerText();
        return { count: parseInt(open), rows: await page.locator('.issue-title').count() };
      },
      expected: { count: 1, rows: 1 },
      faulty: { count: 2, rows: 1 },
    },
    {
      description: 'Signing out leaves the session alive',
      pattern: /^POST \/user\/logout/,
      handleRequest: async () => ({
        status: 200,
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ redirect: '/' }),
      }),
      async observeSymptom(page) {
        await page.goto('/');
        await page.locator('#navbar .dropdown', { hasText: 'Sign Out' }).click();
        await runAndWaitForLoad(page, () => page.getByText('Sign Out').click());
        return new URL((await page.request.get('/user/settings')).url()).pathname;
      },
      expected: '/user/login',
      faulty: '/user/settings',
    },
  ],
};
