// Reads what a user sees. Unlike `toBeVisible` and `toContainText`, these functions skip content
// that is transparent, clipped or off-screen, and keep the boundaries between blocks.
import type { Locator, Page } from '@playwright/test';

type Scope = Page | Locator;

/** A displayed element. */
interface ShownNode {
  tag: string;
  role: string;
  /** Its classes, id and test id. */
  markup: string[];
  /** The name that a control or an image has from its attributes. */
  label: string;
  isBlock: boolean;
  isControl: boolean;
  isRed: boolean;
  isStruck: boolean;
  isLoading: boolean;
  isLive: boolean;
  children: (ShownNode | string)[];
}

/** Runs in the page. Returns the displayed part of each of `roots`, as JSON. */
function captureInPage(roots: Element[]): string {
  type Area = Record<'left' | 'right' | 'top' | 'bottom', number>;
  const { documentElement: html, body } = document;
  const getParent = (element: Element) =>
    element.assignedSlot ?? element.parentElement ?? (element.parentNode as ShadowRoot).host;
  const isRunning = (animation: Animation) => animation.playState === 'running';

  const isClipped = [html, body].some((root) =>
    /hidden|clip/.test(getComputedStyle(root).overflowX),
  );
  const isRightToLeft = getComputedStyle(body).direction === 'rtl';
  const offset = scrollX + body.scrollLeft;
  const documentArea = {
    left: isRightToLeft && !isClipped ? -Infinity : -offset,
    right: isRightToLeft || isClipped ? innerWidth - offset : Infinity,
    top: -scrollY - body.scrollTop,
    bottom: Infinity,
  };
  const innerAreas = new Map<Element, Area>([html, body].map((root) => [root, documentArea]));

  function getOuterArea(element: Element): Area {
    const { position } = getComputedStyle(element);
    const isFloating = /fixed|absolute/.test(position) && element instanceof HTMLElement;
    const container = isFloating ? element.offsetParent : getParent(element);
    if (container) return getInnerArea(container);
    const viewport = { left: 0, right: innerWidth, top: 0, bottom: innerHeight };
    return position === 'fixed' ? viewport : documentArea;
  }

  function getInnerArea(element: Element): Area {
    const known = innerAreas.get(element);
    if (known) return known;
    const area = { ...getOuterArea(element) };
    const { display, overflowX, overflowY } = getComputedStyle(element);
    const clipAxis = (overflow: string, low: keyof Area, high: keyof Area) => {
      if (overflow === 'visible' || display === 'inline' || display === 'contents') return;
      const box = element.getBoundingClientRect();
      const [start, end] = [Math.max(area[low], box[low]), Math.min(area[high], box[high])];
      const scrolls = /auto|scroll/.test(overflow) && end - start > 1;
      [area[low], area[high]] = scrolls ? [-Infinity, Infinity] : [start, end];
    };
    clipAxis(overflowX, 'left', 'right');
    clipAxis(overflowY, 'top', 'bottom');
    innerAreas.set(element, area);
    return area;
  }

  function isOutside(element: Element): boolean {
    const [outer, inner] = [getOuterArea(element), getInnerArea(element)];
    if (inner.right - inner.left <= 1 || inner.bottom - inner.top <= 1) return true;
    const { left, right, top, bottom, width, height } = element.getBoundingClientRect();
    if (!width || !height) return false;
    return right <= outer.left || left >= outer.right || bottom <= outer.top || top >= outer.bottom;
  }

  function isErased(element: Element): boolean {
    const { opacity, clip, clipPath, position, scale, transform } = getComputedStyle(element);
    const hasNoArea =
      (position !== 'static' && /^rect\((?:[01]px,? ?){4}\)$/.test(clip)) ||
      /^inset\((?:50|100)%\)$|^circle\(0(?:px|%)?[ )]/.test(clipPath) ||
      scale === '0' ||
      transform.startsWith('matrix(0, 0, 0, 0,');
    return (opacity === '0' || hasNoArea) && !element.getAnimations().some(isRunning);
  }

  function capture(element: Element): ShownNode | undefined {
    const style = getComputedStyle(element);
    if (element.matches('script,style,noscript,template,datalist')) return;
    if (style.display !== 'contents' && !element.checkVisibility()) return;
    // These inputs are often transparent, with a styled substitute beside them.
    const hasSubstitute = element.matches('select,[type=checkbox],[type=radio],[type=file]');
    if (!hasSubstitute && isErased(element)) return;
    const isShown =
      style.visibility === 'visible' && !isOutside(hasSubstitute ? getParent(element) : element);
    const showsText =
      isShown && style.contentVisibility !== 'hidden' && !element.matches('details:not([open])');
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    const nodes = assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes];
    const children = (element.matches('select,textarea,iframe') ? [] : nodes).flatMap(
      (node): ShownNode['children'][number] | [] => {
        if (node instanceof Element) return capture(node) ?? [];
        return showsText && node instanceof Text ? node.data.replace(/\s+/g, ' ') : [];
      },
    );
    if (!isShown && !children.length) return;
    const getAttribute = (name: string) => element.getAttribute(name) ?? '';
    const isControl = element.matches(
      'a[href],button,input,select,textarea,[role=button],[role=link],[role=tab],[role=menuitem]',
    );
    const caption = element.matches('input[type=submit],input[type=button]') ? 'value' : 'alt';
    const [red, green, blue] = (style.color.match(/[\d.]+/g) ?? []).map(Number);
    return {
      tag: element.localName,
      role: getAttribute('role'),
      markup: [...element.classList, getAttribute('id') || getAttribute('data-testid')],
      label: (isControl && getAttribute('aria-label')) || getAttribute(caption),
      isBlock: style.display !== 'inline' || element.localName === 'br',
      isControl,
      isRed: red > 140 && red > 2 * green && red > 1.8 * blue,
      isStruck: style.textDecorationLine === 'line-through',
      isLoading:
        element.matches(
          '[aria-busy=true],progress:indeterminate,[role=progressbar]:not([aria-valuenow])',
        ) ||
        (/(^|[\s_-])(spinner|spin|loader|loading|skeleton)($|[\s_-])/i.test(
          getAttribute('class'),
        ) &&
          element.getAnimations({ subtree: true }).some(isRunning)),
      isLive: element.hasAttribute('aria-live'),
      children,
    };
  }

  const isInErased = (element: Element): boolean =>
    element !== html && (isErased(getParent(element)) || isInErased(getParent(element)));
  return JSON.stringify(roots.map((root) => (!isInErased(root) && capture(root)) || null));
}

