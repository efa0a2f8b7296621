import setA from '../a/gitea.mjs';
import {
  editField,
  replyWith,
  clickAndWaitForLoad,
  runAndWaitForLoad,
  replaceInReply,
  getTexts,
} from '../kit.mjs';

const REPO = '/alice/website';

/** @type {import('../kit.mjs').FaultSet} */
export default {
  signIn: setA.signIn,
  faults: [
    {
      description: 'A comment on an issue is posted twice',
      pattern: /^POST \S+\/issues\/\d+\/comments/,
      async handleRequest(request, forward) {
        await forward(request);
        return forward(request);
      },
      async observeSymptom(page) {
        await page.goto(`${REPO}/issues/1`);
        await page.locator('#comment-form textarea').fill('Same here');
        await clickAndWaitForLoad(page, 'button', 'Comment');
        return page.locator('.render-content', { hasText: 'Same here' }).count();
      },
      expected: 1,
      faulty: 2,
    },
    {
      description: 'A wrong password brings the sign-in form back with no message',
      pattern: /^POST \/user\/login/,
      handleRequest: replaceInReply(/<div class="[^"]*flash-error">.*?<\/div>/s, ''),
      async observeSymptom(page) {
        await page.context().clearCookies();
        await page.goto('/user/login');
        await page.getByLabel('Username').fill('alice');
        await page.getByLabel('Password').fill('guess');
        await clickAndWaitForLoad(page, 'button', 'Sign In');
        return getTexts(page, '.flash-error');
      },
      expected: ['Username or password is incorrect.'],
      faulty: [],
    },
    {
      description: 'The "Contributors" chart of a repository never finishes loading',
      pattern: /^GET \S+\/activity\/contributors\/data/,
      // Status 202 tells the page that the statistics are still being computed.
      handleRequest: replyWith(202, ''),
      async observeSymptom(page) {
        await page.goto(`${REPO}/activity`);
        await clickAndWaitForLoad(page, 'link', 'Contributors');
        const chart = page.locator('#repo-contributors-chart canvas').first();
        return chart.waitFor({ timeout: 8000 }).then(
          () => true,
          () => false,
        );
      },
      expected: true,
      faulty: false,
    },
    {
      description: 'Editing a label overwrites another label instead',
      pattern: /^POST \/[^/]+\/[^/]+\/labels\/edit/,
      handleRequest: editField('id', (id) => (id === '1' ? '2' : String(Number(id) - 1))),
      async observeSymptom(page) {
        await page.goto(`${REPO}/labels`);
        await page.locator('.edit-label-button').first().click();
        const dialog = page.locator('#issue-label-edit-modal');
        await dialog.locator('[name=title]').fill('defect');
        await runAndWaitForLoad(page, () => dialog.getByRole('button', { name: 'Save' }).click());
        return (await getTexts(page, '.label-title .ui.label')).slice(0, 2);
      },
      expected: ['defect', 'duplicate'],
      faulty: ['bug', 'defect'],
    },
    {
      description: 'A milestone is accepted without the title that its form requires',
      pattern: /^(GET|POST) \/[^/]+\/[^/]+\/milestones\/(new|\d+\/edit)/,
      async handleRequest(request, forward) {
        // Gitea would reject an empty title, so an invisible one is stored.
        const reply = await editField('title', (title) => title.trim() || '\u200b')(
          request,
          forward,
        );
        return { ...reply, body: reply.body.replace(/(?<=<input name="title"[^>]*) required/, '') };
      },
      async observeSymptom(page) {
        await page.goto(`${REPO}/milestones/new`);
        const create = page.getByRole('button', { name: 'Create Milestone' });
        if (await page.locator('[name=title]:invalid').count()) await create.click();
        else await runAndWaitForLoad(page, () => create.click());
        await page.goto(`${REPO}/milestones`);
        return page.locator('.milestone-card').count();
      },
      expected: 0,
      faulty: 1,
    },
  ],
};
