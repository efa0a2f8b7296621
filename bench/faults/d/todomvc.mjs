import { APP, ITEM, MODEL, openWithTodos, getTitles } from '../b/todomvc.mjs';
import { editReply, replaceInReply, getTexts } from '../kit.mjs';

/** @param {import('../kit.mjs').Page} page @param {string} title */
async function retypeFirst(page, title) {
  await page.locator('#todo-list label').first().dblclick();
  await page.locator('.editing .edit').fill(title);
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  faults: [
    {
      description: 'Clicking away from an edit neither saves it nor ends it',
      pattern: ITEM,
      handleRequest: replaceInReply('onBlur={this.handleSubmit}', ''),
      async observeSymptom(page) {
        await openWithTodos(page, ['A']);
        await retypeFirst(page, 'B');
        await page.locator('#new-todo').click();
        return page.locator('.editing').count();
      },
      expected: 0,
      faulty: 1,
    },
    {
      description: 'The toggle for all items completes them, and cannot open them again',
      pattern: APP,
      handleRequest: replaceInReply('model.toggleAll(checked)', 'model.toggleAll(true)'),
      async observeSymptom(page) {
        await openWithTodos(page, ['A', 'B']);
        await page.locator('#toggle-all').click();
        await page.locator('#toggle-all').click();
        return page.locator('#todo-list .completed').count();
      },
      expected: 0,
      faulty: 2,
    },
    {
      description: 'The text of a new item stays in the field after it is added',
      pattern: APP,
      handleRequest: replaceInReply("this.refs.newField.getDOMNode().value = '';", ''),
      async observeSymptom(page) {
        await openWithTodos(page, ['A']);
        return [await getTitles(page), await page.locator('#new-todo').inputValue()];
      },
      expected: [['A'], ''],
      faulty: [['A'], 'A'],
    },
    {
      description: 'A deleted item is back after a reload',
      pattern: MODEL,
      handleRequest: replaceInReply(
        /(prototype\.destroy = .*?)this\.inform\(\);/s,
        '$1this.onChanges.forEach(function (cb) { cb(); });',
      ),
      async observeSymptom(page) {
        await openWithTodos(page, ['A', 'B']);
        await page.locator('#todo-list li').first().hover();
        await page.locator('.destroy').first().click();
        await page.reload();
        await page.locator('#todo-list').waitFor();
        return getTitles(page);
      },
      expected: ['B'],
      faulty: ['A', 'B'],
    },
    {
      description: 'The "Completed" filter marks "Active" as the chosen one',
      pattern: /^GET \/examples\/react\/js\/footer\.jsx/,
      handleRequest: editReply((body) =>
        body
          .replace('=== app.ACTIVE_TODOS', '!== app.ALL_TODOS')
          .replace('app.COMPLETED_TODOS', 'app.DONE_TODOS'),
      ),
      async observeSymptom(page) {
        await openWithTodos(page, ['A']);
        await page.getByRole('link', { name: 'Completed' }).click();
        await page.locator('#todo-list li').waitFor({ state: 'detached' });
        return getTexts(page, '#filters .selected');
      },
      expected: ['Completed'],
      faulty: ['Active'],
    },
    {
      description:
        'Saving an edit with no text throws an exception and leaves the item stuck in editing',
      pattern: ITEM,
      handleRequest: replaceInReply('this.props.onDestroy();', 'this.props.onDelete();'),
      async observeSymptom(page) {
        await openWithTodos(page, ['A', 'B']);
        await retypeFirst(page, '');
        await page.keyboard.press('Enter');
        return page.locator('.editing').count();
      },
      expected: 0,
      faulty: 1,
    },
  ],
};
