import setA from '../a/gitea.mjs';
import {
  editField,
  editReply,
  clickAndWaitForLoad,
  runAndWaitForLoad,
  replyWithServerError,
  getTexts,
  replaceResults,
} from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

const REPO = '/alice/website';
const RENDERED = /(<div class="render-content markup"[^>]*>)(.*?)(?=<\/div>\s*<div id="issue)/gs;

/** @param {Page} page */
const locateEditor = (page) => page.locator('textarea[name=content]:visible').first();

/** @param {Page} page @param {string} description */
async function draftIssue(page, description) {
  await page.goto(`${REPO}/issues/new`);
  await page.locator('#issue_title').fill('Logo is blurry');
  await locateEditor(page).fill(description);
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  signIn: setA.signIn,
  faults: [
    {
      description: 'An edited comment has its old text again after a reload',
      pattern: /^POST \/[^/]+\/[^/]+\/comments\/\d+$/,
      // The new text is rendered for the page, and never stored.
      async handleRequest(request, forward) {
        const form = new URLSearchParams(request.body);
        const rendered = await forward({
          ...request,
          url: request.url.replace(/comments\/\d+$/, 'markup'),
          body: String(new URLSearchParams({ mode: 'comment', text: form.get('content') ?? '' })),
        });
        const contentVersion = Number(form.get('content_version'));
        return {
          status: 200,
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ content: rendered.body, contentVersion, attachments: '' }),
        };
      },
      async observeSymptom(page) {
        await page.goto(`${REPO}/issues/1`);
        await locateEditor(page).fill('Seen on Monday');
        await clickAndWaitForLoad(page, 'button', 'Comment');
        const comment = page.locator('.comment[id^=issuecomment-]');
        await comment.locator('.context-dropdown').click();
        await comment.locator('.edit-content').click();
        await comment.locator('textarea').fill('Seen on Friday');
        await comment.getByRole('button', { name: 'Save' }).click();
        await comment.locator('.render-content').getByText('Seen on Friday').waitFor();
        await page.reload();
        return (await comment.locator('.render-content').innerText()).trim();
      },
      expected: 'Seen on Friday',
      faulty: 'Seen on Monday',
    },
    {
      description: 'The "Preview" tab of a description or a comment never shows the text',
      pattern: /^POST \S+\/markup$/,
      handleRequest: () => new Promise(() => {}),
      async observeSymptom(page) {
        await draftIssue(page, 'It is **very** blurry');
        await page.locator('[data-tab-for=markdown-previewer]').click();
        await page.waitForTimeout(4000);
        return getTexts(page, '[data-tab-panel=markdown-previewer] strong');
      },
      expected: ['very'],
      faulty: [],
    },
    {
      description: 'A new issue loses the assignee that was chosen for it',
      pattern: /^POST \S+\/issues\/new/,
      handleRequest: editField('assignee_ids', () => ''),
      async observeSymptom(page) {
        await draftIssue(page, '');
        const assignees = page.locator('.issue-sidebar-combo', { hasText: 'Assignees' });
        await assignees.locator('.dropdown').click();
        await assignees.locator('.menu .item', { hasText: 'alice' }).click();
        await page.locator('#issue_title').click();
        await clickAndWaitForLoad(page, 'button', 'Create Issue');
        return getTexts(page, '.issue-sidebar-combo:has-text("Assignees") > .list > .item:visible');
      },
      expected: ['alice'],
      faulty: ['No Assignees'],
    },
    {
      description: 'Sorting issues by "Oldest" still puts the newest first',
      pattern: /^GET \S*\/issues\?.*sort=oldest/,
      handleRequest: replaceResults(/<div id="issue-list".*/s, 'sort=oldest', 'sort=latest'),
      async observeSymptom(page) {
        await page.goto(`${REPO}/issues`);
        await page.locator('.dropdown:visible', { hasText: 'Sort' }).click();
        await runAndWaitForLoad(page, () => page.getByText('Oldest', { exact: true }).click());
        return getTexts(page, '#issue-list .issue-title');
      },
      expected: ['Footer links are broken', 'Add a pricing page'],
      faulty: ['Add a pricing page', 'Footer links are broken'],
    },
    {
      description: "An issue's description and comments are shown with their HTML tags as text",
      pattern: /^GET \/[^/]+\/[^/]+\/issues\/\d+(\?|$)/,
      handleRequest: editReply((body) =>
        body.replace(RENDERED, (whole, start, html) =>
          html.includes('class="no-content"')
            ? whole
            : start + html.replaceAll('&', '&amp;').replaceAll('<', '&lt;'),
        ),
      ),
      async observeSymptom(page) {
        await draftIssue(page, 'It is **very** blurry');
        await clickAndWaitForLoad(page, 'button', 'Create Issue');
        return (await page.locator('.render-content').first().innerText()).includes('<strong>');
      },
      expected: false,
      faulty: true,
    },
    {
      description: 'Opening a commit gives status 500',
      pattern: /^GET \/[^/]+\/[^/]+\/commit\/[\da-f]+(\?|$)/,
      handleRequest: replyWithServerError,
      async observeSymptom(page) {
        await page.goto(`${REPO}/commits/branch/main`);
        await clickAndWaitForLoad(page, 'link', 'Initial commit');
        return page.getByText('Server Error (500)').count();
      },
      expected: 0,
      faulty: 1,
    },
  ],
};
