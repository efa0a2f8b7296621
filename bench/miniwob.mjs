#!/usr/bin/env node
// Gives qa the utterance of each MiniWoB++ task and nothing else, and scores it by the task's reward.
import fs from 'node:fs';
import path from 'node:path';

import { chromium } from '@playwright/test';

import { launchProbedApp, buildProbeScript } from './lib/servers.mjs';
import {
  findBrowser,
  runExplore,
  runInParallel,
  getFirstLine,
  buildMissingVerdict,
  printHeader,
  printRow,
  getQaBinary,
  exitWithError,
  parseOptions,
  createWorkDirectory,
} from './lib/tools.mjs';

/**
 * @typedef {object} Episode
 * @property {string} task
 * @property {string} name
 * @property {string} urlPath its path and query
 * @property {string} utterance
 * @property {import('./lib/tools.mjs').Goal} [verdict]
 */

const USAGE = 'bench/miniwob.mjs [--seeds A,B] [--only TASK,...] [--jobs N] [--keep DIR]';
const SCENARIOS_PER_CALL = 20;
const HIDE_HARNESS = `<style>
  #reward-display, #sync-task-cover, #click-canvas { display: none !important }
</style>`;

const options = parseOptions(USAGE, {
  seeds: { type: 'string', default: '1' },
  only: { type: 'string' },
  jobs: { type: 'string', default: '2' },
  keep: { type: 'string' },
});
const seeds = [...new Set(options.seeds.split(','))];
const jobs = Number(options.jobs);
if (!(jobs >= 1)) exitWithError(USAGE);

/**
 * Runs in the page: starts the episode that the URL names, and reports its reward.
 * @param {(value: unknown) => void} report
 */
function playEpisode(report) {
  const globals = /** @type {any} */ (window);
  const urlPath = location.pathname + location.search;
  const { endEpisode } = globals.core;
  globals.core.endEpisode = (/** @type {unknown[]} */ ...args) => {
    endEpisode(...args);
    if (globals.WOB_DONE_GLOBAL) report({ urlPath, reward: globals.WOB_RAW_REWARD_GLOBAL });
  };
  addEventListener('load', () => {
    globals.Math.seedrandom(new URLSearchParams(location.search).get('seed'));
    globals.core.EPISODE_MAX_TIME = 3_600_000;
    globals.core.startEpisodeReal();
  });
}

/**
 * The probe goes last, so that it runs after the task's own `onload`.
 * @param {string} file
 * @param {string} html
 */
function injectProbe(file, html) {
  if (!/^\/miniwob\/[^/]+\.html$/.test(file)) return html;
  return html + HIDE_HARNESS + buildProbeScript(playEpisode);
}

async function listTasks() {
  const listing = await (await fetch(`${server.url}/miniwob/`)).text();
  const tasks = [...listing.matchAll(/href="([\w-]+)\.html"/g)].map(([, task]) => task);
  const unknown = options.only?.split(',').find((task) => !tasks.includes(task));
  return unknown
    ? exitWithError(`There is no task ${unknown}.`)
    : (options.only?.split(',') ?? tasks);
}

/** @param {Episode[]} episodes */
async function readUtterances(episodes) {
  const browser = await chromium.launch({ executablePath: findBrowser() });
  await runInParallel(jobs, episodes, async (queue) => {
    const page = await browser.newPage();
    await page.route(
      (url) => url.origin !== server.url,
      (route) => route.abort(),
    );
    for (const episode of queue) {
      await page.goto(server.url + episode.urlPath);
      await page.waitForFunction('core.EP_TIMER !== null && WOB_TASK_READY');
      // Some tasks also give `fields`, the parsed answer, which qa must not see.
      episode.utterance = await page.evaluate(
        'core.getUtterance().utterance ?? core.getUtterance()',
      );
    }
  });
  await browser.close();
}

/** @param {Episode} episode */
function writeScenario({ name, urlPath, utterance }) {
  const file = path.join(workDirectory, `${encodeURIComponent(name)}.yaml`);
  const goals = [{ name, do: utterance }];
  const scenario = { name, url: server.url + urlPath, disposable: true, timeout: '1s', goals };
  fs.writeFileSync(file, JSON.stringify(scenario, null, 2));
  return file;
}

/** @param {Episode[]} batch */
async function runBatch(batch) {
  const directory = fs.mkdtempSync(path.join(workDirectory, `run-${batch[0].task}-`));
  const run = await runExplore(batch.map(writeScenario), directory);
  // One invalid scenario aborts the whole qa invocation, before any episode has started.
  if (run.code === 2 && batch.length > 1) {
    for (const episode of batch) await runBatch([episode]);
    return;
  }
  for (const episode of batch) {
    episode.verdict =
      run.goals.find(({ name }) => name === episode.name) ?? buildMissingVerdict(run);
  }
}

/** @param {Episode} episode */
const hasSucceeded = ({ urlPath }) => rewards.get(urlPath) === 1;

/** @param {Episode} [episode] */
function getFailureCells(episode) {
  if (!episode?.verdict) return ['', '', '', ''];
  const { urlPath, utterance, verdict } = episode;
  return [
    utterance,
    `${rewards.get(urlPath) ?? 'none'}`,
    verdict.status,
    getFirstLine(verdict.reason),
  ];
}

getQaBinary();
const workDirectory = createWorkDirectory(options.keep);
/** The first reward for each URL. A reward after a reload is ignored. @type {Map<string, number>} */
const rewards = new Map();
const server = await launchProbedApp('miniwob', injectProbe, ({ urlPath, reward }) => {
  if (!rewards.has(urlPath)) rewards.set(urlPath, reward);
});
const tasks = await listTasks();
/** @type {Episode[]} */
const episodes = tasks.flatMap((task) =>
  seeds.map((seed) => ({
    task,
    name: `${task} seed ${seed}`,
    urlPath: `/miniwob/${task}.html?${new URLSearchParams({ seed })}`,
    utterance: '',
  })),
);
await readUtterances(episodes);
rewards.clear();

const batchSize = Math.min(SCENARIOS_PER_CALL, Math.ceil(episodes.length / jobs));
const batches = Array.from({ length: Math.ceil(episodes.length / batchSize) }, (_, index) =>
  episodes.slice(index * batchSize, (index + 1) * batchSize),
);
await runInParallel(jobs, batches, async (queue) => {
  for (const batch of queue) {
    await runBatch(batch);
    console.error(`${episodes.filter(({ verdict }) => verdict).length} of ${episodes.length} run`);
  }
});
await server.stop();

printHeader(['Task', 'Success', 'First failure', 'Reward', 'qa', 'Reason']);
for (const task of tasks) {
  const failures = episodes.filter((episode) => episode.task === task && !hasSucceeded(episode));
  const success = `${seeds.length - failures.length}/${seeds.length}`;
  printRow([task, success, ...getFailureCells(failures[0])]);
}
const successes = episodes.filter(hasSucceeded).length;
const percent = ((100 * successes) / episodes.length).toFixed(1);
const falsePasses = episodes.filter(
  (episode) => episode.verdict?.status === 'passed' && !hasSucceeded(episode),
);
console.log(
  `\n- Success: ${successes} of ${episodes.length} (${percent}%), seeds ${seeds.join(', ')}`,
);
console.log(`- Passed by qa without the full reward: ${falsePasses.length}`);
