import { replaceInReply, getTexts } from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

export const MODEL = /^GET \/examples\/react\/js\/todoModel\.js/;
export const APP = /^GET \/examples\/react\/js\/app\.jsx/;
export const ITEM = /^GET \/examples\/react\/js\/todoItem\.jsx/;

/** @param {Page} page */
export const getTitles = (page) => getTexts(page, '#todo-list label');

/** @param {Page} page @param {string[]} items */
export async function openWithTodos(page, items) {
  await page.goto('/examples/react/');
  for (const title of items) {
    await page.locator('#new-todo').fill(title);
    await page.keyboard.press('Enter');
  }
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  faults: [
    {
      description: 'Nothing but spaces is accepted as an item, though an empty one is refused',
      pattern: APP,
      handleRequest: replaceInReply('.value.trim();', '.value;'),
      async observeSymptom(page) {
        await openWithTodos(page, ['A', '   ']);
        return getTitles(page);
      },
      expected: ['A'],
      faulty: ['A', ''],
    },
    {
      description: 'Escape saves an edit instead of dropping it',
      pattern: ITEM,
      handleRequest: replaceInReply(
        /this\.setState\(\{editText: this\.props\.todo\.title\}\);\s*(?=this\.props\.onCancel)/,
        'this.handleSubmit(event);',
      ),
      async observeSymptom(page) {
        await openWithTodos(page, ['A']);
        await page.locator('#todo-list label').dblclick();
        await page.locator('.edit').fill('Changed');
        await page.keyboard.press('Escape');
        return getTitles(page);
      },
      expected: ['A'],
      faulty: ['Changed'],
    },
    {
      description: 'The toggle for all items throws an exception and changes nothing',
      pattern: APP,
      handleRequest: replaceInReply('model.toggleAll(checked)', 'model.setAll(checked)'),
      async observeSymptom(page) {
        await openWithTodos(page, ['A', 'B']);
        await page.locator('#toggle-all').click();
        return [await page.locator('li.completed').count(), (await page.pageErrors()).length > 0];
      },
      expected: [2, false],
      faulty: [0, true],
    },
    {
      description: 'Under a filter, ticking an item ticks the one at that place in the whole list',
      pattern: APP,
      handleRequest: replaceInReply(
        'this.props.model.toggle(todoToToggle);',
        `var all = this.props.model.todos, showing = this.state.nowShowing;
        var shown = all.filter(function (todo) {
          return showing === app.ALL_TODOS || todo.completed === (showing === app.COMPLETED_TODOS);
        });
        this.props.model.toggle(all[shown.indexOf(todoToToggle)]);`,
      ),
      async observeSymptom(page) {
        await openWithTodos(page, ['A', 'B', 'C']);
        await page.locator('.toggle').first().check();
        await page.getByRole('link', { name: 'Active' }).click();
        await page.locator('.selected', { hasText: 'Active' }).waitFor();
        await page.locator('.toggle').last().click();
        return getTitles(page);
      },
      expected: ['B'],
      faulty: ['C'],
    },
    {
      description: 'A renamed item has its old title again after a reload',
      pattern: MODEL,
      handleRequest: replaceInReply(
        /(\{title: text\}\);\s*\}\);\s*)this\.inform\(\);/,
        '$1this.onChanges.forEach(function (cb) { cb(); });',
      ),
      async observeSymptom(page) {
        await openWithTodos(page, ['A']);
        await page.locator('#todo-list label').dblclick();
        await page.locator('.edit').fill('Changed');
        await page.keyboard.press('Enter');
        await page.reload();
        await page.locator('#todo-list label').waitFor();
        return getTitles(page);
      },
      expected: ['Changed'],
      faulty: ['A'],
    },
  ],
};
