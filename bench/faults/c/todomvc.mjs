import { APP, ITEM, MODEL, openWithTodos, getTitles } from '../b/todomvc.mjs';
import { replaceInReply } from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

const UTILS = /^GET \/examples\/react\/js\/utils\.js/;
const FOOTER = /^GET \/examples\/react\/js\/footer\.jsx/;

/** @param {Page} page @param {string} title */
async function renameFirst(page, title) {
  await page.locator('#todo-list label').first().dblclick();
  await page.locator('.edit').first().fill(title);
  await page.keyboard.press('Enter');
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  faults: [
    {
      description: 'Accented letters are garbled after a reload',
      pattern: UTILS,
      handleRequest: replaceInReply(
        'JSON.stringify(data)',
        'unescape(encodeURIComponent(JSON.stringify(data)))',
      ),
      async observeSymptom(page) {
        await openWithTodos(page, ['Café']);
        await page.reload();
        await page.locator('#todo-list label').waitFor();
        return getTitles(page);
      },
      expected: ['Café'],
      faulty: ['CafÃ©'],
    },
    {
      description: 'The button that clears completed items counts them as NaN',
      pattern: FOOTER,
      handleRequest: replaceInReply(
        '({this.props.completedCount})',
        '({this.props.total - this.props.count})',
      ),
      async observeSymptom(page) {
        await openWithTodos(page, ['A', 'B']);
        await page.locator('.toggle').first().check();
        return page.locator('#clear-completed').innerText();
      },
      expected: 'Clear completed (1)',
      faulty: 'Clear completed (NaN)',
    },
    {
      description: 'An edit can leave an item with no title, though a new item needs one',
      pattern: ITEM,
      handleRequest: replaceInReply('if (val) {', 'if (val !== null) {'),
      async observeSymptom(page) {
        await openWithTodos(page, ['A', 'B']);
        await renameFirst(page, '');
        return getTitles(page);
      },
      expected: ['B'],
      faulty: ['', 'B'],
    },
    {
      description: 'Renaming a completed item opens it again',
      pattern: MODEL,
      handleRequest: replaceInReply('{title: text}', '{title: text, completed: false}'),
      async observeSymptom(page) {
        await openWithTodos(page, ['A']);
        await page.locator('.toggle').check();
        await renameFirst(page, 'Changed');
        return page.locator('.toggle').isChecked();
      },
      expected: true,
      faulty: false,
    },
    {
      description: 'Once another filter has been chosen, "All" does nothing',
      pattern: APP,
      handleRequest: replaceInReply("'/': setState", "'/all': setState"),
      async observeSymptom(page) {
        await openWithTodos(page, ['A', 'B']);
        await page.locator('.toggle').first().check();
        await page.getByRole('link', { name: 'Active' }).click();
        await page.locator('.selected', { hasText: 'Active' }).waitFor();
        await page.getByRole('link', { name: 'All' }).click();
        await page.waitForTimeout(1000);
        return getTitles(page);
      },
      expected: ['A', 'B'],
      faulty: ['B'],
    },
  ],
};
