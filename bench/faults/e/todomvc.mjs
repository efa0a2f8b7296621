import { replaceInReply, getTexts } from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

const TITLES = '#todo-list label';

/** @param {Page} page @param {string[]} titles */
async function addTodos(page, ...titles) {
  await page.goto('/examples/react/');
  for (const title of titles) {
    await page.locator('#new-todo').fill(title);
    await page.keyboard.press('Enter');
  }
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  faults: [
    {
      description: 'Under a filter, "items left" counts only the todos that are shown',
      pattern: /^GET \S+\/react\/js\/app\.jsx/,
      handleRequest: replaceInReply(
        'count={activeTodoCount}',
        'count={shownTodos.filter(function (todo) { return !todo.completed; }).length}',
      ),
      async observeSymptom(page) {
        await addTodos(page, 'Buy milk', 'Walk the dog', 'Pay rent');
        await page.locator('.toggle').first().check();
        await page.getByRole('link', { name: 'Completed' }).click();
        await page.locator('a.selected', { hasText: 'Completed' }).waitFor();
        return getTexts(page, '#todo-count');
      },
      expected: ['2 items left'],
      faulty: ['0 items left'],
    },
    {
      description: 'Escape saves an edit instead of discarding it',
      pattern: /^GET \S+\/react\/js\/todoItem\.jsx/,
      handleRequest: replaceInReply(
        /(?<==== ESCAPE_KEY\) \{)[^]*?onCancel\(event\);/,
        'event.target.blur();',
      ),
      async observeSymptom(page) {
        await addTodos(page, 'Buy milk');
        await page.locator(TITLES).dblclick();
        await page.locator('.edit').fill('Buy bread');
        await page.keyboard.press('Escape');
        return getTexts(page, TITLES);
      },
      expected: ['Buy milk'],
      faulty: ['Buy bread'],
    },
    {
      description: 'Todos removed by "Clear completed" are back after a reload',
      pattern: /^GET \S+\/react\/js\/todoModel\.js/,
      handleRequest: replaceInReply(
        /(prototype\.clearCompleted = [^]*?)this\.inform\(\);/,
        '$1this.onChanges.forEach(function (cb) { cb(); });',
      ),
      async observeSymptom(page) {
        await addTodos(page, 'Buy milk', 'Pay rent');
        await page.locator('.toggle').first().check();
        await page.locator('#clear-completed').click();
        const cleared = await getTexts(page, TITLES);
        await page.reload();
        await page.locator(TITLES).first().waitFor();
        return [cleared, await getTexts(page, TITLES)];
      },
      expected: [['Pay rent'], ['Pay rent']],
      faulty: [['Pay rent'], ['Buy milk', 'Pay rent']],
    },
    {
      description: '"Toggle all" completes every todo but cannot make them active again',
      pattern: /^GET \S+\/react\/js\/app\.jsx/,
      handleRequest: replaceInReply('event.target.checked', 'event.target.value'),
      async observeSymptom(page) {
        await addTodos(page, 'Buy milk', 'Pay rent');
        await page.locator('#toggle-all').click();
        await page.locator('#toggle-all').click();
        return getTexts(page, '#todo-count');
      },
      expected: ['2 items left'],
      faulty: ['0 items left'],
    },
    {
      description: 'A title of only spaces adds a blank todo',
      pattern: /^GET \S+\/react\/js\/app\.jsx/,
      handleRequest: replaceInReply('.value.trim()', '.value'),
      async observeSymptom(page) {
        await addTodos(page, 'Buy milk', '   ');
        return getTexts(page, TITLES);
      },
      expected: ['Buy milk'],
      faulty: ['Buy milk', ''],
    },
  ],
};
