// Runs a roam on a subject, and verifies the specs of its findings.
import fs from 'node:fs';
import path from 'node:path';

import {
  runExplore,
  getFirstLine,
  buildMissingVerdict,
  runPlaywright,
  readJson,
} from './tools.mjs';

/** @typedef {import('./subjects.mjs').Subject} Subject */
/** @typedef {{ kind: string, severity: string, title: string, spec?: string }} Finding */
/** @typedef {{ seconds: number, disposable?: boolean, baseline?: string, seed?: string }} RoamOptions */
/** @typedef {Awaited<ReturnType<typeof runRoam>>} RoamResult */

/**
 * @param {Subject} subject
 * @param {string} directory
 * @param {RoamOptions} options
 */
export async function runRoam(
  subject,
  directory,
  { seconds, disposable = true, baseline, seed = '1' },
) {
  fs.mkdirSync(directory, { recursive: true });
  const scenario = path.join(directory, path.basename(subject.scenario));
  const source = fs
    .readFileSync(subject.scenario, 'utf8')
    .replace(/^explore: .*/m, `explore: ${seconds}s`)
    .replace(/^disposable: .*/m, `disposable: ${disposable}`);
  fs.writeFileSync(scenario, source);

  const flags = ['--seed', seed, ...(baseline ? ['--baseline', baseline] : [])];
  const run = await runExplore([scenario, ...flags], directory, subject.env);
  const runFile = path.join(run.out, 'run.json');
  const hasRunFile = fs.existsSync(runFile);
  /** @type {Finding[]} */
  const findings = (hasRunFile && readJson(runFile).findings) || [];
  const { status, reason } = buildMissingVerdict(run);
  const bugs = findings.filter(({ severity }) => severity === 'bug');
  // Status 1 with no bug means that `setup` failed, so that nothing was roamed.
  const isComplete = hasRunFile && run.code === (bugs.length > 0 ? 1 : 0);
  const runError = isComplete ? '' : `${status}: ${getFirstLine(reason)}`;
  return { out: run.out, seconds: run.seconds, findings, bugs, runError };
}

/**
 * Returns the first bug whose spec fails with the subject's bug enabled and passes with it disabled.
 * Playwright's logs are written next to `out`.
 * @param {Subject} subject
 * @param {RoamResult} run
 */
export async function findProvenBug(subject, { out, bugs }) {
  for (const [index, bug] of bugs.entries()) {
    /** @param {boolean} hasBug */
    const runBugSpec = async (hasBug) => {
      await subject.prepare(hasBug);
      const { code, output } = await runPlaywright(out, subject.env, bug.spec);
      const log = `bug-${index + 1}.${hasBug ? 'with' : 'without'}.log`;
      fs.writeFileSync(path.join(out, '..', log), output);
      return code === 0;
    };
    if (bug.spec && !(await runBugSpec(true)) && (await runBugSpec(false))) return bug;
  }
  return undefined;
}
