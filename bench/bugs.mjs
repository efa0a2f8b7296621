#!/usr/bin/env node
// Measures how many known bugs qa finds by roaming, and how many it reports where there are none.
import path from 'node:path';

import { FAULTS } from './faults/index.mjs';
import { runBombadil } from './lib/bombadil.mjs';
import { APPS } from './lib/real-apps.mjs';
import { findProvenBug, runRoam } from './lib/roaming.mjs';
import { createAppSubject, listLabBugs, createLabSubject } from './lib/subjects.mjs';
import {
  runInParallel,
  printHeader,
  printRow,
  exitWithError,
  parseOptions,
  createWorkDirectory,
} from './lib/tools.mjs';

/** @typedef {import('./lib/subjects.mjs').Subject} Subject */
/** @typedef {import('./lib/roaming.mjs').RoamOptions} RoamOptions */

const USAGE = `bench/bugs.mjs [--lab] [--apps] [--clean] [--bombadil] [--only NAME,...]
  [--baseline with|without] [--seconds N] [--seed N] [--jobs N] [--keep DIR]
NAME is one of the lab's bugs, a fault such as gitea-a3, a set such as a, an app, lab or redesign.`;

const options = parseOptions(USAGE, {
  lab: { type: 'boolean' },
  apps: { type: 'boolean' },
  clean: { type: 'boolean' },
  bombadil: { type: 'boolean' },
  only: { type: 'string' },
  baseline: { type: 'string' },
  seconds: { type: 'string' },
  seed: { type: 'string', default: '1' },
  jobs: { type: 'string', default: '1' },
  keep: { type: 'string' },
});
const jobs = Number(options.jobs);
const searchSeconds = Number(options.seconds ?? 60);
const cleanSeconds = Number(options.seconds ?? 120);
const modes = ['without', 'with'].filter((mode) => mode === (options.baseline ?? mode));
const anyPart = options.lab || options.apps || options.clean || options.bombadil;
if (!anyPart || modes.length === 0 || !(jobs >= 1 && searchSeconds >= 1)) exitWithError(USAGE);

const only = options.only?.split(',');
/** @param {string[]} names */
const isSelected = (...names) => !only || names.some((name) => only.includes(name));
const CLEAN = ['lab', 'redesign', ...Object.keys(APPS)];
const allBugs = listLabBugs();
const known = [...allBugs, ...FAULTS.flatMap(({ id, set }) => [id, set]), ...CLEAN];
const unknown = only?.find((name) => !known.includes(name));
if (unknown) exitWithError(`Nothing is called ${unknown}.\n${USAGE}`);
const bugs = allBugs.filter((bug) => isSelected(bug, 'lab'));

const workDirectory = createWorkDirectory(options.keep);
/** @type {string[]} */
const summary = [];
let failedRunCount = 0;

/**
 * Prints a table, with rows in the order that they are ready.
 * @template T
 * @param {string[]} titles
 * @param {T[]} items
 * @param {(item: T) => Promise<void>} printRows
 */
async function printTable(titles, items, printRows) {
  if (items.length === 0) exitWithError(`Nothing fits --only ${options.only}.`);
  printHeader(titles);
  await runInParallel(jobs, items, async (queue) => {
    for (const item of queue) await printRows(item);
  });
  console.log();
}

/** @param {number} count @param {number} total */
const formatRate = (count, total) => `${count} of ${total} (${Math.floor((100 * count) / total)}%)`;

/** @param {string} name */
function createCleanSubject(name) {
  if (name in APPS) return createAppSubject(name);
  return createLabSubject(name === 'redesign' ? ['--redesign'] : []);
}

/** @param {Subject} subject @param {string} name @param {RoamOptions} roamOptions */
async function roamSubject(subject, name, roamOptions) {
  const run = await runRoam(subject, path.join(workDirectory, name), {
    ...roamOptions,
    seed: options.seed,
  });
  if (run.runError) failedRunCount++;
  return run;
}

/** @type {Promise<string> | undefined} */
let baselineRun;

/** Returns the output directory of a run on the clean lab, which the first call performs. */
function getLabBaseline() {
  return (baselineRun ??= createLabSubject([]).then(async (subject) => {
    const { out, runError } = await roamSubject(subject, 'baseline', { seconds: searchSeconds });
    return runError ? exitWithError(`The baseline run broke: ${runError}`) : out;
  }));
}

const RESULT_TITLES = ['Found', 'Seconds', 'Bugs reported', 'Finding'];

/** @param {Subject} subject @param {string} name @param {string} [baseline] */
async function searchForBug(subject, name, baseline) {
  const run = await roamSubject(subject, name, { seconds: searchSeconds, baseline });
  const proof = await findProvenBug(subject, run);
  await subject.stop();
  const unproven = run.bugs.map(({ title }) => `unproven: ${title}`).join('; ');
  const note = [proof?.title ?? unproven, run.runError].filter(Boolean).join('; ');
  const cells = [proof ? 'yes' : 'no', run.seconds.toFixed(1), String(run.bugs.length), note];
  return { found: Number(!!proof), cells };
}

