import { replaceInReply, getTexts } from '../kit.mjs';

/** @typedef {import('../kit.mjs').Page} Page */

const MODEL = /^GET \/examples\/react\/js\/todoModel\.js/;
const APP = /^GET \/examples\/react\/js\/app\.jsx/;

/** @param {Page} page */
const getTitles = (page) => getTexts(page, '#todo-list label');

/** Adds A, B and C, and completes B. @param {Page} page */
async function addThree(page) {
  await page.goto('/examples/react/');
  for (const title of ['A', 'B', 'C']) {
    await page.locator('#new-todo').fill(title);
    await page.keyboard.press('Enter');
  }
  await page.locator('.toggle').nth(1).check();
}

/** @type {import('../kit.mjs').FaultSet} */
export default {
  faults: [
    {
      description: 'A completed item is open again after a reload',
      pattern: MODEL,
      handleRequest: replaceInReply(
        'Utils.store(this.key, this.todos);',
        'Utils.store(this.key, this.todos.map(function (todo) { return {id: todo.id, title: todo.title, completed: false}; }));',
      ),
      async observeSymptom(page) {
        await addThree(page);
        await page.reload();
        return page.locator('.toggle').nth(1).isChecked();
      },
      expected: true,
      faulty: false,
    },
    {
      description: '"Clear completed" clears the open items instead',
      pattern: MODEL,
      handleRequest: replaceInReply('return !todo.completed;', 'return todo.completed;'),
      async observeSymptom(page) {
        await addThree(page);
        await page.getByRole('button', { name: 'Clear completed' }).click();
        return getTitles(page);
      },
      expected: ['A', 'C'],
      faulty: ['B'],
    },
    {
      description: 'Deleting an item deletes the last one instead',
      pattern: MODEL,
      handleRequest: replaceInReply(
        /function \(candidate\) \{\s*return candidate !== todo;/,
        'function (candidate, at, all) { return at !== all.length - 1;',
      ),
      async observeSymptom(page) {
        await addThree(page);
        await page.locator('#todo-list li').first().hover();
        await page.locator('.destroy').first().click();
        return getTitles(page);
      },
      expected: ['B', 'C'],
      faulty: ['A', 'B'],
    },
    {
      description: 'The count of items left includes completed ones',
      pattern: APP,
      handleRequest: replaceInReply('count={activeTodoCount}', 'count={todos.length}'),
      async observeSymptom(page) {
        await addThree(page);
        return page.locator('#todo-count').innerText();
      },
      expected: '2 items left',
      faulty: '3 items left',
    },
    {
      description: 'The "Active" filter shows every item',
      pattern: APP,
      handleRequest: replaceInReply('return !todo.completed;', 'return !todo.complete;'),
      async observeSymptom(page) {
        await addThree(page);
        await page.getByRole('link', { name: 'Active' }).click();
        await page.locator('.selected', { hasText: 'Active' }).waitFor();
        return getTitles(page);
      },
      expected: ['A', 'C'],
      faulty: ['A', 'B', 'C'],
    },
  ],
};
