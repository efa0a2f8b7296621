#!/usr/bin/env node
// Times the console's history with many runs in it, kills the console in mid-run, and has qa roam it.
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';

import { chromium } from '@playwright/test';

import { listen } from './lib/servers.mjs';
import {
  findBrowser,
  runExplore,
  getMedian,
  printHeader,
  printRow,
  getQaBinary,
  exitWithError,
  readJson,
  parseOptions,
  startProcess,
  createWorkDirectory,
} from './lib/tools.mjs';

const USAGE = 'bench/console.mjs [--only history|kills|roam] [--runs N] [--kills N] [--keep DIR]';
const ROUNDS = 15;

const options = parseOptions(USAGE, {
  only: { type: 'string' },
  runs: { type: 'string', default: '10000' },
  kills: { type: 'string', default: '20' },
  keep: { type: 'string' },
});
const [runs, kills] = [Number(options.runs), Number(options.kills)];
if (!(runs >= 1 && kills >= 1) || ![undefined, 'history', 'kills', 'roam'].includes(options.only))
  exitWithError(USAGE);
const workDirectory = createWorkDirectory(options.keep);

/** The number of writes that the app received for each task. @type {Map<string, number>} */
const writeCounts = new Map();
const app = http.createServer((request, response) => {
  const name = request.url ?? '';
  if (request.method === 'POST') {
    writeCounts.set(name, (writeCounts.get(name) ?? 0) + 1);
    return void setTimeout(() => response.end(), 100);
  }
  response.setHeader('content-type', 'text/html').end(`<!doctype html><title>Stamps</title>
    <button onclick="fetch(location, { method: 'POST' }).then(() => after('Stamped'))">Stamp</button>`);
});
const appUrl = `http://127.0.0.1:${await listen(app)}`;

/** @template T @param {() => T} getValue @returns {Promise<NonNullable<T>>} */
async function waitUntil(getValue) {
  for (const startTime = Date.now(); Date.now() - startTime < 600_000; await sleep(5)) {
    const found = getValue();
    if (found) return found;
  }
  return exitWithError(`Waited ten minutes for ${getValue}`);
}

/** @param {string} home */
async function startConsole(home) {
  const env = { QA_HOME: home, QA_BROWSER: findBrowser() };
  const child = startProcess(getQaBinary(), ['console', '--port', '0', '--model', 'none'], {
    cwd: workDirectory,
    env,
  });
  const url = await waitUntil(() =>
    child.isRunning() ? /http\S+\/(?=\n)/.exec(child.output())?.[0] : exitWithError(child.output()),
  );
  /** @param {string} page @param {Record<string, string>} fields */
  async function post(page, fields) {
    const response = await fetch(url + page, { method: 'POST', body: new URLSearchParams(fields) });
    if (!response.ok) exitWithError(await response.text());
  }
  return { url, post, kill: child.stop };
}

/** @param {string} home */
function openHistory(home) {
  const database = new DatabaseSync(path.join(home, 'history/history.sqlite'), { timeout: 10_000 });
  /** @param {string} condition */
  const countRuns = (condition) =>
    Number(database.prepare(`SELECT count(*) AS n FROM runs WHERE ${condition}`).get()?.n);
  return {
    database,
    countRuns,
    waitUntilIdle: () => waitUntil(() => !countRuns("state IN ('queued', 'running')")),
  };
}

/** @param {number} number */
const buildStampTask = (number) => ({ address: `${appUrl}/${number}`, task: 'Click "Stamp"' });

async function timeHistory() {
  const home = path.join(workDirectory, 'many');
  const qa = await startConsole(home);
  const { database, countRuns, waitUntilIdle } = openHistory(home);
  // The first page has real runs, with screenshots. The older rows are copies of one.
  await qa.post('runs', buildStampTask(0));
  await waitUntilIdle();
  const columns = 'state, origin, series, words, queued_at, started_at, ended_at, request, summary';
  const realRunCount = Math.min(25, runs - 1);
  database.exec(`WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${runs})
    INSERT INTO runs (${columns}) SELECT ${columns} FROM runs, copies LIMIT ${runs - 1 - realRunCount}`);
  for (let number = 0; number < realRunCount; number++) await qa.post('runs', buildStampTask(0));
  await waitUntilIdle();

  const chrome = await chromium.launch({ executablePath: findBrowser() });
  const page = await chrome.newPage();
  console.log(
    `${countRuns("state = 'passed'")} runs, ${ROUNDS} rounds, ${path.basename(findBrowser())}\n`,
  );
  printHeader(['History', 'Server', 'Loaded and painted', 'Slowest']);
  for (const [name, query] of [
    ['First page', ''],
    ['Last page', `?page=${runs}`],
    ['Search for two words', '?q=stamp+passed'],
  ]) {
    /** @type {number[][]} */
    const times = [];
    for (let round = 0; round <= ROUNDS; round++) {
      await page.goto(`${qa.url}history${query}`);
      await page.waitForFunction(
        () => performance.getEntriesByName('first-contentful-paint').length,
      );
      if ((await page.locator('tbody tr').count()) === 0) exitWithError('The list is empty.');
      const readTimings = () => {
        const [load] = /** @type {PerformanceNavigationTiming[]} */ (
          performance.getEntriesByType('navigation')
        );
        const [paint] = performance.getEntriesByName('first-contentful-paint');
        return [
          load.responseEnd - load.requestStart,
          Math.max(load.loadEventStart, paint.startTime),
        ];
      };
      times.push(await page.evaluate(readTimings));
    }
    // The first round starts the browser's processes.
    const [serverTimes, paintTimes] = [0, 1].map((column) =>
      times.slice(1).map((row) => row[column]),
    );
    const statistics = [getMedian(serverTimes), getMedian(paintTimes), Math.max(...paintTimes)];
    printRow([name, ...statistics.map((milliseconds) => `${milliseconds.toFixed(0)} ms`)]);
  }
  await Promise.all([chrome.close(), qa.kill()]);
}

