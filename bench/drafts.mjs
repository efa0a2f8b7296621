#!/usr/bin/env node
// Measures how many of a roam's feature specs pass in Playwright when the app responds slowly.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { startProxy } from './lib/proxy.mjs';
import { APPS } from './lib/real-apps.mjs';
import { runRoam } from './lib/roaming.mjs';
import { createAppSubject, createLabSubject } from './lib/subjects.mjs';
import {
  runInParallel,
  runPlaywright,
  printHeader,
  printRow,
  exitWithError,
  readJson,
  parseOptions,
  createWorkDirectory,
} from './lib/tools.mjs';

const USAGE =
  'bench/drafts.mjs [--only APP,...] [--seconds 40] [--delay 300] [--seed N] [--jobs N] [--keep DIR]';

const options = parseOptions(USAGE, {
  only: { type: 'string' },
  seconds: { type: 'string', default: '40' },
  delay: { type: 'string', default: '300' },
  seed: { type: 'string', default: '1' },
  jobs: { type: 'string', default: '1' },
  keep: { type: 'string' },
});
const [seconds, delay, jobs] = [options.seconds, options.delay, options.jobs].map(Number);
const ALL_APPS = ['lab', ...Object.keys(APPS)];
const names = options.only?.split(',') ?? ALL_APPS;
if (!(seconds >= 1 && delay >= 0 && jobs >= 1) || names.some((name) => !ALL_APPS.includes(name)))
  exitWithError(USAGE);
const workDirectory = createWorkDirectory(options.keep);

/** Delays every request except images, fonts, scripts and styles. @type {import('./lib/proxy.mjs').Interception} */
const delayInterception = {
  pattern: /^(?![^?]*\.(?:js|css|png|jpe?g|svg|ico|woff2?)\b)/,
  handleRequest: (request, forward) => sleep(delay, request).then(forward),
};

/** @param {string} name @returns {Promise<import('./lib/subjects.mjs').Subject>} a subject whose bug is the delay */
async function createSlowSubject(name) {
  if (name !== 'lab') {
    const app = await createAppSubject(name, delayInterception);
    await app.prepare(false);
    return app;
  }
  const lab = await createLabSubject([]);
  const labProxy = await startProxy(`http://127.0.0.1:${lab.env.LAB_PORT}`);
  labProxy.intercept(delayInterception);
  const stop = () => (labProxy.stop(), lab.stop());
  return { ...lab, env: { ...lab.env, QA_BASE_URL: labProxy.url }, stop };
}

let failureCount = 0;
printHeader(['App', 'Specs', 'Passed', 'Failed']);
await runInParallel(jobs, names, async (queue) => {
  for (const name of queue) {
    const subject = await createSlowSubject(name);
    const { out, runError } = await runRoam(subject, path.join(workDirectory, name), {
      seconds,
      seed: options.seed,
    });
    if (runError) exitWithError(`${name}: ${runError}`);
    /** @type {{ spec: string }[]} */
    const features = readJson(path.join(out, 'run.json')).features;
    const failed = [];
    for (const { spec } of features) {
      await subject.prepare(true);
      const { code, output } = await runPlaywright(out, subject.env, spec);
      if (code === 0) continue;
      failed.push(path.basename(spec, '.spec.ts'));
      fs.writeFileSync(path.join(out, '..', `${failed.at(-1)}.log`), output);
    }
    await subject.stop();
    failureCount += failed.length;
    printRow([name, `${features.length}`, `${features.length - failed.length}`, failed.join(', ')]);
  }
});
process.exitCode = failureCount > 0 ? 1 : 0;