/** Returns each match of `locator`, or null for one that is not displayed. */
async function captureAll(locator: Locator, retries = 3): Promise<(ShownNode | null)[]> {
  try {
    return JSON.parse(await locator.evaluateAll(captureInPage));
  } catch (error) {
    // A navigation destroys the execution context.
    if (retries === 0) throw error;
    await locator.page().waitForLoadState('domcontentloaded');
    return captureAll(locator, retries - 1);
  }
}

/** Returns the page with its frames, or the one match of a locator; otherwise null. */
async function captureOne(scope: Scope): Promise<ShownNode | null> {
  if (!('mainFrame' in scope)) {
    const matches = (await captureAll(scope)).filter((match) => match !== null);
    return matches.length === 1 ? matches[0] : null;
  }
  const [root] = await captureAll(scope.locator('body'));
  for (const frame of scope.frames().slice(1)) {
    try {
      if (!(await (await frame.frameElement()).isVisible())) continue;
      const [content] = await captureAll(frame.locator('body'), 0);
      if (content) root?.children.push(content);
    } catch {
      // The frame was detached.
    }
  }
  return root ?? null;
}

const FORMAT_CHARACTERS = /[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;
const isNode = (child: ShownNode | string) => typeof child !== 'string';
const escape = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
const normalize = (text: string) => text.replace(FORMAT_CHARACTERS, '').replace(/\s+/g, ' ').trim();
const toWords = (text: string) =>
  ` ${text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').replace(/[^\p{L}\p{N}]+/gu, ' ')}`.toLowerCase();

/** Returns the text of `root`, with a line for each block. */
function getText(root: ShownNode, { struck = true } = {}): string {
  const join = (node: ShownNode | string): string => {
    if (!isNode(node)) return node;
    const text = node.isStruck && !struck ? ' ' : node.children.map(join).join('');
    return node.isBlock ? `\n${text}\n` : text;
  };
  return join(root).split('\n').map(normalize).filter(Boolean).join('\n');
}

/** Returns each element under `node` as a path: the element, then its ancestors. */
function listPaths(node: ShownNode, ancestors: ShownNode[] = []): ShownNode[][] {
  const path = [node, ...ancestors];
  return [path, ...node.children.filter(isNode).flatMap((child) => listPaths(child, path))];
}

const hasOwnText = ({ children }: ShownNode) =>
  children.some((child) => !isNode(child) && /\p{L}/u.test(child));
const isRow = ({ tag, role }: ShownNode) => tag === 'tr' || role === 'row';

/**
 * Returns the displayed text of `scope`, or null if it is not displayed. `labels` adds the names of
 * controls and images. `from` and `to` keep only the lines between those two headings.
 */
export async function readShownText(scope: Scope, { labels = false, from = '', to = '' } = {}) {
  const root = await captureOne(scope);
  if (!root) return null;
  const lines = getText(root).split('\n');
  if (labels) lines.push(...listPaths(root).flatMap(([{ label }]) => normalize(label) || []));
  const start = from ? lines.indexOf(from) : 0;
  const end = to ? lines.indexOf(to, start + 1) : lines.length;
  return start < 0 || end < 0 ? null : lines.slice(start, end).join('\n');
}

const toSource = (text: string) =>
  escape(normalize(text))
    .replace(/ /g, '\\s+')
    .replace(/['‘’]/g, "['‘’]")
    .replace(/["“”]/g, '["“”]');

/** Matches `text` as one or more whole lines, in any case. */
export const linePattern = (text: string) => new RegExp(`^${toSource(text)}$`, 'imu');

/** Matches `text` as the whole text, in any case. */
export const wholePattern = (text: string) => new RegExp(`^${toSource(text)}$`, 'iu');

/** Matches `text` in any case, but not in a longer word, a different number or a negation. */
export function phrasePattern(text: string): RegExp {
  const word = '(?:(?![\\u0e00-\\u{10ffff}])[\\p{L}\\p{N}_])';
  const minus = `(?<!${word})[-−]`;
  const negator = "\\b(?:not|never|cannot|no longer|nothing|unable to|failed to|nicht|pas)|n['’]t";
  const auxiliary = 'be|been|was|is|has|get|yet|fully|currently|successfully';
  const when = (condition: string, source: string) =>
    new RegExp(condition, 'iu').test(normalize(text)) ? [source] : [];
  const before = [
    `(?:${negator})(?: (?:${auxiliary})){0,3} |\\bno[nt]-`,
    ...when(`^${word}`, word),
    ...when('^\\p{L}', '\\b(?:no|keine?) '),
    ...when('^(?:\\S*ed|sent|paid|found)$', '\\bno(?: \\p{L}+){1,3} '),
    ...when('^[$€£¥]', minus),
    ...when('^[$]', '[a-z]'),
    ...when('^\\d', `\\d[.,'’]|${minus}[$€£¥]?`),
    ...when('^\\d{3}(?!\\d)', `(?<!${word}|[.,:/#])\\d{1,3} `),
  ];
  const after = [...when(`${word}$`, word), ...when('\\d$', "[.,'’]\\d")];
  const end = after.length ? `(?!${after.join('|')})` : '';
  return new RegExp(`(?<!${before.join('|')})${toSource(text)}${end}`, 'iu');
}

/**
 * Returns the number at `{amount}` in the lines that fit `template`, or NaN if none do. Struck-through
 * text is skipped. In `template`, `…` is any text, digits are any digits, and `{sign}` is an optional
 * minus sign or parenthesis. `scale` is the factor that a magnitude suffix in `template` stands for.
 */
export async function readAmount(
  scope: Scope,
  template: string,
  { decimal = '.', scale = 1, threeDecimals = false } = {},
) {
  const root = await captureOne(scope);
  const [before, after] = template
    .split('{amount}')
    .map((part) =>
      escape(part)
        .replace(/ /g, '\\s*')
        .replace(/…/g, '.*?')
        .replace(/\d+/g, '\\d+')
        .replaceAll(escape('{sign}'), '([-−–()])?'),
    );
  const group = `[${decimal === ',' ? '.' : ','}'’ ]`;
  const integer = `\\d{1,3}(?:${group}\\d{2,3})*${group}\\d{3}|\\d+|(?=[${decimal}]\\d)`;
  const number = `(?<digits>${integer})(?:[${decimal}](?<fraction>\\d+))?`;
  const text = root ? getText(root, { struck: false }) : '';
  const match = new RegExp(`^${before}${number}${after}$`, 'm').exec(text);
  const { digits = '', fraction = '0' } = match?.groups ?? {};
  // "1.250" may be grouped digits in another locale.
  if (!match || (fraction.length === 3 && !threeDecimals)) return NaN;
  const sign = match.slice(1).some((capture) => /^[-−–()]$/.test(capture)) ? -1 : 1;
  const value = sign * Number(`0${digits.replace(/\D/g, '')}.${fraction}`) * scale;
  return Number(value.toPrecision(15));
}

const PLACEHOLDER = new RegExp('%PLACEHOLDER%', 'iu');
const SUMMARY = new RegExp('%SUMMARY%', 'iu');

/** Returns the displayed matches of `locator`, without header, placeholder and summary rows. */
async function captureRecords(locator: Locator): Promise<ShownNode[]> {
  const matches = (await captureAll(locator)).filter((match) => match !== null);
  const getCells = (row: ShownNode) => row.children.filter(isNode);
  const isHeader = (row: ShownNode) =>
    isRow(row) && getCells(row).every(({ tag, role }) => tag === 'th' || role === 'columnheader');
  const rows = matches.filter((match) => !isHeader(match));
  return rows.filter((row) => {
    const text = getText(row);
    if (row.isControl) return true;
    if (
      isRow(row) &&
      getCells(row).length === 1 &&
      rows.some((other) => getCells(other).length > 1)
    )
      return false;
    if (!text) return !isRow(row) && row.tag !== 'li';
    const isPlaceholder = rows.length === 1 && PLACEHOLDER.test(text);
    return !isPlaceholder && !(SUMMARY.test(text) && /\d/.test(text));
  });
}

/** Counts the displayed matches of `locator`, without header, placeholder and summary rows. */
export const countShown = async (locator: Locator) => (await captureRecords(locator)).length;

/** Returns the text of each of `rows` that matches `pattern`. */
export const findRowsWith = async (rows: Locator, pattern: RegExp) =>
  (await captureRecords(rows)).map((row) => getText(row)).filter((text) => pattern.test(text));

/** Returns the text of each of `rows` that does not match `pattern`. */
export const findRowsWithout = async (rows: Locator, pattern: RegExp) =>
  (await captureRecords(rows)).map((row) => getText(row)).filter((text) => !pattern.test(text));

/** Returns whether a displayed element's class, id, test id or label ends with the words of `name`. */
export async function hasNamedElement(scope: Scope, name: string) {
  const root = await captureOne(scope);
  if (!root) return null;
  return listPaths(root).some(
    ([node]) =>
      [...node.markup, node.label].some((text) => toWords(text).endsWith(toWords(name))) &&
      (node.isControl || node.isLoading || node.label !== '' || getText(node) !== ''),
  );
}

/** Returns whether the element or its parent is marked as selected, by ARIA or by a class. */
export const isMarkedSelected = (locator: Locator) =>
  locator.evaluate((element) =>
    [element, element.parentElement ?? element].some(
      (candidate) =>
        candidate.matches(
          '[aria-selected=true],[aria-pressed=true],[aria-current]:not([aria-current=false])',
        ) ||
        /(^|[\s_-])(active|selected|checked|current|completed|done)($|\s)/i.test(
          candidate.getAttribute('class') ?? '',
        ),
    ),
  );

const FAILURE = new RegExp('%FAILURE%', 'iu');
const HYPOTHETICAL = new RegExp('%HYPOTHETICAL%', 'iu');
const ERROR_WORDS = new RegExp('%ERROR_WORDS%', 'iu');
const REFUSAL_WORDS = new RegExp('%REFUSAL_WORDS%', 'iu');
const SUCCESS_WORDS = new RegExp('%SUCCESS_WORDS%', 'iu');

/** Classifies the text of the first element of `path`. */
function classifyMessage(path: ShownNode[]): 'error' | 'success' | 'neutral' | undefined {
  const [node] = path;
  const text = getText(node);
  const near = path.slice(0, 4).filter((ancestor) => getText(ancestor).length < 600);
  const hasMarkup = (ancestor: ShownNode, names: string) =>
    new RegExp(`(^|[\\s_-])(${names})($|[\\s_-])`, 'i').test(ancestor.markup.join(' '));
  const hasErrorMarkup = (ancestor: ShownNode) =>
    hasMarkup(ancestor, 'errors?|errorlist|errornote|danger|invalid|negative|failed|failure');
  const isCaption = (ancestor: ShownNode) =>
    ancestor.isControl || (ancestor.tag === 'label' && !hasErrorMarkup(ancestor));
  if (path.slice(0, 3).some(isCaption)) return;
  if (near.some((ancestor) => hasMarkup(ancestor, 'success|positive'))) return 'success';

  const isAlert = near.some(({ role }) => role === 'alert');
  const isNotice =
    isAlert ||
    near.some(
      (ancestor) =>
        ancestor.isLive || hasMarkup(ancestor, 'alert|toast|snackbar|flash|notice|notification'),
    );
  const hasField = (ancestor: ShownNode) =>
    listPaths(ancestor).some(([{ tag }]) => /^(?:input|select|textarea)$/.test(tag));
  const isMarked = near.some((ancestor) => hasErrorMarkup(ancestor) && !hasField(ancestor));
  const isMessage = isNotice || isMarked || near.some(({ role }) => role === 'status');
  const isInRow = path.some(isRow);
  const isInForm = !isInRow && path.some(({ tag }) => tag === 'form');
  const words = toWords(text.normalize('NFKD').replace(/\p{M}/gu, ''));
  const isNegated = /\b(?:not|no|cannot|t|already)\b/.test(words);
  const isBad =
    (ERROR_WORDS.test(words) && !/\b(?:no|without) error\b/.test(words)) ||
    (REFUSAL_WORDS.test(words) && (isNegated || !SUCCESS_WORDS.test(words)));
  const isGood = !isBad && SUCCESS_WORDS.test(words);
  const sentence = text.replace(/^[^\p{L}\p{N}]+/u, '').replaceAll('’', "'");
  const isData = (ancestor: ShownNode) =>
    /^(?:tr|li|article|label|details|code|pre|blockquote|dd)$/.test(ancestor.tag) ||
    /^(?:row|listitem|article|log)$/.test(ancestor.role);
  const isFailureSentence =
    text.length <= 200 && FAILURE.test(sentence) && !HYPOTHETICAL.test(sentence);
  const isError =
    (isMarked && (isNotice || isInForm || isBad) && !isGood) ||
    (isBad && (node.isRed || isAlert || (isMessage && ERROR_WORDS.test(words)))) ||
    (node.isRed && isNotice && !isGood) ||
    (isFailureSentence && !path.slice(0, 4).some(isData));
  if (isError) return 'error';
  if (isGood && isMessage) return 'success';
  return isNotice ? 'neutral' : undefined;
}

/** Returns the text of each displayed message, or only of those of `kind`. */
export async function readMessages(scope: Scope, kind?: 'error' | 'success') {
  const root = await captureOne(scope);
  if (!root) return null;
  const kinds: unknown[] = kind ? [kind] : ['error', 'success', 'neutral'];
  return listPaths(root)
    .filter((path) => hasOwnText(path[0]) && kinds.includes(classifyMessage(path)))
    .map(([node]) => getText(node));
}

const ERROR_TITLE = new RegExp('%ERROR_TITLE%', 'iu');
const LOADING =
  /^(?:loading|(?:loading|saving|processing|fetching|searching)(?: \p{L}+){0,3} ?(?:…|\.\.\.))$/iu;
const STATUS_VALUE = /\b(?:status|state|stage|phase|activity)\W*(?:loading|saving|processing)/i;

/** Returns 'ready', or the reason why an absence proves nothing in `scope`. */
export async function readPageState(scope: Scope, { allowErrorPage = false } = {}) {
  const page = await captureOne('mainFrame' in scope ? scope : scope.page());
  const root = 'mainFrame' in scope ? page : await captureOne(scope);
  if (!page || !root) return 'missing';
  const [paths, text] = [listPaths(page), getText(page)];
  if (!text && !paths.some(([node]) => node.isControl || /^(?:img|canvas|svg)$/.test(node.tag)))
    return 'blank';
  const isAside = ({ tag }: ShownNode) => /^(?:nav|aside|footer|li|tr|article)$/.test(tag);
  const headings = paths.filter((path) => /^h\d$/.test(path[0].tag) && !path.some(isAside));
  const titles = headings.slice(0, 2).map(([heading]) => getText(heading));
  if (text.length < 300) titles.push(text.split('\n')[0]);
  if (!allowErrorPage && titles.some((title) => ERROR_TITLE.test(title))) return 'error page';
  const isValue = (ancestor: ShownNode, node: ShownNode) =>
    /^(?:a|label|dt|dd)$/.test(ancestor.tag) ||
    ((isRow(ancestor) || ancestor.tag === 'li') && getText(ancestor) !== getText(node));
  const isIndicator = ([node, ...ancestors]: ShownNode[]) =>
    node.isLoading ||
    (hasOwnText(node) &&
      LOADING.test(getText(node)) &&
      !STATUS_VALUE.test(text) &&
      ![node, ...ancestors].some((ancestor) => isValue(ancestor, node)));
  return listPaths(root).some(isIndicator) ? 'loading' : 'ready';
}

/** Returns the uncaught exceptions of all tabs, and with `console` their `console.error` calls. */
export async function readScriptErrors(page: Page, { console = false } = {}) {
  const errors: string[] = [];
  for (const tab of page.context().pages()) {
    errors.push(...(await tab.pageErrors({ filter: 'all' })).map(({ message }) => message));
    for (const message of console ? await tab.consoleMessages({ filter: 'all' }) : [])
      if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
        errors.push(message.text());
  }
  return errors;
}

/** Records each line that `page` displays from now on. Call it before the first navigation. */
export async function recordShownText(page: Page) {
  const lines = new Set<string>();
  await page.exposeFunction('reportShownContent', (json: string) => {
    const [root]: (ShownNode | null)[] = JSON.parse(json);
    for (const line of root ? getText(root).split('\n') : []) lines.add(line);
  });
  await page.addInitScript(`{
    const report = () => document.body && reportShownContent((${captureInPage})([document.body]));
    addEventListener('DOMContentLoaded', () => {
      const changes = { subtree: true, childList: true, characterData: true, attributes: true };
      new MutationObserver(report).observe(document, changes);
      report();
    });
  }`);
  return { read: () => [...lines].join('\n') };
}
