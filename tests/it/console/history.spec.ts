import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';

import { expect } from '@playwright/test';

import {
  getButton,
  getStatusBadge,
  getLink,
  getHistoryRow,
  submitTask,
  test,
  getRunCard,
} from './fixtures';

test('compares runs, uses a baseline and prunes old runs', async ({ page, app, qa }) => {
  qa.write('bell.yaml', {
    name: 'Bell',
    url: `${app.url}/bell`,
    disposable: true,
    timeout: '1s',
    explore: '60s',
  });
  await getLink(page, 'History').click();
  app.isBroken = true;
  expect((await qa.runCommand('explore', 'bell.yaml')).status).toBe(1);
  await expect(getHistoryRow(page, 1)).toContainText(/terminal · 1 bug.*failed/s);

  await getHistoryRow(page, 1).getByRole('link').click();
  await expect(page.getByAltText('The final screenshot')).toHaveJSProperty('naturalWidth', 1280);
  await getButton(page, 'Use as the baseline').click();
  await expect(getButton(page, 'Unset the baseline')).toBeVisible();
  app.isBroken = false;
  await getButton(page, 'Run again').click();
  await expect(getRunCard(page, 2).locator('.ending')).toContainText(/passed.*1 gone/s);
  await getLink(page, 'Report of #2').click();
  await expect(page.getByRole('region', { name: 'Since run #1' })).toContainText(/gone.*clapper/s);
  await expect(page.getByRole('heading', { name: 'Fixed since the baseline' })).toBeVisible();

  app.isBroken = true;
  await getLink(page, 'Live').click();
  await page.getByLabel('App').selectOption('Bell · bell.yaml');
  await getButton(page, 'Run').click();
  await expect(getRunCard(page, 3).locator('.ending')).toContainText(/failed.*\d new/s);
  await page.getByLabel('App').selectOption('Desk · desk.yaml');
  await getButton(page, 'Run').click();
  await expect(getStatusBadge(page, 4)).toHaveText('passed');

  await getLink(page, 'Settings').click();
  await page.getByLabel('Runs').fill('0');
  await getButton(page, 'Save').click();
  await expect(page.locator('#problem')).toContainText('from 1 to');
  await page.getByLabel('Runs').fill('1');
  await getButton(page, 'Save').click();
  await expect(page.getByText('The settings were saved')).toBeVisible();
  const buildFileCheck = (name: string) => (id: number) =>
    fs.existsSync(path.join(qa.directory, `home/history/runs/${id}`, name));
  expect([1, 2, 3, 4].filter(buildFileCheck('traces'))).toEqual([1, 4]);
  expect([1, 2, 3, 4].filter(buildFileCheck('screenshots'))).toEqual([1, 4]);
  await page.goto(`${qa.url}runs/3/`);
  await expect(page.getByText('were pruned')).toBeVisible();
  await expect(page.getByRole('heading', { name: /clapper/ }).first()).toBeVisible();
  await page
    .getByRole('region', { name: 'Files' })
    .getByRole('link', { name: /bug-/ })
    .first()
    .click();
  await expect(page.locator('pre')).toContainText("name: 'Ring'");

  await getLink(page, 'History').click();
  await page.getByRole('searchbox').fill('BELL');
  await page.getByLabel('Result').selectOption('Failed');
  await expect(page.locator('tbody tr')).toContainText(['#3', '#1']);
  await expect(page.getByText('2 runs')).toBeVisible();
  await getHistoryRow(page, 3).getByRole('link').click();
  page.once('dialog', (dialog) => dialog.accept());
  await getButton(page, 'Delete').click();
  await expect(page.locator('tbody tr')).toHaveCount(3);
  expect(buildFileCheck('.')(3)).toBe(false);
});

