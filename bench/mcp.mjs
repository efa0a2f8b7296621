#!/usr/bin/env node
// Drives qa mcp, Playwright MCP and agent-browser through the same calls, and compares time and tokens.
import http from 'node:http';

import { installPeers, listBrowserTools } from './lib/browser-tools.mjs';
import { renderInvoiceTable } from './lib/large.mjs';
import { findFreePort, listen } from './lib/servers.mjs';
import { LAB_ACCOUNT, serveLab } from './lib/subjects.mjs';
import {
  getMedian,
  printHeader,
  printRow,
  exitWithError,
  parseOptions,
  createWorkDirectory,
} from './lib/tools.mjs';

/** @typedef {import('./lib/browser-tools.mjs').Driver} Driver */

const USAGE = 'bench/mcp.mjs [--runs N] [--only NAME,...] [--verbose]';
const options = parseOptions(USAGE, {
  runs: { type: 'string', default: '9' },
  only: { type: 'string' },
  verbose: { type: 'boolean' },
});
const runs = Number(options.runs);
if (!(runs >= 1)) exitWithError(USAGE);

/** The start of a control's line, and what to type into it. The first "Add to cart" is the cheapest monitor's. */
const CHECKOUT = [
  ['textbox "Email"', LAB_ACCOUNT.email],
  ['textbox "Password"', LAB_ACCOUNT.password],
  ['button "Sign in"'],
  ['searchbox "Search products"', 'monitor'],
  ['button "Add to cart"'],
  ['button "Continue to checkout"'],
  ['textbox "Full name"', 'Test Customer'],
  ['textbox "City"', 'Testville'],
  ['textbox "Address"', '1 Example Road'],
];

/** @type {Record<string, string>} */
const PAGES = {
  '/late': `<button onclick="setTimeout(() => (out.innerHTML = '<button>Arrived late</button>'), 300)">Start</button><p id="out"></p>`,
  '/table': renderInvoiceTable(5000),
};

const countTokens = await installPeers();
const workDirectory = createWorkDirectory();
const lab = await serveLab([], await findFreePort());
const pages = http.createServer((request, response) => {
  const body = `<!doctype html><title>Page</title>${PAGES[request.url ?? ''] ?? ''}`;
  response.writeHead(200, { 'content-type': 'text/html' }).end(body);
});
const site = `http://127.0.0.1:${await listen(pages)}`;

/** Returns the ref of the first line that contains `prefix`, in the latest state that has one. @param {string[]} states @param {string} prefix */
function findRef(states, prefix) {
  const lines = states.toReversed().flatMap((state) => state.split('\n'));
  const line = lines.find((candidate) => candidate.includes(prefix) && candidate.includes('ref='));
  return (
    /ref=(\w+)/.exec(line ?? '')?.[1] ?? exitWithError(`No state has ${prefix}:\n${states.at(-1)}`)
  );
}

/** @param {Driver} driver */
async function checkOut(driver) {
  const startTime = performance.now();
  const states = [await driver.open(lab.url)];
  const times = [performance.now() - startTime];
  for (const [prefix, text] of CHECKOUT) {
    // A tool that returns before the page has reacted is polled, which counts towards its time.
    const actionStartTime = performance.now();
    for (let tries = 0; tries < 50 && !states.some((state) => state.includes(prefix)); tries++) {
      states.push(await driver.takeSnapshot());
    }
    const ref = findRef(states, prefix);
    states.push(await (text === undefined ? driver.click(ref) : driver.fill(ref, text)));
    times.push(performance.now() - actionStartTime);
  }
  const turns = [...driver.turns];
  const last = await driver.takeSnapshot();
  if (!/299 EUR/.test(last) || !last.includes('1 Example Road'))
    exitWithError(`The checkout failed:\n${last}`);
  if (options.verbose)
    console.error(
      turns.join('\n\n'),
      times.map((milliseconds) => milliseconds.toFixed(1)),
    );
  // Each turn's prompt has the tools and all turns before it. The last turn is the model's answer.
  const tokens = turns.reduce(
    (sum, turn, index) => sum + countTokens(turn) * (turns.length - index),
    countTokens(driver.preamble) * (turns.length + 1),
  );
  const [openMs, ...actions] = times;
  return { openMs, actionsMs: actions.reduce((a, b) => a + b), tokens };
}

/** @param {Driver} driver */
async function measureOtherPages(driver) {
  const late = await driver.click(findRef([await driver.open(`${site}/late`)], 'button "Start"'));
  const table = await driver.open(`${site}/table`);
  const found = driver.find ? await driver.find('Invoice 4000') : table;
  const clicked = await driver.click(
    findRef([found.slice(found.lastIndexOf('"Invoice 4000"') + 1)], 'button "Open"'),
  );
  const size = `${countTokens(table).toLocaleString('en')}`;
  const reached = clicked.includes('Opened 4000') ? 'yes' : 'no';
  return [
    late.includes('Arrived late') ? 'seen' : 'missed',
    size,
    driver.find ? `${reached}, for ${countTokens(found)} more` : reached,
  ];
}

const selectedTools = listBrowserTools(workDirectory).filter(
  ({ name }) => options.only?.split(',').some((filter) => name.includes(filter)) ?? true,
);
const results = selectedTools.map(() => /** @type {Awaited<ReturnType<typeof checkOut>>[]} */ ([]));
/** @type {string[][]} */
const otherPageCells = [];
// Round 0 is an untimed warm-up: it fills the file cache, and measures the other pages.
for (let round = 0; round <= runs; round++) {
  for (const [index, tool] of selectedTools.entries()) {
    const driver = await tool.start();
    const result = await checkOut(driver);
    await driver.stop();
    if (round > 0) {
      results[index].push(result);
      continue;
    }
    const freshDriver = await tool.start();
    otherPageCells.push([
      countTokens(freshDriver.preamble).toLocaleString('en'),
      ...(await measureOtherPages(freshDriver)),
    ]);
    await freshDriver.stop();
  }
}
await lab.stop();
pages.close().closeAllConnections();

printHeader([
  'Tool',
  'First page',
  'Nine actions',
  "qa's share",
  'Prompt tokens',
  'Tool list',
  'Change after 300 ms',
  '5,000 rows',
  'Row 4,000 clicked',
]);
const actionsMs = results.map((toolResults) =>
  getMedian(toolResults.map((result) => result.actionsMs)),
);
for (const [index, { name }] of selectedTools.entries()) {
  printRow([
    name,
    `${getMedian(results[index].map((result) => result.openMs)).toFixed(0)} ms`,
    `${actionsMs[index].toFixed(0)} ms`,
    selectedTools[0].name === 'qa mcp' ? (actionsMs[0] / actionsMs[index]).toFixed(2) : '',
    getMedian(results[index].map((result) => result.tokens)).toLocaleString('en', {
      maximumFractionDigits: 0,
    }),
    ...otherPageCells[index],
  ]);
}
console.log(`\nMedians of ${runs} runs. Tokens are o200k.`);
