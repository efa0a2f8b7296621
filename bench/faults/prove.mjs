#!/usr/bin/env node
// Verifies in a real browser that each fault is present when enabled and absent when disabled.
import { isDeepStrictEqual } from 'node:util';

import { chromium } from '@playwright/test';

import { startProxiedApp } from '../lib/subjects.mjs';
import {
  findBrowser,
  getFirstLine,
  printHeader,
  printRow,
  exitWithError,
  parseOptions,
} from '../lib/tools.mjs';
import { FAULTS } from './index.mjs';

const USAGE = 'bench/faults/prove.mjs [--only ID|APP|SET,...]';
const only = parseOptions(USAGE, { only: { type: 'string' } }).only?.split(',');
const selectedFaults = FAULTS.filter(
  ({ id, app, set }) => !only || [id, app, set].some((name) => only.includes(name)),
);
if (selectedFaults.length === 0) exitWithError(USAGE);

const chrome = await chromium.launch({ executablePath: findBrowser() });

/**
 * @param {Awaited<ReturnType<typeof startProxiedApp>>} app
 * @param {(typeof FAULTS)[number]} fault
 * @param {boolean} isEnabled
 */
async function observeFault(app, fault, isEnabled) {
  await app.reset();
  app.intercept(isEnabled ? fault : undefined);
  const page = await chrome.newPage({ baseURL: app.url });
  try {
    await fault.signIn?.(page);
    const actual = await fault.observeSymptom(page);
    if (isDeepStrictEqual(actual, fault.faulty)) return 'present';
    return isDeepStrictEqual(actual, fault.expected) ? 'absent' : `saw ${JSON.stringify(actual)}`;
  } catch (error) {
    return getFirstLine(String(error));
  } finally {
    await page.close();
  }
}

printHeader(['Fault', 'Switched on', 'Switched off']);
let provedCount = 0;
for (const name of new Set(selectedFaults.map(({ app }) => app))) {
  const app = await startProxiedApp(name);
  for (const fault of selectedFaults.filter(({ app }) => app === name)) {
    const [on, off] = [await observeFault(app, fault, true), await observeFault(app, fault, false)];
    printRow([fault.id, on, off]);
    if (on === 'present' && off === 'absent') provedCount++;
  }
  await app.stop();
}
await chrome.close();
console.log(`\n- Proved: ${provedCount} of ${selectedFaults.length}`);
process.exitCode = provedCount === selectedFaults.length ? 0 : 1;
