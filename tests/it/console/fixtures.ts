// A real `qa console`, a small app for it to test, and a chat model with scripted replies.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';

import { test as base, expect, type Page } from '@playwright/test';

export const MARKUP = '<img src=x onerror=alert(1)>';
const ESCAPED_MARKUP = MARKUP.replace('<', '&lt;');

const renderPage = (
  title: string,
  body: string,
) => `<!doctype html><html lang="en"><meta charset="utf-8">
  <title>${title}</title><main>${body}<p id="out"></p></main>
  <script>const say = (text) => (out.textContent = text);
  const post = (path, text) => fetch(path, { method: 'POST' }).then(() => say(text));</script>`;

const DESK = `<h1>Desk</h1> <p>Motto: ${ESCAPED_MARKUP}</p> <a href="/manual" target="_blank">Manual</a>
  <button onclick="say('The lamp is lit')">Lamp</button>
  <button onclick="post('/stamp', 'Stamped')">Stamp</button>
  <button onclick="post('/hang', 'Hung')">Hang</button>
  <button onclick="post('/wipe', 'All gone')">Delete everything</button>
  <label>Password <input type="password" onchange="post('/typed/' + value, 'Taken')"></label>
  <label>Word <input type="password"></label>`;

export class App {
  url = '';
  posts: string[] = [];
  isBroken = false;
  /** The model's queued replies. A request blocks until one is available. */
  turns: object[] = [];
  server = http.createServer(async (request, response) => {
    const sendHtml = (text: string) => response.setHeader('content-type', 'text/html').end(text);
    if (request.url === '/v1/chat/completions') {
      await expect
        .poll(() => this.turns.length || request.socket.destroyed, { timeout: 0, intervals: [20] })
        .toBeTruthy();
      const message = { content: JSON.stringify(this.turns.shift()) };
      const usage = { prompt_tokens: 900, completion_tokens: 30 };
      response.end(JSON.stringify({ choices: [{ message }], usage }));
    } else if (request.method === 'POST') {
      this.posts.push(request.url!);
      if (request.url !== '/hang') response.end();
    } else if (request.url === '/') sendHtml(renderPage(`Desk ${ESCAPED_MARKUP}`, DESK));
    else if (request.url === '/manual') sendHtml(renderPage('Manual', '<h1>Manual</h1>'));
    else if (request.url === '/bell') {
      const ring = this.isBroken ? 'clapper.swing()' : "say('Ding')";
      sendHtml(renderPage('Bell', `<h1>Bell</h1><button onclick="${ring}">Ring</button>`));
    } else response.writeHead(request.url === '/favicon.ico' ? 204 : 404).end();
  });
}

export class Console {
  url = '';
  process?: ChildProcess;

  constructor(
    public directory: string,
    private flags: string[],
  ) {}

  private getSpawnOptions(env: object = {}) {
    const overrides = {
      QA_HOME: path.join(this.directory, 'home'),
      DISPLAY: '',
      WAYLAND_DISPLAY: '',
    };
    return { cwd: this.directory, env: { ...process.env, ...overrides, ...env } };
  }

  async start(env: object = {}) {
    const args = ['console', '--port', '0', ...this.flags];
    const child = spawn(process.env.QA_BIN!, args, {
      ...this.getSpawnOptions(env),
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    this.process = child;
    for await (const line of createInterface(child.stdout)) {
      this.url = line.split(' ').at(-1)!;
      return;
    }
    throw new Error('the console ended before it printed its URL');
  }

  async end(signal: NodeJS.Signals) {
    if (this.process?.kill(signal)) await once(this.process, 'exit');
  }

  /** Runs another `qa` command with the same QA_HOME. */
  async runCommand(...args: string[]) {
    const child = spawn(process.env.QA_BIN!, args, this.getSpawnOptions());
    let output = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => (output += text));
    const [status] = await once(child, 'close');
    return { status, output };
  }

  write(name: string, scenario: object) {
    fs.writeFileSync(path.join(this.directory, name), JSON.stringify(scenario));
  }

  /** Returns the files that contain `text`. The search includes the database. */
  findFilesContaining(text: string) {
    const entries = fs.readdirSync(this.directory, { recursive: true, withFileTypes: true });
    const files = entries
      .filter((entry) => entry.isFile())
      .map((entry) => path.join(entry.parentPath, entry.name));
    expect(files.some((file) => file.endsWith('.sqlite'))).toBe(true);
    return files.filter((file) => fs.readFileSync(file).includes(text));
  }
}

export const test = base.extend<{ app: App; qa: Console; hasModel: boolean }>({
  hasModel: [false, { option: true }],
  // eslint-disable-next-line no-empty-pattern
  app: async ({}, use) => {
    const app = new App();
    await once(app.server.listen(0, '127.0.0.1'), 'listening');
    app.url = `http://127.0.0.1:${(app.server.address() as AddressInfo).port}`;
    await use(app);
    app.server.close().closeAllConnections();
  },
  qa: async ({ app, page, hasModel }, use, info) => {
    const model = hasModel ? ['scripted', '--model-url', app.url] : ['none'];
    const qa = new Console(info.outputPath('project'), ['--model', ...model]);
    fs.mkdirSync(qa.directory);
    qa.write('desk.yaml', { name: 'Desk', url: app.url, timeout: '60s', goals: ['Click "Lamp"'] });
    const pageErrors: string[] = [];
    page.on('pageerror', (error) => pageErrors.push(error.message));
    page.on(
      'console',
      (message) => message.text().includes('Content Security') && pageErrors.push(message.text()),
    );
    await qa.start();
    await page.goto(qa.url);
    await use(qa);
    await qa.end('SIGKILL');
    expect(pageErrors).toEqual([]);
  },
});

export const getButton = (page: Page, name: string) =>
  page.getByRole('button', { name, exact: true });
export const getLink = (page: Page, name: string) => page.getByRole('link', { name, exact: true });
export const getRunCard = (page: Page, id: number) =>
  page.getByRole('article', { name: `Run ${id}` });
export const getStatusBadge = (page: Page, id: number) =>
  getRunCard(page, id).locator('.ending .badge');
export const getHistoryRow = (page: Page, id: number) =>
  page.getByRole('row').filter({ hasText: `#${id} ·` });

export async function submitTask(page: Page, task: string) {
  const box = page.getByRole('textbox', { name: 'Task' });
  await box.fill(task);
  await box.press('Enter');
  await expect(box).toBeEmpty();
}

export const buildClickTurn = (control: string, why: string) => ({
  why,
  action: { do: 'click', control },
});
export const buildDoneTurn = (shows: string) => ({
  why: 'It is done',
  action: { do: 'done', shows, no_longer_shows: '' },
});
