// TodoMVC keeps its data in the browser, so its pages report each change to their storage.
import { launchProbedApp, buildProbeScript } from './servers.mjs';

/** @typedef {{ id: unknown, title: string, done: boolean }} Todo */

const FRAMEWORKS = 'react vue angularjs backbone emberjs vanillajs knockoutjs mithril'.split(' ');

/**
 * Runs in the page. A proxy also sees `localStorage[key] = value`, which bypasses `setItem`.
 * @param {(value: unknown) => void} report
 */
function watchStorage(report) {
  const storage = localStorage;
  let reported = '{}';
  /** @template T @param {T} result */
  function reportIfChanged(result) {
    const contents = JSON.stringify({ ...storage });
    if (contents !== reported) report({ ...storage });
    reported = contents;
    return result;
  }
  const value = new Proxy(storage, {
    get: (_, /** @type {string} */ key) =>
      typeof storage[key] === 'function'
        ? (/** @type {unknown[]} */ ...args) => reportIfChanged(storage[key](...args))
        : storage[key],
    set: (_, key, text) => reportIfChanged(Reflect.set(storage, key, text)),
  });
  Object.defineProperty(window, 'localStorage', { value });
}

/** @param {string} file @param {string} contents */
function rewriteFile(file, contents) {
  if (file.endsWith('/'))
    return contents.replace('</title>', `$&${buildProbeScript(watchStorage)}`);
  // Knockout delays saving by 500 ms, and a fast test closes the browser before then.
  if (file.endsWith('/knockoutjs/js/app.js')) return contents.replace(/rateLimit: .*/, '');
  return contents;
}

/**
 * Returns the to-dos in the stored `value`, whose structure depends on the framework.
 * @param {any} value
 * @returns {Todo[]}
 */
function extractTodos(value) {
  if (typeof value === 'string') return /^[[{]/.test(value) ? extractTodos(JSON.parse(value)) : [];
  if (typeof value?.title !== 'string') return Object.values(value ?? {}).flatMap(extractTodos);
  return [{ id: value.id, title: value.title, done: !!(value.completed ?? value.isCompleted) }];
}

/** @param {Todo[]} [todos] */
function formatTodos(todos = []) {
  const items = todos.map(({ title, done }) => (done ? `${title} (done)` : title));
  return items.sort().join(', ');
}

/** @returns {Promise<import('./real-apps.mjs').RealApp>} */
export async function startTodomvc() {
  /** Each state of the storage, oldest first. @type {Todo[][]} */
  let states = [];
  const { url, stop } = await launchProbedApp('todomvc', rewriteFile, (storage) => {
    states.push(extractTodos(storage));
  });

  // Half of the frameworks store no ids, so the list must also have kept its one item throughout.
  function wasEdited() {
    const addedIndex = states.findLastIndex((todos) => formatTodos(todos) === 'Call mum');
    if (addedIndex < 0 || formatTodos(states.at(-1)) !== 'Call dad') return false;
    const { id } = states[addedIndex][0];
    return states.slice(addedIndex).every((todos) => todos.length === 1 && todos[0].id === id);
  }
  const hadAllThreeTodos = () =>
    states.some((todos) => formatTodos(todos) === 'A (done), B, C (done)');

  return {
    urls: Object.fromEntries(FRAMEWORKS.map((name) => [name, `${url}/examples/${name}`])),
    goals: [
      { reached: () => formatTodos(states.at(-1)) === 'Buy milk (done), Walk dog' },
      { reached: wasEdited },
      { reached: () => formatTodos(states.at(-1)) === 'B' && hadAllThreeTodos() },
    ],
    // The list starts empty, and its items are the goal's own. Completing one is a change to that record.
    listRecords: () =>
      states
        .flat()
        .filter(({ done }) => done)
        .map(({ title }) => [title]),
    reset: () => void (states = []),
    stop,
  };
}
