// The goals that the knockout benchmark mutates, grouped by the app that they run on.
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text as readBody } from 'node:stream/consumers';

import { parse } from 'yaml';

import { APPS } from '../real-apps.mjs';
import { listen } from '../servers.mjs';
import { ROOT, readJson } from '../tools.mjs';

/**
 * @typedef {object} Subject
 * @property {string} id
 * @property {Record<string, unknown>} settings the scenario's keys other than `goals`
 * @property {import('./mutants.mjs').Goal} goal
 * @property {RegExp} [mainWrite]
 * @typedef {Pick<import('../real-apps.mjs').RealApp, 'reset' | 'stop' | 'listRecords'>} App
 * @typedef {{ url: string, app: App, subjects: Subject[], writeFaults: import('./mutants.mjs').WriteFault[] }} Suite
 */

/** @param {string} file @param {string} id @returns {Subject[]} */
function readSubjects(file, id) {
  const { goals, ...settings } = parse(fs.readFileSync(path.join(ROOT, file), 'utf8'));
  return goals.map((/** @type {Subject['goal']} */ goal) => ({
    id: goals.length > 1 ? `${id}: ${goal.name}` : id,
    settings,
    goal,
  }));
}

/** @param {string} name @returns {Promise<Suite>} */
async function startRealApp(name) {
  const app = await APPS[name]();
  const subjects = app.goals.flatMap(({ mainWrite }, index) =>
    ['steps', 'prose'].flatMap((style) => {
      const id = `${name}-${index + 1}.${style}`;
      return readSubjects(`bench/goals/${id}.yaml`, id).map((subject) => ({
        ...subject,
        mainWrite,
      }));
    }),
  );
  return {
    url: Object.values(app.urls)[0],
    app,
    subjects,
    writeFaults: ['ignored', 'status-500', 'aborted'],
  };
}

/** @returns {Subject[]} */
function listFixtureSubjects() {
  /** @type {{ claims: string[], tasks: [string, string][] }} */
  const { claims, tasks } = readJson(path.join(ROOT, 'fixtures/goals/passing.json'));
  const getSettings = (/** @type {string} */ page) => ({ url: `\${APP_URL}/${page}.html` });
  const [prompt] = readSubjects('fixtures/shops/prompt.yaml', 'shop');
  return [
    ...readSubjects('tests/it/pages/reached.yaml', 'pages'),
    ...tasks.map(([task]) => ({
      id: `office: ${task}`,
      settings: getSettings('goals/office'),
      goal: { name: 'Task', do: task },
      mainWrite: /^POST \/did/,
    })),
    {
      id: 'statement',
      settings: getSettings('goals/statement'),
      goal: { name: 'Claims', do: 'Wait', expect: claims },
    },
    ...['plain', 'outlet'].map((shop) => ({
      ...prompt,
      id: `shop: ${shop}`,
      settings: getSettings(`shops/${shop}`),
    })),
  ];
}

/** The records of navigation menu links. A search may follow those, as they change no data. */
const PAGE_VIEWS = ['yearly'];

/** Serves `fixtures/`. Its records are what the pages report to the server. @returns {Promise<Suite>} */
async function startFixtures() {
  /** @type {string[]} */
  let records = [];
  const server = http.createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url ?? '/', 'http://localhost');
    const body = await readBody(request);
    if (pathname === '/record') records.push(decodeURIComponent(search.slice(1)));
    if (pathname === '/did') records.push(body);
    const file = path.join(ROOT, 'fixtures', pathname.replace(/^\/slow\//, '/pages/'));
    const type = pathname.endsWith('.js') ? 'text/javascript' : 'text/html';
    response.setHeader('content-type', `${type}; charset=utf-8`);
    if (pathname === '/faulty.js') response.end('var faulty = false;');
    else
      response.end(/\.(html|js)$/.test(file) && fs.existsSync(file) ? fs.readFileSync(file) : '');
  });
  const app = {
    reset: () => void (records = []),
    listRecords: () =>
      records.filter((record) => !PAGE_VIEWS.includes(record)).map((record) => [record]),
    stop: async () => server.close().closeAllConnections(),
  };
  const url = `http://127.0.0.1:${await listen(server)}`;
  // These pages never read their data back, so an ignored write changes nothing that they show.
  return { url, app, subjects: listFixtureSubjects(), writeFaults: ['status-500', 'aborted'] };
}

export const SUITE_NAMES = ['fixtures', ...Object.keys(APPS)];

/** @param {string} name one of `SUITE_NAMES` */
export const startSuite = (name) => (name === 'fixtures' ? startFixtures() : startRealApp(name));
