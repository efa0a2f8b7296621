// Verifies an emitted spec: it must pass on fresh data, and fail when its main action has no effect.
import fs from 'node:fs';
import path from 'node:path';

import { runPlaywright, readJson } from './tools.mjs';

export const REPLAY_COUNT = 5;

const STUBBED_WRITE_MESSAGE = 'The main write was swallowed.';

/** The passwords that appear in the scenarios in bench/goals. */
const PASSWORDS = /qa-pass-123|Blue-Tiger-77/g;

/** A whole `await` statement, on one line or several. */
const AWAIT_STATEMENT = /^ *await (?!test\.step)[^]*?;\n/gm;
const ACTION = /\.(click|dblclick|check|uncheck|setChecked|press|pressSequentially|fill)\(/;

/**
 * Returns the environment variables for the specs' passwords. Traces list the variables in the
 * order in which the passwords appear in `scenario`.
 * @param {string} scenario
 * @param {string} out
 */
export function getSecretVariables(scenario, out) {
  const passwords = [...new Set(fs.readFileSync(scenario, 'utf8').match(PASSWORDS))];
  const traces = path.join(out, 'traces');
  /** @type {{ variable: string }[]} */
  const sources = fs
    .readdirSync(traces, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.json'))
    .flatMap((file) => readJson(path.join(traces, file)).secrets);
  const variables = [...new Set(sources.map(({ variable }) => variable))];
  return Object.fromEntries(
    variables.map((variable, index) => [
      variable,
      passwords[Math.min(index, passwords.length - 1)],
    ]),
  );
}

/**
 * Returns `spec` with a route that fulfils `mainWrite` successfully without sending it to the app.
 * @param {string} spec
 * @param {RegExp} mainWrite
 */
function stubMainWrite(spec, mainWrite) {
  return `${spec}
test.beforeEach(({ page }) =>
  page.route('**', (route, request) => {
    const sent = [request.method(), request.url(), request.postData()].join(' ');
    if (!${mainWrite}.test(sent)) return route.fallback();
    console.log('${STUBBED_WRITE_MESSAGE}');
    if (!request.isNavigationRequest()) return route.fulfill({ json: {} });
    return route.fulfill({ status: 303, headers: { location: page.url() } });
  }),
);
`;
}

/** @param {string} spec */
function removeLastAction(spec) {
  const last = [...spec.matchAll(AWAIT_STATEMENT)].findLast(([statement]) =>
    ACTION.test(statement),
  );
  return last ? spec.slice(0, last.index) + spec.slice(last.index + last[0].length) : spec;
}

/**
 * Replays `run.spec`, then runs it with its main action undone. Writes Playwright's logs next to `out`.
 * @param {import('./real-apps.mjs').RealApp} app
 * @param {import('./real-apps.mjs').RealGoal} goal
 * @param {{ scenario: string, out: string, spec: string }} run
 * @returns {Promise<{ passes: number, undoneResult: 'fails' | 'PASSES' | 'not shown' }>}
 */
export async function verifySpec(app, goal, { scenario, out, spec }) {
  const env = getSecretVariables(scenario, out);
  /** @param {string} name */
  async function replaySpec(name) {
    await app.reset();
    const { code, output } = await runPlaywright(out, env);
    fs.writeFileSync(path.join(out, '..', `${name}.log`), output);
    return { passed: code === 0, reached: await goal.reached(), output };
  }

  let passes = 0;
  for (let round = 1; round <= REPLAY_COUNT; round++) {
    const { passed, reached } = await replaySpec(`replay-${round}`);
    if (passed && reached) passes++;
  }

  const file = path.join(out, spec);
  const source = fs.readFileSync(file, 'utf8');
  const { mainWrite } = goal;
  fs.writeFileSync(file, mainWrite ? stubMainWrite(source, mainWrite) : removeLastAction(source));
  const undoneRun = await replaySpec('idle');
  fs.writeFileSync(file, source);
  // A failure proves nothing unless the spec works otherwise and the main action was really undone.
  const wasUndone =
    !undoneRun.reached && (!mainWrite || undoneRun.output.includes(STUBBED_WRITE_MESSAGE));
  if (!wasUndone || passes === 0) return { passes, undoneResult: 'not shown' };
  return { passes, undoneResult: undoneRun.passed ? 'PASSES' : 'fails' };
}
