import { expect, test, type BrowserContext, type Locator, type Page } from '@playwright/test';

const fold = (text: string) => text.replace(/\s+/g, ' ').trim();
const escape = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Lets each of the `characters` in a URL be written plainly or encoded. */
function inUrl(text: string, characters: RegExp): string {
  const spell = (character: string) => {
    if (!character.match(characters)) return escape(character);
    const code = character < '\x7f' ? character.charCodeAt(0).toString(16).toUpperCase() : '';
    const encoded = code ? `%${code.padStart(2, '0')}` : encodeURIComponent(character);
    return `(?:${escape(character)}|${encoded}${character === ' ' ? '|\\+' : ''})`;
  };
  return Array.from(text, spell).join('');
}

/** A whole path or URL, where `*` is an id. Any query or fragment fits, unless it has one. */
export function address(literals: TemplateStringsArray, ...values: string[]): RegExp {
  const pattern = literals.join('');
  const anyQuery = pattern.split('#')[0].includes('?') ? '' : '(?:\\?[^#]*)?';
  const parts = literals.map((literal, index) => {
    const between = literal.split('*').map((text) => inUrl(text, /[^\w/?&=#%.:-]/));
    const source = between.map((text) => text.replace('#', `${anyQuery}#`)).join('[^/?&#]+');
    return source + inUrl(values[index] ?? '', /[^\w.-]/);
  });
  const start = pattern.startsWith('/') ? '^[^/]+//[^/]+' : '^';
  return new RegExp(
    `${start}${parts.join('')}${pattern.includes('#') ? '' : `${anyQuery}(?:#.*)?`}$`,
  );
}

export const urlContaining = (text: string) => new RegExp(inUrl(text, /[^\w.-]/));

export const containing = (text: string) => new RegExp(escape(fold(text)).replace(/ /g, '\\s+'));

/** Finds `text` unless its digits run on: 299 is not in 1299, 1,299 or 299.50. */
export function amount(text: string): RegExp {
  const before = /^\s*\d/.test(text) ? '(?<!\\d[.,]?)' : '';
  const after = /\d\s*$/.test(text) ? '(?![.,]?\\d)' : '';
  return new RegExp(before + escape(fold(text)).replace(/ /g, '\\s*') + after);
}

/** Differs on every run, so that a spec which creates a record can run twice. It always sorts under q. */
export const uniqueToken = () => `q${Math.random().toString(36).slice(2, 9).padEnd(7, '0')}`;

/** The path of a file under tests/files/. */
export const upload = (name: string) =>
  `${test.info().file.replace(/[^\\/]+$/, '')}../files/${name}`;

async function read(source: () => Promise<string | null>, pattern: RegExp): Promise<string> {
  let text = '';
  await expect.poll(async () => (text = fold((await source()) ?? ''))).toMatch(pattern);
  const [whole, group] = pattern.exec(text) ?? [''];
  return group ?? whole;
}

/** The text as Playwright's own matchers see it: with shadow roots, and without scripts. */
const textOf = (element: Locator) =>
  element.evaluate(function walk(node: Node): string {
    if (node instanceof Text) return node.data;
    if (node instanceof Comment || ['SCRIPT', 'STYLE', 'NOSCRIPT'].includes(node.nodeName))
      return '';
    const shadow = node instanceof Element && node.shadowRoot ? [node.shadowRoot] : [];
    return [...node.childNodes, ...shadow].map(walk).join('');
  });

/** Waits until the text fits `pattern`, and returns its first group. */
export const readText = (element: Locator, pattern = /.+/) => read(() => textOf(element), pattern);

export async function readValue(field: Locator, pattern?: RegExp) {
  const part = await read(() => field.inputValue(), pattern ?? /.+/);
  return pattern ? part : field.inputValue();
}

/** The number that `pattern` captures in the text, or NaN. */
export async function readNumber(element: Locator, pattern: RegExp, { decimal = '.' } = {}) {
  const [whole, group] = pattern.exec(fold(await textOf(element))) ?? [''];
  const digits = (group ?? whole)
    .replace('−', '-')
    .replace(new RegExp(`[^\\d${decimal}-]`, 'g'), '');
  return parseFloat(digits.replace(decimal, '.'));
}

/** How many more rows there are than the last number in `stated` says. */
export const beyondStated = async (rows: Locator, stated: Locator) =>
  (await rows.count()) - (await readNumber(stated, /(\d[\d,]*)\D*$/));

/** Call it before the action, and await it afterwards. */
export function responseTo(page: Page, method: string, url: RegExp, times = 1) {
  return page.context().waitForEvent('response', (response) => {
    return response.request().method() === method && url.test(response.url()) && --times === 0;
  });
}

/** Scrolls `area`, or the page, a screenful at a time until `target` is there. */
export async function scrollUntil(target: Locator, area = target.page().locator(':root')) {
  const scroll = async () => {
    if (await target.count()) return true;
    await area.evaluate((element) => {
      if (element === document.documentElement) window.scrollBy(0, window.innerHeight);
      else element.scrollBy(0, element.clientHeight);
    });
    return false;
  };
  const message = `${target} turns up by scrolling`;
  await expect.poll(scroll, { message, intervals: [50], timeout: 30_000 }).toBe(true);
}

/** Answers the native dialogs that a step announces, in order, and dismisses any other. */
export function watchDialogs(context: BrowserContext) {
  const messages: string[] = [];
  const awaited: { type: string; message: string; accept: boolean; reply?: string }[] = [];
  const wording = (message: string) => fold(message).replace(/\d+/g, '0');

  context.on('dialog', (dialog) => {
    messages.push(dialog.message());
    const [next] = awaited;
    // A question is answered only if it is the recorded one, numbers aside.
    const asks = ['confirm', 'prompt'].includes(dialog.type());
    const isNext =
      next?.type === dialog.type() &&
      (!asks || wording(next.message) === wording(dialog.message()));
    if (isNext) awaited.shift();
    const accept = isNext ? next.accept : dialog.type() === 'beforeunload';
    const answer = accept ? dialog.accept(next?.reply ?? dialog.defaultValue()) : dialog.dismiss();
    // The tab may close first.
    answer.catch(() => {});
  });

  return {
    messages: () => messages,
    accept(type: string, message: string, reply?: string) {
      awaited.push({ type, message, accept: true, reply });
    },
    dismiss(type: string, message: string) {
      awaited.push({ type, message, accept: false });
    },
    answered: () => expect.poll(() => awaited, 'every announced dialog opens').toEqual([]),
  };
}

/** Whether both are visible, and `first` stands before `second` in the document. */
export async function comesBefore(first: Locator, second: Locator) {
  if (!(await first.isVisible()) || !(await second.isVisible())) return false;
  // The DOM's own comparison does not see across shadow roots.
  const position = (element: Node) => {
    const indexes: number[] = [];
    for (let node = element; node.parentNode;) {
      const parent: Node = node.parentNode;
      indexes.unshift([...parent.childNodes].indexOf(node as ChildNode));
      node = parent instanceof ShadowRoot ? parent.host : parent;
    }
    return indexes.map((index) => String(index).padStart(8, '0')).join();
  };
  return (await first.evaluate(position)) < (await second.evaluate(position));
}

/** Runs in the page, and returns a list that grows with each effect that leaves no trace in the DOM. */
function recordExternalEffects() {
  const effects: string[] = [];
  const methods = {
    window:
      'print scroll scrollTo scrollBy showOpenFilePicker showSaveFilePicker showDirectoryPicker',
    'Clipboard Navigator': 'write writeText share',
    'HTMLInputElement HTMLSelectElement EyeDropper': 'showPicker open',
    'Worker ServiceWorker BroadcastChannel': 'postMessage',
    'HTMLMediaElement SpeechSynthesis': 'play pause speak resume cancel',
    'AudioScheduledSourceNode AudioBufferSourceNode': 'start stop',
    'Element Document HTMLVideoElement': `requestFullscreen webkitRequestFullscreen exitFullscreen
      requestPointerLock requestPictureInPicture scroll scrollTo scrollBy scrollIntoView`,
    'Storage IDBObjectStore IDBCursor Cache':
      'setItem removeItem clear add addAll put update delete',
    'CanvasRenderingContext2D WebGLRenderingContext WebGL2RenderingContext': `clearRect drawImage fill
      fillRect fillText putImageData stroke strokeRect drawArrays drawElements`,
    'Geolocation MediaDevices': 'getCurrentPosition watchPosition getUserMedia getDisplayMedia',
    'Notification ServiceWorkerRegistration': 'requestPermission showNotification',
  };
  const setters = {
    'HTMLMediaElement Element Document':
      'currentTime muted playbackRate volume scrollLeft scrollTop cookie',
  };
  const observe = (name: string, native: (...args: unknown[]) => unknown) =>
    new Proxy(native, {
      apply(target, receiver, args) {
        effects.push(name);
        return Reflect.apply(target, receiver, args);
      },
    });
  for (const [classes, names] of Object.entries({ ...methods, ...setters })) {
    const globals = classes.split(' ').map((name) => Reflect.get(window, name));
    for (const owner of globals.flatMap((global) => [global, global?.prototype]).filter(Boolean)) {
      for (const name of names.split(/\s+/)) {
        const { value, set } = Object.getOwnPropertyDescriptor(owner, name) ?? {};
        if (set) Object.defineProperty(owner, name, { set: observe(name, set) });
        else if (typeof value === 'function') owner[name] = observe(name, value);
      }
    }
  }
  for (const type of ['copy', 'cut']) addEventListener(type, () => effects.push(type), true);
  return effects;
}

/** Notes what a page shows, and what its tabs throw and request, from `start()` on. */
export function watchPage(page: Page) {
  const QUIET_MS = 700;
  const open = new Map<unknown, number>();
  let errors: string[] = [];
  let responses: { method: string; url: string; status: number }[] = [];
  let [signs, before, lastBusy, isPosted] = [0, '', 0, false];
  let hasRefused = async () => false;
  let hasExternalEffect = async () => false;
  const look = async () => page.url() + (await page.locator('body').ariaSnapshot());
  const statuses = (method: string, url: RegExp) =>
    responses.filter((it) => it.method === method && url.test(it.url)).map((it) => it.status);

  const context = page.context();
  context.on('weberror', (it) => errors.push(`${it.error().name}: ${it.error().message}`));
  context.on('request', (request) => {
    if (request.isNavigationRequest() && request.method() === 'GET') signs += 1;
    else if (request.isNavigationRequest()) isPosted = true;
    open.set(request, Date.now());
  });
  context.on('response', (response) => {
    const request = response.request();
    responses.push({ method: request.method(), url: request.url(), status: response.status() });
    if (open.delete(request)) lastBusy = Date.now();
  });
  context.on('requestfailed', (request) => open.delete(request));
  context.on('page', () => (signs += 1));
  page.on('download', () => (signs += 1));
  page.on('filechooser', () => (signs += 1));
  context.on('dialog', (dialog) => {
    signs += 1;
    // A listener that knows the dialog answers it first.
    const answer = () => (dialog.type() === 'beforeunload' ? dialog.accept() : dialog.dismiss());
    setTimeout(() => answer().catch(() => {}));
  });

  return {
    async start() {
      before = await look();
      [errors, responses, signs, isPosted] = [[], [], 0, false];
      // The browser's own message on a form is not in the page. It focuses the field.
      const refused = await page.evaluateHandle(() => {
        const fields: unknown[] = [];
        addEventListener('invalid', ({ target }) => fields.push(target), true);
        return fields;
      });
      const effects = await page.evaluateHandle(recordExternalEffects);
      // A handle ends with its document.
      hasExternalEffect = () => effects.evaluate((names) => names.length > 0).catch(() => false);
      hasRefused = () => refused.evaluate((fields) => fields.includes(document.activeElement));
    },
    /** Waits for a spell with no request under way, long polls and polls aside. */
    async settled() {
      const began = (lastBusy = Date.now());
      const isQuiet = () =>
        Date.now() - began > 4000 ||
        (Date.now() - lastBusy > QUIET_MS &&
          [...open.values()].every((at) => Date.now() - at > 3000));
      await expect.poll(isQuiet, { intervals: [50], timeout: 10_000 }).toBe(true);
    },
    exceptions: (text: string) => errors.filter((error) => error.includes(text)),
    failures: (method: string, url: RegExp) => statuses(method, url).filter((it) => it >= 400),
    successes: (method: string, url: RegExp) =>
      statuses(method, url).filter((it) => it < 400).length,
    async hasReacted() {
      if (signs > 0 || (await hasExternalEffect())) return true;
      if (!isPosted) return (await look()) !== before || hasRefused();
      // A form that is only drawn again may have lost what was typed, and its page may show the time.
      const wording = (text: string) =>
        text.replace(/(- textbox\b.*?"): .*/g, '$1').replace(/\d/g, '');
      return wording(await look()) !== wording(before);
    },
  };
}