test('a task produces a step log, specs and a scenario, and a roam of the console has no findings', async ({
  page,
  app,
  qa,
}) => {
  await page.getByLabel('App').selectOption('Another address…');
  await page.getByRole('textbox', { name: 'Address' }).fill(app.url);
  await submitTask(page, 'Click "Lamp"');
  await getLink(page, 'Report of #1').click();
  await expect(page.locator('.timeline')).toContainText('click button "Lamp"');
  const downloadFile = async (name: string) => {
    const [file] = await Promise.all([page.waitForEvent('download'), getLink(page, name).click()]);
    return fs.readFileSync(await file.path(), 'latin1');
  };
  const spec = await downloadFile('Download');
  expect(spec).toContain("getByRole('button', { name: 'Lamp'");
  const project = await downloadFile('Playwright project (zip)');
  expect([spec, 'playwright.config.ts'].every((text) => project.includes(text))).toBe(true);

  for (const [name, reply] of [
    ['../lamp', 'Give a name of'],
    ['desk', 'desk.yaml exists already'],
    ['lamp', 'Saved as lamp.yaml'],
  ]) {
    await page.getByLabel('File name').fill(name);
    await getButton(page, 'Save').click();
    await expect(page.getByText(reply)).toBeVisible();
  }
  await getLink(page, 'Live').click();
  await page.getByLabel('App').selectOption({ label: 'lamp · lamp.yaml' });
  await getButton(page, 'Run').click();
  await expect(getStatusBadge(page, 2)).toHaveText('passed');

  await page.setViewportSize({ width: 360, height: 740 });
  for (const route of ['', 'schedules', 'history', 'runs/1/', 'settings']) {
    await page.goto(qa.url + route);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  }
  const roam = await qa.runCommand('explore', qa.url, '--budget', '5s', '--out', 'roamed');
  expect(roam.status, roam.output).toBe(0);
  const { findings } = JSON.parse(
    fs.readFileSync(path.join(qa.directory, 'roamed/run.json'), 'utf8'),
  );
  expect(findings).toEqual([]);
});

test('rejects requests without the token or from another origin or host', async ({
  page,
  app,
  qa,
}) => {
  const { origin, pathname, port, hostname } = new URL(qa.url);
  const formBody = new URLSearchParams({ address: app.url, task: 'Click "Stamp"' }).toString();
  const getStatus = (path: string, headers = {}, method = 'POST') =>
    new Promise((resolve, reject) => {
      const form = { 'content-type': 'application/x-www-form-urlencoded', ...headers };
      const request = http.request(origin, { path, method, headers: form }, (response) =>
        resolve(response.resume().statusCode),
      );
      request.on('error', reject).end(method === 'POST' ? formBody : undefined);
    });
  expect(hostname).toBe('127.0.0.1');
  expect(await getStatus('/runs')).toBe(403);
  expect(await getStatus(`/${'0'.repeat(32)}/runs`)).toBe(403);
  expect(await getStatus('/history', {}, 'GET')).toBe(403);
  expect(await getStatus(`${pathname}runs`, { host: `other.test:${port}` })).toBe(403);
  expect(await getStatus(`${pathname}runs/1/tests/../../../history.sqlite`, {}, 'GET')).toBe(404);

  // Another page on this host, which has the token.
  await page.goto(app.url);
  const [refused] = await Promise.all([
    page.waitForResponse(`${qa.url}runs`),
    page.evaluate(
      ([url, body]) =>
        fetch(url, { method: 'POST', mode: 'no-cors', body: new URLSearchParams(body) }),
      [`${qa.url}runs`, formBody],
    ),
  ]);
  expect(refused.status()).toBe(403);
  expect(await page.context().cookies()).toEqual([]);
  expect((await qa.runCommand('history')).output).toBe('0 of 0 runs\n');
  expect(await getStatus(`${pathname}runs`, { origin })).toBe(200);

  const second = await qa.runCommand('console', '--port', '0');
  expect(second).toEqual({ status: 3, output: expect.stringContaining('Another console') });
  expect(qa.findFilesContaining(pathname.slice(1, -1))).toEqual([]);
});
