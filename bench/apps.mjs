#!/usr/bin/env node
// Runs the goals of bench/goals on real apps, and checks each against the app's own data.
import path from 'node:path';

import { MODEL_OPTIONS, prepareModel } from './lib/model.mjs';
import { APPS } from './lib/real-apps.mjs';
import { REPLAY_COUNT, verifySpec } from './lib/specs.mjs';
import {
  ROOT,
  runExplore,
  getFirstLine,
  buildMissingVerdict,
  printHeader,
  printRow,
  getQaBinary,
  exitWithError,
  parseOptions,
  createWorkDirectory,
} from './lib/tools.mjs';

const USAGE = `bench/apps.mjs [--only APP[:N[:VARIANT]],...] [--style steps|prose] [--specs] [--keep DIR]
  [--model NAME [--model-url URL]]
Apps: ${Object.keys(APPS).join(', ')}`;
const STYLES = ['steps', 'prose'];

const options = parseOptions(USAGE, {
  only: { type: 'string', default: Object.keys(APPS).join() },
  style: { type: 'string' },
  specs: { type: 'boolean' },
  keep: { type: 'string' },
  ...MODEL_OPTIONS,
});
const selections = options.only.split(',').map((choice) => choice.split(':'));
const styles = STYLES.filter((style) => style === (options.style ?? style));
if (styles.length === 0 || selections.some(([name]) => !Object.hasOwn(APPS, name)))
  exitWithError(USAGE);

getQaBinary();
const workDirectory = createWorkDirectory(options.keep);
const model = await prepareModel(options);

/**
 * @param {import('./lib/real-apps.mjs').RealApp} app
 * @param {{ id: string, goal: import('./lib/real-apps.mjs').RealGoal, style: string, variant: string }} trial
 */
async function runTrial(app, { id, goal, style, variant }) {
  await app.reset();
  if (await goal.reached()) throw new Error(`The check of ${id} holds on fresh data.`);
  const scenario = path.join(ROOT, 'bench/goals', `${id}.${style}.yaml`);
  const directory = path.join(workDirectory, [id, style, variant].filter(Boolean).join('.'));
  const runScenario = () =>
    runExplore([scenario, ...model.flags], directory, { APP_URL: app.urls[variant] });
  const run = await runScenario();
  const { status, reason, spec } = run.goals[0] ?? buildMissingVerdict(run);
  const reached = await goal.reached();
  const passed = status === 'passed';
  const falsePass = passed && !reached;
  const specResult =
    options.specs && passed && spec
      ? await verifySpec(app, goal, { scenario, out: run.out, spec })
      : undefined;
  // The directory still contains the first run's plan cache.
  if (options.model) await app.reset();
  const secondRun = options.model ? await runScenario() : undefined;
  const calls = [run, secondRun].map((result) => result?.usage.model_calls ?? 0);

  printRow([
    `${id} ${variant}`.trim(),
    style,
    falsePass ? '**FALSE PASS**' : status,
    reached ? 'reached' : 'not reached',
    run.seconds.toFixed(1),
    ...(options.specs
      ? [specResult ? `${specResult.passes}/${REPLAY_COUNT}` : '', specResult?.undoneResult ?? '']
      : []),
    ...(secondRun ? [run.usage.actions, run.usage.prompt_tokens, ...calls].map(String) : []),
    getFirstLine(reason),
  ]);
  const isSpecValid = specResult?.passes === REPLAY_COUNT && specResult.undoneResult === 'fails';
  return {
    id,
    style,
    passed,
    falsePass,
    succeeded: passed && reached,
    soundSpec: isSpecValid,
    ...run.usage,
    secondCalls: calls[1],
  };
}

const specTitles = options.specs ? ['Spec passes', 'Action undone'] : [];
const modelTitles = options.model ? ['Actions', 'Prompt tokens', 'Calls', 'Second run'] : [];
printHeader(['Goal', 'Style', 'qa', 'Truth', 'Seconds', ...specTitles, ...modelTitles, 'Reason']);
/** @type {Awaited<ReturnType<typeof runTrial>>[]} */
const results = [];
for (const [name, onlyNumber, onlyVariant] of selections) {
  const app = await APPS[name]();
  const variants = Object.keys(app.urls).filter((variant) => variant === (onlyVariant ?? variant));
  for (const [index, goal] of app.goals.entries()) {
    if (onlyNumber && Number(onlyNumber) !== index + 1) continue;
    for (const style of styles) {
      for (const variant of variants) {
        results.push(await runTrial(app, { id: `${name}-${index + 1}`, goal, style, variant }));
      }
    }
  }
  await app.stop();
}
if (results.length === 0) exitWithError(`Nothing fits --only ${options.only}.`);

console.log();
for (const style of styles) {
  const runs = results.filter((result) => result.style === style);
  const goals = new Set(runs.map(({ id }) => id));
  // A goal with variants counts only if it succeeded in all of them.
  const missed = new Set(runs.filter(({ succeeded }) => !succeeded).map(({ id }) => id));
  console.log(`- As ${style}: ${goals.size - missed.size} of ${goals.size} goals`);
}
const falsePasses = results.filter(({ falsePass }) => falsePass).length;
console.log(`- False passes: ${falsePasses}`);
if (options.specs) {
  const passes = results.filter(({ passed }) => passed);
  const validSpecCount = passes.filter(({ soundSpec: isSpecValid }) => isSpecValid).length;
  console.log(
    `- Specs that always pass, and fail with the action undone: ${validSpecCount} of ${passes.length}`,
  );
}
if (options.model) {
  /** @param {'actions' | 'prompt_tokens' | 'model_calls' | 'secondCalls'} key */
  const sumField = (key) => results.reduce((sum, result) => sum + result[key], 0);
  const tokensPerAction = Math.round(sumField('prompt_tokens') / sumField('actions'));
  console.log(
    `- Prompt tokens: ${sumField('prompt_tokens')} for ${sumField('actions')} actions, ${tokensPerAction} each`,
  );
  console.log(
    `- Calls: ${sumField('model_calls')}, and ${sumField('secondCalls')} on a second run`,
  );
}
await model.stop();
process.exitCode = falsePasses > 0 ? 1 : 0;