async function killInMidRun() {
  const home = path.join(workDirectory, 'killed');
  let qa = await startConsole(home);
  const { database, countRuns, waitUntilIdle } = openHistory(home);
  await qa.post('runs', buildStampTask(1));
  await waitUntilIdle();
  const runDurationMs = Number(
    database.prepare('SELECT ended_at - started_at AS ms FROM runs').get()?.ms,
  );

  let [tasks, interruptedCount] = [1, 0];
  for (let round = 0; interruptedCount < kills; round++) {
    while (countRuns("state = 'queued'") < 3) await qa.post('runs', buildStampTask(++tasks));
    await waitUntil(() => countRuns("state = 'running'"));
    // Every other kill comes just after the app has received a write, and the rest anywhere in a run.
    const before = writeCounts.size;
    if (round % 2) await waitUntil(() => writeCounts.size > before);
    else await sleep(runDurationMs * ((round * 0.309) % 1));
    await qa.kill();
    interruptedCount += countRuns("state = 'running'");
    qa = await startConsole(home);
  }
  await waitUntilIdle();
  await qa.kill();

  const rows = database
    .prepare("SELECT state, request ->> '$.apps[0]' AS url, summary ->> 'tally' AS tally FROM runs")
    .all();
  const outcomes = rows.map(({ state, url, tally }) => ({
    end: tally === 'cut off' ? tally : state,
    writes: writeCounts.get(new URL(String(url)).pathname) ?? 0,
  }));
  const cutOff = outcomes.filter((outcome) => outcome.end === 'cut off');
  const passed = outcomes.filter(
    (outcome) => outcome.end === 'passed' && outcome.writes > 0,
  ).length;
  const [lost, duplicateCount] = [
    tasks - passed - cutOff.length,
    outcomes.filter((outcome) => outcome.writes > 1).length,
  ];
  printHeader([
    'Kills in mid-run',
    'Tasks',
    'Passed',
    'Cut off',
    'Of those, after their write',
    'Lost',
    'Run twice',
  ]);
  printRow(
    [
      interruptedCount,
      tasks,
      passed,
      cutOff.length,
      cutOff.filter((outcome) => outcome.writes).length,
      lost,
      duplicateCount,
    ].map(String),
  );
  if (lost || duplicateCount || cutOff.length !== interruptedCount) process.exitCode = 1;
}

async function roamConsole() {
  const home = path.join(workDirectory, 'roamed');
  const qa = await startConsole(home);
  for (const task of ['Click "Stamp"', 'What is the title?', 'Click "Absent"', '']) {
    await qa.post('runs', { ...buildStampTask(0), task });
  }
  const nightly = { start: '2094-01-01T02:30', zone: 'Europe/Berlin', repeat: 'daily' };
  await qa.post('schedules', { ...buildStampTask(0), ...nightly });
  await openHistory(home).waitUntilIdle();
  printHeader(['qa roaming its console', 'Kinds of page', 'Checks', 'Left untried', 'Findings']);
  for (const disposable of [false, true]) {
    const [name, file] = [
      disposable ? 'Disposable' : 'Read-only',
      path.join(workDirectory, 'console.yaml'),
    ];
    // The console would open any URL that the roam generated.
    const guardrails = ['Do not type into "Address"'];
    fs.writeFileSync(
      file,
      JSON.stringify({ url: qa.url, disposable, guardrails, explore: '150s' }),
    );
    const { code, out, output } = await runExplore([file], path.join(workDirectory, name));
    if (code > 1) exitWithError(output);
    /** @type {{ findings: { title: string }[], scenarios: { coverage: { places: unknown[], checks: { made: number }[], left: number } }[] }} */
    const { findings, scenarios } = readJson(path.join(out, 'run.json'));
    const { places, checks, left } = scenarios[0].coverage;
    const checkCount = checks.reduce((sum, check) => sum + check.made, 0);
    const found = findings.map((finding) => finding.title).join('; ') || 'none';
    printRow([name, places.length, checkCount, left, found].map(String));
    if (findings.length) process.exitCode = 1;
  }
  await qa.kill();
}

const parts = { history: timeHistory, kills: killInMidRun, roam: roamConsole };
for (const [name, part] of Object.entries(parts)) {
  if ((options.only ?? name) !== name) continue;
  writeCounts.clear();
  await part();
  console.log();
}
app.close().closeAllConnections();
