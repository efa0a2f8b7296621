#!/usr/bin/env node
// Times each feature through each front end, on small and large inputs.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { runBombadil } from './lib/bombadil.mjs';
import { listBrowserTools } from './lib/browser-tools.mjs';
import { renderInvoiceTable, writeScenarios } from './lib/large.mjs';
import { findFreePort, listen } from './lib/servers.mjs';
import { serveLab } from './lib/subjects.mjs';
import {
  ROOT,
  findBrowser,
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

const USAGE = `bench/speed.mjs [--only PART,...] [--minutes N] [--keep DIR]
PART is checkout, mcp, console, commands, pages, roaming or memory, or else soak or steady,
which run only when named.`;
const options = parseOptions(USAGE, {
  only: { type: 'string', default: 'checkout,mcp,console,commands,pages,roaming,memory' },
  minutes: { type: 'string', default: '20' },
  keep: { type: 'string' },
});
const CHECKOUT = path.join(ROOT, 'scenarios/checkout.yaml');
const EXPLORATORY = path.join(ROOT, 'scenarios/exploratory.yaml');
const CORES = os.availableParallelism();
const workDirectory = createWorkDirectory(options.keep);
let homeCount = 0;

/** @param {number | undefined} pid @returns {number} resident megabytes, or 0 once it has ended */
function getResidentMegabytes(pid) {
  try {
    const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
    return Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/**
 * Runs `qa` with an empty plan cache, and samples its resident memory.
 * @param {string[]} args @param {number[]} [codes] the exit statuses that count as success
 */
async function runQa(args, codes = [0]) {
  const env = {
    QA_HOME: path.join(workDirectory, `home-${homeCount++}`),
    QA_BROWSER: findBrowser(),
    LAB_PORT: String(await findFreePort()),
  };
  const startTime = performance.now();
  const child = startProcess(getQaBinary(), args, { cwd: workDirectory, env });
  /** @type {number[]} */
  const sizes = [];
  const samplingTimer = setInterval(() => sizes.push(getResidentMegabytes(child.pid)), 25);
  const code = await child.exited;
  const seconds = (performance.now() - startTime) / 1000;
  clearInterval(samplingTimer);
  if (!codes.includes(code))
    exitWithError(`qa ${args.join(' ')} ended with ${code}:\n${child.output()}`);
  return { code, seconds, sizes, peak: sizes.reduce((a, b) => Math.max(a, b), 0) };
}

/** @param {(path: string) => string} renderBody */
async function serveSite(renderBody) {
  const server = http.createServer((request, response) => {
    const body = `<!doctype html><html lang="en"><title>Page</title>${renderBody(request.url ?? '')}`;
    response.writeHead(200, { 'content-type': 'text/html' }).end(body);
  });
  const url = `http://127.0.0.1:${await listen(server)}`;
  return { url, stop: () => server.close().closeAllConnections() };
}

/** @param {string} name @param {object} scenario */
function writeScenario(name, scenario) {
  fs.writeFileSync(path.join(workDirectory, name), JSON.stringify(scenario));
  return name;
}

async function measureCommands() {
  const lab = await serveLab([], await findFreePort());
  const counts = [1, 20, 200];
  for (const count of counts)
    writeScenarios(path.join(workDirectory, `in-${count}`), count, lab.url);
  /** @type {Record<string, (scenarios: string, out: string) => string[]>} */
  const calls = {
    check: (scenarios) => ['check', scenarios],
    explore: (scenarios, out) => ['explore', scenarios, '--out', out],
    [`explore --jobs ${CORES}`]: (scenarios, out) => [
      'explore',
      scenarios,
      `--jobs=${CORES}`,
      `--out=${out}-j`,
    ],
    'explore --baseline': (scenarios, out) => [
      'explore',
      scenarios,
      '--baseline',
      out,
      '--out',
      `${out}-b`,
    ],
    generate: (_, out) => ['generate', out],
    'report --out': (_, out) => ['report', out, '--out', `${out}-r`],
  };
  printHeader(['Command', '1 scenario', '20', '200', '200 to 20']);
  for (const [name, call] of Object.entries(calls)) {
    const times = [];
    for (const count of counts)
      times.push((await runQa(call(`in-${count}`, `out-${count}`))).seconds);
    const cells = times.map((seconds) => `${seconds.toFixed(seconds < 1 ? 3 : 1)} s`);
    printRow([`\`qa ${name}\``, ...cells, (times[2] / times[1]).toFixed(1)]);
  }
  const chat = await runQa(['chat', 'in-1/cart-0.yaml', 'Click "Add to cart" for "Webcam HD"']);
  printRow(['`qa chat`, one task', `${chat.seconds.toFixed(3)} s`, '', '', '']);
  await lab.stop();
}

async function measurePages() {
  // The clock changes the page, so that no snapshot is served from the cache.
  const clock =
    '<p id="now"></p><script>setInterval(() => (now.textContent = Date.now()), 1100)</script>';
  const tables = await serveSite(
    (urlPath) => clock + renderInvoiceTable(Number(urlPath.slice(1)) || 0),
  );
  printHeader([
    'Rows',
    'MCP snapshot',
    '`qa explore`: open, press in one row, check',
    "`qa`'s peak size",
  ]);
  for (const rows of [5000, 50_000]) {
    const driver = await listBrowserTools(workDirectory)[0].start();
    await driver.open(`${tables.url}/${rows}`);
    const times = [];
    for (let round = 0; round < 7; round++) {
      await sleep(1200);
      const startTime = performance.now();
      await driver.takeSnapshot();
      times.push(performance.now() - startTime);
    }
    await driver.stop();
    const row = rows * 0.8;
    const goal = {
      do: `Click "Open" in the row of Invoice ${row}`,
      expect: `"Opened ${row}" is visible`,
    };
    const file = writeScenario('table.yaml', { url: `${tables.url}/${rows}`, goals: [goal] });
    const { seconds, peak } = await runQa(['explore', file, '--out', 'out-table']);
    const cells = [
      `${getMedian(times).toFixed(0)} ms`,
      `${seconds.toFixed(2)} s`,
      `${peak.toFixed(0)} MB`,
    ];
    printRow([rows.toLocaleString('en'), ...cells]);
  }
  tables.stop();
}

async function measureRoaming() {
  const seconds = 30;
  const qaRun = await runQa(['explore', EXPLORATORY, `--budget=${seconds}s`, '--out', 'out-roam']);
  const { actions } = readJson(path.join(workDirectory, 'out-roam/run.json')).usage;
  const bombadilRun = await runBombadil([], seconds, path.join(workDirectory, 'bombadil'));
  if (bombadilRun.runError) exitWithError(`Bombadil broke: ${bombadilRun.runError}`);
  printHeader(['Roaming the lab', 'Actions a second']);
  printRow(['`qa`', (actions / qaRun.seconds).toFixed(1)]);
  printRow(['Bombadil', (bombadilRun.actions / seconds).toFixed(1)]);
}

async function measureMemory() {
  const form = await serveSite(
    () => '<button onclick="this.after(\'Done\')">Modify</button><button>Help</button>',
  );
  const goals = [{ do: 'Click the alteration button' }];
  const paraphrase = writeScenario('paraphrase.yaml', { url: form.url, goals });
  printHeader(['Run', "`qa`'s peak size"]);
  for (const [name, ...args] of [
    ['The checkout scenario, without the embedder', CHECKOUT],
    ['A paraphrased step, with the embedder', paraphrase],
    ['Roaming the lab for 20 s', EXPLORATORY, '--budget=20s'],
  ]) {
    const { peak } = await runQa(['explore', ...args, '--out', 'out-memory']);
    printRow([name, `${peak.toFixed(0)} MB`]);
  }
  form.stop();
}

/** Roams a site that generates an unlimited number of pages. */
async function runSoakTest() {
  const generateWord = () =>
    Math.random()
      .toString(36)
      .replace(/[^a-z]/g, '')
      .padEnd(3, 'x');
  const renderLink = () => `<li><a href="/${generateWord()}">${generateWord()}</a>`;
  const endless = await serveSite(
    (
      urlPath,
    ) => `<h1>${urlPath.replace(/\W/g, '')}</h1><ul>${renderLink()}${renderLink()}${renderLink()}</ul>
      <details><summary>${generateWord()}</summary>${generateWord()}</details>${renderInvoiceTable(20)}`,
  );
  const minutes = Number(options.minutes);
  const args = ['explore', endless.url, `--budget=${minutes * 60}s`, '--out', 'out-soak'];
  const { sizes, seconds } = await runQa(args, [0, 1]);
  const tenths = [1, 3, 5, 7, 9];
  printHeader(['Minute', ...tenths.map((tenth) => ((seconds * tenth) / 600).toFixed(1))]);
  const getSizeAt = (/** @type {number} */ tenth) => sizes[Math.floor((sizes.length * tenth) / 10)];
  printRow(["`qa`'s size", ...tenths.map((tenth) => `${getSizeAt(tenth).toFixed(0)} MB`)]);
  endless.stop();
}

async function measureStability() {
  const load = Array.from({ length: CORES }, () =>
    startProcess(process.execPath, ['-e', 'for (;;);']),
  );
  let [passed, clean] = [0, 0];
  const specs = new Set();
  for (let round = 0; round < 100; round++) {
    const { code } = await runQa(['explore', CHECKOUT, '--out', 'out-steady'], [0, 1, 3]);
    const [{ spec, reason }] = readJson(path.join(workDirectory, 'out-steady/run.json')).goals;
    if (code === 0) passed++;
    else console.log(`Run ${round}: ${reason}`);
    if (spec) specs.add(fs.readFileSync(path.join(workDirectory, 'out-steady', spec), 'utf8'));

    const roamArgs = ['explore', EXPLORATORY, '--budget=3s', `--seed=${round}`];
    const roamRun = await runQa([...roamArgs, `--out=out-roam-${round}`], [0, 1, 3]);
    if (roamRun.code === 0) clean++;
    else console.log(`The roam with seed ${round} ended with ${roamRun.code}.`);
  }
  await Promise.all(load.map((child) => child.stop()));
  console.log(`With every core busy: ${passed} of 100 passed. Different specs: ${specs.size}.`);
  console.log(`Roams of 3 s with no bug and no error: ${clean} of 100.`);
}

/** @param {string} name */
const createScriptRunner = (name) => () =>
  void execFileSync(path.join(ROOT, `bench/${name}.mjs`), { stdio: 'inherit' });

/** @type {Record<string, () => Promise<void> | void>} */
const PARTS = {
  checkout: createScriptRunner('checkout'),
  mcp: createScriptRunner('mcp'),
  console: createScriptRunner('console'),
  ...{
    commands: measureCommands,
    pages: measurePages,
    roaming: measureRoaming,
    memory: measureMemory,
    soak: runSoakTest,
    steady: measureStability,
  },
};
const selectedParts = options.only.split(',');
if (!selectedParts.every((name) => name in PARTS)) exitWithError(USAGE);
getQaBinary();
for (const name of selectedParts) {
  console.log(`\n## ${name}\n`);
  await PARTS[name]();
}
