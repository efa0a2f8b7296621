import { test as base, type Browser, type BrowserContext } from '@playwright/test';
import { secret } from './secret';

/** Keeps a spec from sending what the run that recorded it did not. */
export interface Rules {
  /** The scenario's guardrails. `*` stands for anything. */
  forbid?: { method?: string; path: string; appOnly?: boolean }[];
  /** Writes that were held back. */
  hold?: Write[];
  /** Header names and their environment variables, for `baseURL` and `trustedOrigins` only. */
  headersFromEnv?: Record<string, string>;
  trustedOrigins?: string[];
  /** If set, all that pages may reach besides `baseURL`. */
  origins?: string[];
}

/** `operation` tells a write from the reads that share its URL, as in JSON-RPC. */
type Write = { method: string; url: RegExp; operation?: string };

type Sent = { method: string; url: string; headers?: Record<string, string>; body?: string | null };

/** Returns the headers to add to a request, or null to stop it. */
type Judge = (sent: Sent) => Record<string, string> | null;

/** Those of the current test: a worker runs one at a time. */
let passes: Write[] = [];

/** Lets one write go out that `rules.hold` would stop. */
export function letThrough(method: string, url: RegExp): void {
  passes.push({ method, url });
}

function glob(pattern: string, text: string): boolean {
  const source = pattern.replace(/[\\^$.+?()[\]{}|]/g, '\\$&').replace(/\*/g, '.*');
  return new RegExp(`^${source}$`, 'is').test(text);
}

const decode = (text: string) =>
  text.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replace(/%/g, ''), 'hex').toString());

/** Without dot segments, `;parameters` and spare slashes. */
function tidy(path: string): string {
  const segments: string[] = [];
  for (const [name] of path.split(/[/\\]/).map((segment) => segment.split(';'))) {
    if (name === '..') segments.pop();
    else if (name && name !== '.') segments.push(name);
  }
  return segments.map((name) => `/${name}`).join('');
}

