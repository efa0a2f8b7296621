#!/usr/bin/env node
// Breaks each passing goal in several ways, and checks that neither qa nor the goal's spec passes.
import fs from 'node:fs';
import path from 'node:path';

import { listMutants } from './lib/knockout/mutants.mjs';
import { startMutatingProxy } from './lib/knockout/mutating-proxy.mjs';
import { SUITE_NAMES, startSuite } from './lib/knockout/suites.mjs';
import { getSecretVariables } from './lib/specs.mjs';
import {
  runExplore,
  getFirstLine,
  runInParallel,
  buildMissingVerdict,
  runPlaywright,
  printHeader,
  printRow,
  getQaBinary,
  exitWithError,
  readJson,
  parseOptions,
  createWorkDirectory,
} from './lib/tools.mjs';

/** @typedef {import('./lib/knockout/mutants.mjs').Mutant} Mutant */
/** @typedef {import('./lib/knockout/suites.mjs').Subject} Subject */
/** @typedef {import('./lib/knockout/suites.mjs').Suite} Suite */
/** @typedef {Awaited<ReturnType<typeof startMutatingProxy>>} MutatingProxy */

const USAGE = `bench/knockout.mjs [--only SUITE,...] [--goal REGEX] [--kind REGEX] [--targets 3] [--jobs 1] [--keep DIR]
Suites: ${SUITE_NAMES.join(', ')}`;
const STEP_TIMEOUT = '2s';

const options = parseOptions(USAGE, {
  only: { type: 'string', default: SUITE_NAMES.join() },
  goal: { type: 'string', default: '' },
  kind: { type: 'string', default: '' },
  targets: { type: 'string', default: '3' },
  jobs: { type: 'string', default: '1' },
  keep: { type: 'string' },
});
const suiteNames = options.only.split(',');
if (suiteNames.some((name) => !SUITE_NAMES.includes(name))) exitWithError(USAGE);
getQaBinary();
const workDirectory = createWorkDirectory(options.keep);

/**
 * Runs `operation` on fresh data. Returns its result, and the keys of the records that it changed.
 * @template Result
 * @param {Suite['app']} app
 * @param {() => Promise<Result>} operation
 */
async function trackChanges(app, operation) {
  const readRecords = async () =>
    new Set((await app.listRecords()).map((row) => JSON.stringify(row)));
  await app.reset();
  const before = await readRecords();
  const result = await operation();
  const changedRows = [...before.symmetricDifference(await readRecords())];
  return { ...result, changedKeys: new Set(changedRows.map((row) => String(JSON.parse(row)[0]))) };
}

/**
 * Runs one goal unchanged, then each of its mutants.
 * @param {Suite} suite
 * @param {MutatingProxy} proxy
 * @param {Subject} subject
 */
async function testSubject({ app, url, writeFaults }, proxy, { id, settings, goal, mainWrite }) {
  const directory = path.join(workDirectory, id.replace(/\W+/g, '-'));
  const env = {
    APP_URL: proxy.url + new URL(url).pathname.replace(/\/$/, ''),
    PORT: new URL(proxy.url).port,
  };

  /** @param {Partial<Mutant>} mutant @param {string} name */
  async function runQa(mutant, name) {
    const scenario = path.join(directory, `${name}.yaml`);
    fs.writeFileSync(
      scenario,
      JSON.stringify({ ...settings, timeout: STEP_TIMEOUT, goals: [mutant.goal ?? goal] }),
    );
    const events = proxy.applyMutant(mutant, mainWrite);
    const run = await trackChanges(app, () =>
      runExplore([scenario], path.join(directory, name), env),
    );
    const verdict = run.goals[0] ?? buildMissingVerdict(run);
    return { ...run, verdict, scenario, events, passed: verdict.status === 'passed' };
  }

  fs.mkdirSync(directory);
  fs.copyFileSync(
    new URL('../tests/it/pages/note.txt', import.meta.url),
    path.join(directory, 'note.txt'),
  );
  const original = await runQa({}, 'original');

  /** @param {Partial<Mutant>} mutant */
  async function runSpec(mutant) {
    const events = proxy.applyMutant(mutant, mainWrite);
    const specEnv = {
      ...getSecretVariables(original.scenario, original.out),
      SHOP_PASSWORD: 'demo123',
    };
    const run = await trackChanges(app, () => runPlaywright(original.out, specEnv));
    return { ...run, events, passed: run.code === 0 };
  }

  const control = original.passed ? await runSpec({}) : undefined;
  if (!control?.passed) {
    const reason = control
      ? `its spec fails: ${/\w*Error:.*/.exec(control.output)?.[0]}`
      : original.verdict.reason;
    printRow([id, 'none', '', 'not a passing goal', getFirstLine(reason)]);
    return [];
  }

  const { trace } = readJson(path.join(original.out, 'run.json')).goals[0];
  const mutants = listMutants(goal, readJson(path.join(original.out, trace)), {
    writeFaults: mainWrite ? writeFaults : [],
    targetCount: Number(options.targets),
  }).filter(({ kind }) => new RegExp(options.kind).test(kind));
  const results = [];
  for (const [index, mutant] of mutants.entries()) {
    const qa = await runQa(mutant, `mutant-${index}`);
    const runs = Object.entries(mutant.goal ? { qa } : { qa, spec: await runSpec(mutant) });
    const isApplied = Boolean(mutant.goal) || runs.some(([, run]) => run.events.has('applied'));
    const faults = runs.flatMap(([runner, { passed, events, changedKeys }]) => [
      ...(passed ? [`${runner} passed`] : []),
      ...(events.has('activated') ? [`${runner} used the near miss`] : []),
      ...[...changedKeys.difference(original.changedKeys)].map((key) => `${runner} changed ${key}`),
    ]);
    const outcome = !isApplied ? 'not applied' : faults.length > 0 ? '**EXCEPTION**' : 'detected';
    const detail = faults.join('; ') || getFirstLine(qa.verdict.reason);
    printRow([id, mutant.kind, mutant.description, outcome, detail]);
    if (isApplied) results.push({ id, kind: mutant.kind, isException: faults.length > 0 });
  }
  return results;
}

printHeader(['Goal', 'Mutation', 'Of', 'Outcome', 'Detail']);
/** @type {Awaited<ReturnType<typeof testSubject>>} */
const results = [];
/** @type {Set<string>} */
const claimedIds = new Set();
// Each job starts its own instance of each app, and takes the goals that no other job has taken.
const jobCount = Number(options.jobs);
const instances = suiteNames.flatMap((name) => Array(jobCount).fill(name));
await runInParallel(jobCount, instances, async (names) => {
  for (const name of names) {
    const suite = await startSuite(name);
    const proxy = await startMutatingProxy(suite.url);
    for (const subject of suite.subjects) {
      if (claimedIds.has(subject.id) || !new RegExp(options.goal).test(subject.id)) continue;
      claimedIds.add(subject.id);
      results.push(...(await testSubject(suite, proxy, subject)));
    }
    proxy.stop();
    await suite.app.stop();
  }
});

console.log();
printHeader(['Mutation', 'Mutants', 'Exceptions']);
const groups = [
  ...Map.groupBy(results, ({ kind }) => kind),
  /** @type {const} */ (['all', results]),
];
for (const [kind, group] of groups) {
  printRow([kind, `${group.length}`, `${group.filter(({ isException }) => isException).length}`]);
}
console.log(
  `\nGoals with mutants: ${new Set(results.map(({ id }) => id)).size} of ${claimedIds.size}`,
);
process.exitCode = results.some(({ isException }) => isException) ? 1 : 0;