async function measureLabBugs() {
  const found = Object.fromEntries(modes.map((mode) => [mode, 0]));
  const baseline = modes.includes('with') ? await getLabBaseline() : undefined;
  await printTable(['Bug', 'Baseline', ...RESULT_TITLES], bugs, async (bug) => {
    for (const mode of modes) {
      const subject = await createLabSubject(['--bug', bug]);
      const result = await searchForBug(
        subject,
        `${bug}.${mode}`,
        mode === 'with' ? baseline : undefined,
      );
      found[mode] += result.found;
      printRow([bug, mode, ...result.cells]);
    }
  });
  for (const mode of modes) {
    summary.push(`The lab's bugs, ${mode} a baseline: ${formatRate(found[mode], bugs.length)}`);
  }
  return found.without;
}

async function measureAppFaults() {
  const faults = FAULTS.filter(({ id, app, set }) => isSelected(id, app, set));
  let found = 0;
  await printTable(['Fault', ...RESULT_TITLES], faults, async (fault) => {
    const result = await searchForBug(await createAppSubject(fault.app, fault), fault.id);
    found += result.found;
    printRow([fault.id, ...result.cells]);
  });
  summary.push(`Faults in the apps: ${formatRate(found, faults.length)}`);
}

async function measureCleanApps() {
  const trials = CLEAN.filter((name) => isSelected(name)).flatMap((name) => {
    const kinds = ['disposable', 'not-disposable'];
    if (!(name in APPS) && modes.includes('with')) kinds.push('against-baseline');
    return kinds.map((kind) => ({ name, kind }));
  });
  let [reported, finished] = [0, 0];
  await printTable(
    ['App', 'Run', 'Seconds', 'Severity', 'Kind', 'Finding'],
    trials,
    async (trial) => {
      const { name, kind } = trial;
      const baseline = kind === 'against-baseline' ? await getLabBaseline() : undefined;
      const subject = await createCleanSubject(name);
      const roamOptions = {
        seconds: cleanSeconds,
        disposable: kind !== 'not-disposable',
        baseline,
      };
      const run = await roamSubject(subject, `${name}.${kind}`, roamOptions);
      await subject.stop();
      reported += run.bugs.length;
      if (!run.runError) finished++;
      const rows = run.findings.map(({ severity, kind, title }) => [severity, kind, title]);
      if (run.runError || rows.length === 0) rows.push(['', '', run.runError || 'none']);
      for (const row of rows) printRow([name, kind, run.seconds.toFixed(1), ...row]);
    },
  );
  const runs = `${finished} of ${trials.length} runs finished`;
  summary.push(`Bugs reported where none was put in: ${reported} (${runs})`);
}

async function measureBombadil() {
  /** @param {string[]} flags @param {string} name */
  async function runBombadilTrial(flags, name) {
    const result = await runBombadil(
      flags,
      searchSeconds,
      path.join(workDirectory, `bombadil.${name}`),
    );
    if (result.runError) failedRunCount++;
    return result;
  }
  const clean = await runBombadilTrial([], 'clean');
  if (clean.runError) exitWithError(`Bombadil broke on the clean lab: ${clean.runError}`);
  let found = 0;
  await printTable(['Bug', 'Bombadil found', 'Actions', 'Violated'], bugs, async (bug) => {
    const { violated, actions, runError } = await runBombadilTrial(['--bug', bug], bug);
    const hasNewViolation = violated.some((property) => !clean.violated.includes(property));
    if (hasNewViolation) found++;
    printRow([
      bug,
      hasNewViolation ? 'yes' : 'no',
      String(actions),
      [...violated, runError].join(' '),
    ]);
  });
  summary.push(`The lab's bugs, by Bombadil: ${formatRate(found, bugs.length)}`);
  summary.push(`Bombadil's violations on the clean lab: ${clean.violated.join(', ') || 'none'}`);
  return found;
}

const foundByQa = options.lab ? await measureLabBugs() : undefined;
if (options.apps) await measureAppFaults();
if (options.clean) await measureCleanApps();
const foundByBombadil = options.bombadil ? await measureBombadil() : undefined;
if (foundByQa !== undefined && foundByBombadil) {
  summary.push(
    `qa without a baseline, to Bombadil: ${(foundByQa / foundByBombadil).toFixed(1)} to 1`,
  );
}
summary.push(`Runs that broke: ${failedRunCount}`);
for (const line of summary) console.log(`- ${line}`);
process.exitCode = failedRunCount > 0 ? 1 : 0;
