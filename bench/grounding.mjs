#!/usr/bin/env node
// Renders the pages of fixtures/grounding.json, gives `qa` each case's target as a step, and records which
// control gets the event.
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';

import { MODEL_OPTIONS, prepareModel } from './lib/model.mjs';
import { listen } from './lib/servers.mjs';
import {
  ROOT,
  runExplore,
  getFirstLine,
  printHeader,
  printRow,
  getQaBinary,
  readJson,
  parseOptions,
  createWorkDirectory,
} from './lib/tools.mjs';

/** @typedef {{ role: string, name: string, near: string, type?: string }} Control */
/** @typedef {{ id: number, page: string, kind: string, action: string, target: string, gold: number | null }} Case */

const options = parseOptions('bench/grounding.mjs [--model NAME [--model-url URL]] [--keep DIR]', {
  keep: { type: 'string' },
  ...MODEL_OPTIONS,
});
/** @type {{ pages: Record<string, Control[]>, cases: Case[] }} */
const { pages, cases } = readJson(path.join(ROOT, 'fixtures/grounding.json'));

/** @param {Control} control @param {number} index */
function renderControl({ role, name, type = 'text' }, index) {
  const id = `data-index="${index}"`;
  if (role === 'link') return `<a href="#" ${id}>${name}</a>`;
  if (role === 'button') return `<button ${id}>${name}</button>`;
  if (role === 'combobox') return `<select aria-label="${name}" ${id}><option>1<option>2</select>`;
  const kind = { checkbox: 'checkbox', searchbox: 'search' }[role] ?? type;
  return `<input type="${kind}" aria-label="${name}" ${id}>`;
}

/**
 * Controls with the same `near` text share a section, or a row if another group repeats their name.
 * Every control only reports itself, so a search for the target finds no other page.
 * @param {Control[]} controls
 */
function renderPage(controls) {
  const groups = [...new Set(controls.map(({ near }) => near))].map((near) => {
    const members = controls.filter((control) => control.near === near);
    const inner = members
      .map((control) => renderControl(control, controls.indexOf(control)))
      .join(' ');
    const isRow = controls.some(
      (control) => control.near !== near && control.name === members[0].name,
    );
    return isRow
      ? `<li><span>${near}</span> ${inner}</li>`
      : `<section><h2>${near}</h2>${inner}</section>`;
  });
  const body = groups
    .join('')
    .replace(/(<li>.*?<\/li>)(?!<li>)/g, '$1</ul>')
    .replace(/(?<!<\/li>)<li>/g, '<ul><li>');
  return `<!doctype html><title>App</title>${body}<output></output><script>
    for (const type of ['click', 'input']) addEventListener(type, ({ target }) => {
      if (!target.dataset.index) return;
      document.querySelector('output').textContent = 'Event ' + target.dataset.index;
      console.error('control ' + target.dataset.index + ' of this page');
    });</script>`;
}

const server = http.createServer((request, response) => {
  response.setHeader('content-type', 'text/html; charset=utf-8');
  response.end(renderPage(pages[request.url?.slice(1) ?? ''] ?? []));
});
const url = `http://127.0.0.1:${await listen(server)}`;
getQaBinary();
const workDirectory = createWorkDirectory(options.keep);
const model = await prepareModel(options);

/** @param {Case} testCase */
const formatStep = ({ action, target }) =>
  ({ fill: `Type "2" into ${target}`, select: `Select "2" from ${target}` })[action] ??
  `Click ${target}`;

printHeader(['Case', 'Kind', 'Step', 'Chosen', 'Right', 'Calls', 'Reason']);
/** @type {{ kind: string, isRight: boolean, isWrongControl: boolean }[]} */
const results = [];
const totals = { calls: 0, tokens: 0, again: 0 };
for (const [name, controls] of Object.entries(pages)) {
  const pageCases = cases.filter(({ page }) => page === name);
  const goals = pageCases.map((testCase) => ({
    name: `Case ${testCase.id}`,
    do: formatStep(testCase),
  }));
  const scenario = path.join(workDirectory, `${name}.yaml`);
  // Disposable, so that the choice is measured and not the guard.
  const file = { url: `${url}/${name}`, disposable: true, timeout: '1s', goals };
  fs.writeFileSync(scenario, JSON.stringify(file));
  const runScenario = () => runExplore([scenario, ...model.flags], path.join(workDirectory, name));
  const run = await runScenario();
  for (const [index, goal] of readJson(path.join(run.out, 'run.json')).goals.entries()) {
    const { timeline, usage } = readJson(path.join(run.out, goal.trace));
    const events = JSON.stringify(timeline).match(/(?<=control )\d+(?= of this page)/g);
    const chosen = goal.status === 'passed' ? Number(events?.at(-1)) : null;
    const { id, kind, gold } = pageCases[index];
    const isRight = chosen === gold && goal.status !== 'error';
    results.push({ kind, isRight, isWrongControl: !isRight && chosen !== null });
    if (isRight && usage.model_calls === 0) continue;
    const control = chosen === null ? '' : `${controls[chosen]?.name} (${controls[chosen]?.near})`;
    printRow(
      [
        id,
        kind,
        formatStep(pageCases[index]),
        control,
        isRight ? 'yes' : '**no**',
        usage.model_calls,
        getFirstLine(goal.reason),
      ].map(String),
    );
  }
  totals.calls += run.usage.model_calls;
  totals.tokens += run.usage.prompt_tokens;
  if (options.model) totals.again += (await runScenario()).usage.model_calls;
}
await model.stop();
server.close();

console.log();
const kinds = { lex: 'Same words', para: 'Paraphrases', absent: 'No right answer' };
for (const [kind, title] of Object.entries(kinds)) {
  const kindResults = results.filter((result) => result.kind === kind);
  console.log(
    `- ${title}: ${kindResults.filter(({ isRight }) => isRight).length} of ${kindResults.length}`,
  );
}
console.log(
  `- A wrong control was used: ${results.filter((result) => result.isWrongControl).length}`,
);
console.log(
  `- Calls: ${totals.calls}, with ${totals.tokens} prompt tokens; ${totals.again} on a second run`,
);