/** Servers differ in how they read a path, so any of the usual readings counts. */
function isForbidden(pattern: string, url: URL): boolean {
  const [, origin, path, query, route] = /^([^/]+:\/\/[^/]*)?([^?#]*)([^#]*)#?(.*)$/s.exec(
    pattern,
  )!;
  const fits = (expected: string, reading: string) => {
    const stem = tidy(decode(expected));
    // A path covers what is under it, except for the root.
    const patterns = stem ? [stem, `${stem}/*`, `${stem}.*`] : [stem];
    return patterns.some((each) =>
      ['', '/', decode(url.search)].some((end) => glob(each, tidy(reading) + end)),
    );
  };
  const isSent = ([name, value]: string[]) =>
    Array.from(url.searchParams).some((it) => glob(name, it[0]) && glob(value || '*', it[1]));
  const readings = [url.pathname];
  while (readings.length < 4) readings.unshift(decode(readings[0]));
  const usualPort = /(?<=^http:.*):80$|(?<=^https:.*):443$/;
  return (
    // No request carries a fragment.
    !route &&
    (!origin || glob(origin.replace(usualPort, ''), url.origin)) &&
    readings.some((reading) => fits(path || (origin?.endsWith('*') ? '*' : ''), reading)) &&
    Array.from(new URLSearchParams(query)).every(isSent)
  );
}

/** The real method, then each that a server might take instead. */
function methodsOf({ method, url, headers, body }: Sent): string[] {
  const overrides = Object.entries(headers ?? {}).filter(([name]) =>
    /^x-(http-method(-override)?|method-override)$/i.test(name),
  );
  const field = /(?:^|[?&])_method=(\w+)|"_method"(?:\s*:\s*"|\r\n\r\n)(\w+)/gi;
  const fields = [url, body ?? ''].flatMap((text) => Array.from(decode(text).matchAll(field)));
  const others = [...overrides.map((it) => it[1]), ...fields.map((it) => it[1] ?? it[2])];
  return [method, ...others].map((it) => it.trim().toUpperCase());
}

/** Queries share their address with the mutations that are held. */
function isGraphQlQuery(body: string): boolean {
  let documents: unknown[];
  try {
    documents = [JSON.parse(body)].flat().map((request) => request.query);
  } catch {
    documents = [new URLSearchParams(body).get('query') ?? body];
  }
  const onlyReads = (document: unknown) => {
    const code = typeof document === 'string' ? document.replace(/"(\\.|[^"])*"|#.*/g, '') : '';
    const starts = /^\s*(\{|(query|fragment|subscription)\b[^{]*\{)/;
    return starts.test(code) && !/(^|\})[\s,]*mutation\b/.test(code);
  };
  return documents.length > 0 && documents.every(onlyReads);
}

function judgeBy(rules: Rules, baseURL: string): Judge {
  const variables = Object.entries(rules.headersFromEnv ?? {});
  const headers = Object.fromEntries(variables.map(([name, from]) => [name, secret(from)]));
  const app = new URL(baseURL).origin;
  return (sent) => {
    const url = new URL(sent.url.replace(/^ws/, 'http'));
    const isIn = (origins: string[] = []) => [app, ...origins].some((it) => glob(it, url.origin));
    const fits = (write: Write) =>
      write.method === sent.method &&
      write.url.test(sent.url) &&
      `${url.search}${sent.body ?? ''}`.includes(write.operation ?? '');
    const isHeld = rules.hold?.some(fits) && !isGraphQlQuery(sent.body ?? '');
    const usePass = () => passes.some(fits) && passes.splice(passes.findIndex(fits), 1);
    const forbid = rules.forbid?.filter(
      (it) => (!it.appOnly || isIn()) && (!it.method || methodsOf(sent).includes(it.method)),
    );
    const isStopped =
      (rules.origins && url.protocol.startsWith('http') && !isIn(rules.origins)) ||
      forbid?.some((it) => isForbidden(it.path, url)) ||
      (isHeld && !usePass());
    if (isStopped) return null;
    return isIn(rules.trustedOrigins) ? headers : {};
  };
}

/** Unlike a route, this sees every hop of a redirect. Only Chromium has it. */
async function intercept(browser: Browser, judge: Judge) {
  const session = await browser.newBrowserCDPSession();
  session.on('Fetch.requestPaused', ({ requestId, request }) => {
    const added = judge({ ...request, body: request.postData });
    const all = Object.entries({ ...request.headers, ...added });
    const adds = Object.keys(added ?? {}).length > 0;
    const headers = adds ? all.map(([name, value]) => ({ name, value })) : undefined;
    const answer = added
      ? session.send('Fetch.continueRequest', { requestId, headers })
      : session.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' });
    // The page may have dropped the request.
    answer.catch(() => {});
  });
  await session.send('Fetch.enable');
  return session;
}

async function route(context: BrowserContext, judge: Judge) {
  await context.route('**/*', async (route, request) => {
    const [method, url, body] = [request.method(), request.url(), request.postData()];
    const added = judge({ method, url, body, headers: request.headers() });
    if (!added) return route.abort('aborted');
    if (!Object.keys(added).length) return route.fallback();
    // Headers given to `continue` would follow a redirect to any origin.
    const headers = { ...(await request.allHeaders()), ...added };
    await route.fulfill({ response: await route.fetch({ headers, maxRedirects: 0 }) });
  });
}

export const test = base.extend<{ rules: Rules }>({
  rules: [{}, { option: true }],
  context: async ({ context, browser, browserName, baseURL, rules }, use) => {
    if (!baseURL) throw new Error('Set `baseURL` in the Playwright config.');
    passes = [];
    const judge = judgeBy(rules, baseURL);
    await context.routeWebSocket(
      (url) => !judge({ method: 'GET', url: url.href }),
      (socket) => socket.close(),
    );
    const session = browserName === 'chromium' ? await intercept(browser, judge) : undefined;
    if (!session) await route(context, judge);
    await use(context);
    // Pages send beacons as they close, so the rules outlast them.
    await Promise.all(context.pages().map((page) => page.close()));
    await session?.detach();
  },
});
