import { expect } from '@playwright/test';

import {
  MARKUP,
  getButton,
  buildClickTurn,
  buildDoneTurn,
  getStatusBadge,
  getLink,
  getHistoryRow,
  submitTask,
  test,
  getRunCard,
} from './fixtures';

test.use({ hasModel: true });

test('shows a task live, asks for confirmation and continues in the open browser', async ({
  page,
  app,
  qa,
}) => {
  const browser = page.getByRole('region', { name: 'Browser' });
  for (const [task, expectedError] of [
    ['Click it. '.repeat(20_000), 'at most 64 KiB'],
    ['Do not click "Stamp"', 'A guardrail ends with its browser'],
  ]) {
    await page.getByRole('textbox', { name: 'Task' }).fill(task);
    await getButton(page, 'Run').click();
    await expect(page.locator('#problem')).toContainText(expectedError);
  }
  await page.getByLabel('Keep the browser open').check();
  app.turns.push(buildClickTurn('Lamp', `It is dark ${MARKUP}`));
  await submitTask(page, 'Poke around until the desk is spotless');

  // The model has not sent its second reply, so all this is shown in mid-run.
  await expect(getRunCard(page, 1)).toContainText(`It is dark ${MARKUP}`);
  await expect(getRunCard(page, 1)).toContainText('Click "Lamp"');
  await expect(browser).toContainText('900 / 30');
  await expect(browser.getByRole('listitem')).toHaveText([`Desk ${MARKUP}`]);
  await expect(browser.getByRole('img')).toHaveJSProperty('naturalWidth', 1280);
  await expect(page.locator('#status')).toHaveText('Running #1');

  app.turns.push(buildClickTurn('Delete everything', 'That clears it'));
  await expect(page.getByText('May qa click "Delete everything"?')).toBeVisible();
  await getButton(page, 'Refuse').click();
  await expect(getStatusBadge(page, 1)).toHaveText('blocked');
  expect(app.posts).toEqual([]);

  app.turns.push(buildClickTurn('Delete everything', 'That clears it'), buildDoneTurn('All gone'));
  await submitTask(page, 'Poke around until it is all gone');
  await getButton(page, 'Allow').click();
  await expect(getStatusBadge(page, 2)).toHaveText('passed');
  expect(app.posts).toEqual(['/wipe']);

  await submitTask(page, '"All gone" is visible. What is the motto? Click "Manual"');
  await expect(getStatusBadge(page, 3)).toHaveText('passed');
  await expect(getRunCard(page, 3).getByRole('definition')).toContainText(MARKUP);
  await expect(browser.getByRole('listitem')).toHaveText([`Desk ${MARKUP}`, 'Manual']);
  await expect(browser).toContainText(`${app.url}/manual`);
  await expect(page.locator('img[src=x]')).toHaveCount(0);

  await getButton(page, 'Close the browser').click();
  await expect(getButton(page, 'Close the browser')).toBeHidden();
  await submitTask(page, '"All gone" is not visible');
  await expect(getStatusBadge(page, 4)).toHaveText('passed');

  await page.goto(`${qa.url}runs/2/`);
  await expect(page.locator('.usage')).toContainText('1,800 / 60');
  await page.goto(`${qa.url}runs/3/`);
  await expect(page.getByRole('definition').filter({ hasText: MARKUP })).toBeVisible();
  await expect(page.locator('img[src=x]')).toHaveCount(0);
});

test('queued tasks can be cancelled or stopped, and survive kill -9', async ({ page, app, qa }) => {
  const queue = page.getByRole('region', { name: 'Queue' }).getByRole('listitem');
  await page.getByRole('textbox', { name: 'Task' }).fill('Poke around for ever');
  await getButton(page, 'Run').dblclick();
  await expect(getRunCard(page, 1)).toContainText('Open');
  for (const name of ['Delete everything', 'Hang']) await submitTask(page, `Click "${name}"`);
  await page.getByLabel('Keep the browser open').check();
  await submitTask(page, 'Click "Hang"');
  await page.getByLabel('Keep the browser open').uncheck();
  // The first is for the browser that is kept open, and the second for a clean one.
  for (const name of ['Delete everything', 'Stamp']) await submitTask(page, `Click "${name}"`);
  await expect(queue).toContainText(['#2', '#3', '#4', '#5', '#6']);
  await queue.first().getByRole('button', { name: 'Cancel' }).click();
  await expect(queue).toHaveCount(4);
  await getButton(page, 'Stop').click();

  // Each task has sent its write by the time that the console is killed.
  for (const postCount of [1, 2]) {
    await expect.poll(() => app.posts.length, { intervals: [10] }).toBe(postCount);
    await qa.end('SIGKILL');
    await qa.start();
  }
  await expect(page.getByText('The console does not answer')).toBeVisible();
  await page.goto(`${qa.url}history`);
  const results = page.getByRole('row').locator('.badge');
  await expect(results).toHaveText(['passed', 'error', 'failed', 'failed', 'cancelled', 'stopped']);
  expect(app.posts).toEqual(['/hang', '/hang', '/stamp']);
  await getHistoryRow(page, 3).getByRole('link').click();
  await expect(page.getByText('so it was not started again')).toBeVisible();
  await expect(page.locator('.timeline')).toContainText('Open');
});

test('a schedule survives a restart, and an unattended run refuses a consequential control', async ({
  page,
  app,
  qa,
}) => {
  const schedules = page.getByRole('region', { name: 'Schedules' }).getByRole('listitem');
  const addSchedule = async (start: string, repeat: string, zone: string) => {
    await page.getByLabel('Starts').fill(start);
    await page.getByLabel('Repeat').selectOption(repeat);
    await page.getByLabel('Time zone').fill(zone);
    await getButton(page, 'Add schedule').click();
  };
  await getLink(page, 'Schedules').click();
  await addSchedule('2001-01-01T02:30', 'Never', 'Europe/Berlin');
  await expect(page.locator('#problem')).toContainText('That time has passed');
  await addSchedule('2094-03-28T02:30', 'Every day', 'Europe/Bonn');
  await expect(page.getByLabel('Time zone')).toHaveAccessibleDescription(/not known/);
  // The clocks skip this time on that day.
  await addSchedule('2094-03-28T02:30', 'Every day', 'Europe/Berlin');
  await expect(schedules).toContainText('Every day at 02:30, Europe/Berlin');
  await expect(schedules.locator('time')).toHaveAttribute('datetime', '2094-03-28T01:30:00Z');

  app.turns.push(buildClickTurn('Delete everything', 'That clears it'));
  await qa.end('SIGTERM');
  await qa.start();
  await page.goto(`${qa.url}schedules`);
  await page.getByRole('textbox', { name: 'Task' }).fill('Poke around until it is all gone');
  // On a busy machine, a start time in the near future may already have passed.
  let seconds = 1;
  await expect(async () => {
    const soon = Temporal.Now.plainDateTimeISO('Asia/Kathmandu').add({ seconds: (seconds *= 2) });
    const start = soon.toString({ smallestUnit: 'second' }).replace(/:00$/, '');
    const [reply] = await Promise.all([
      page.waitForResponse((response) => response.request().method() === 'POST'),
      addSchedule(start, 'Never', 'Asia/Kathmandu'),
    ]);
    expect(reply.ok()).toBe(true);
  }).toPass();
  await getLink(page, 'Live').click();
  await expect(getStatusBadge(page, 1)).toHaveText('blocked');
  await expect(getRunCard(page, 1)).toContainText('scheduled');
  expect(app.posts).toEqual([]);

  await getLink(page, 'Schedules').click();
  await getButton(page, 'Pause').click();
  await expect(schedules).toContainText('Paused');
  await getButton(page, 'Resume').click();
  await expect(schedules).toContainText('Next:');
  page.once('dialog', (dialog) => dialog.accept());
  await getButton(page, 'Delete').click();
  await expect(page.getByText('Nothing is scheduled')).toBeVisible();
});

test('refuses a consequential control without waiting when no page is open', async ({
  page,
  app,
  qa,
}) => {
  await submitTask(page, 'Poke around until it is all gone');
  await page.goto('about:blank');
  app.turns.push(buildClickTurn('Delete everything', 'That clears it'));
  await expect.poll(async () => (await qa.runCommand('history')).output).toContain('blocked');
  expect(app.posts).toEqual([]);
});

test('a typed password is used, and is in no file', async ({ page, app, qa }) => {
  const task = 'Type "Plum-4711" into "Password". Click "Lamp"';
  await submitTask(page, task);
  await expect(getStatusBadge(page, 1)).toHaveText('passed');
  await expect(getRunCard(page, 1).getByRole('heading')).toContainText('${QA_CHAT_1_PASSWORD}');
  // Only the input type shows that this field takes a password.
  await submitTask(page, 'Type "Pear-0815" into "Word"');
  await expect(getStatusBadge(page, 2)).toHaveText('passed');
  await expect(page.locator('body')).not.toContainText(/Plum|Pear/);
  await getLink(page, 'Report of #1').click();
  await getButton(page, 'Run again').click();
  await expect(getStatusBadge(page, 3)).toHaveText('passed');

  await page.goto(`${qa.url}runs/1/`);
  await getLink(page, 'Schedule').click();
  await page.getByLabel('Starts').fill('2094-01-01T03:00');
  await getButton(page, 'Add schedule').click();
  await expect(page.locator('#problem')).toContainText('Name an environment variable');
  await page.getByLabel('Environment variable').fill('DESK_CODE');
  await getButton(page, 'Add schedule').click();
  const schedule = page.getByRole('region', { name: 'Schedules' });
  await expect(schedule).toContainText('Start the console with DESK_CODE set');
  await expect(page.getByLabel('Environment variable')).toHaveValue('');
  await qa.end('SIGKILL');

  await qa.start({ DESK_CODE: 'Plum-4711' });
  await page.goto(`${qa.url}schedules`);
  await getButton(page, 'Resume').click();
  await expect(schedule).toContainText('Next:');
  await getButton(page, 'Run now').click();
  await expect(getStatusBadge(page, 4)).toHaveText('passed');
  expect(app.posts).toEqual(Array(3).fill('/typed/Plum-4711'));
  expect([...qa.findFilesContaining('Plum-4711'), ...qa.findFilesContaining('Pear-0815')]).toEqual(
    [],
  );
});
