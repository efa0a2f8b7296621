// DOM traversal, element ids, text and visibility.

/** The settings that Rust passes to `initialize`. */
const settings = {
  channel: '',
  binding: '',
  /** @type {{kind: 'click' | 'type' | 'shortcut', words: string, text: string}[]} */
  rules: [],
  /** @type {string[]} */
  trustedOrigins: [],
  /** @type {Record<'keys' | 'protocol' | 'reads' | 'writes', string[]> | null} */
  socketVocabulary: null,
};

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();

/** @type {WeakMap<Element, number>} */
const idsByElement = new WeakMap();
/** @type {Map<number, Element>} */
const elementsById = new Map();
let lastId = 0;

/** @param {Element} element */
function getElementId(element) {
  let id = idsByElement.get(element);
  if (id === undefined) idsByElement.set(element, (id = ++lastId));
  elementsById.set(id, element);
  return id;
}

/** @param {number} id */
function getElementById(id) {
  const element = elementsById.get(id);
  return element?.isConnected ? element : null;
}

/** Releases detached elements. A reattached one keeps its id. @param {number} nodeCount how many nodes the page has now */
function releaseDetached(nodeCount) {
  if (elementsById.size < 2 * nodeCount) return;
  for (const [id, element] of elementsById) if (!element.isConnected) elementsById.delete(id);
}

/** @type {Map<unknown, unknown>[]} */
const readCaches = [];

/**
 * @template K, V
 * @param {(key: K) => V} read
 * @param {Map<K, V>} cache
 * @returns {(key: K) => V}
 */
function memoize(read, cache) {
  return (key) => {
    let value = cache.get(key);
    if (value === undefined) cache.set(key, (value = read(key)));
    return value;
  };
}

/**
 * Memoizes `read` until the next `clearCaches`.
 * @template K, V
 * @param {(key: K) => V} read
 */
function memoizeRead(read) {
  /** @type {Map<K, V>} */
  const cache = new Map();
  readCaches.push(cache);
  return memoize(read, cache);
}

/** Call it whenever the page's scripts may have run since the last DOM read. */
function clearCaches() {
  for (const cache of readCaches) cache.clear();
}

const getStyle = memoizeRead((/** @type {Element} */ element) => getComputedStyle(element));

/** Normalizes the whitespace in `text` as Playwright does. @param {string} text */
function normalizeWhitespace(text) {
  return text
    .replace(/[\u200b\u00ad]/g, '')
    .trim()
    .replace(/\s+/g, ' ');
}

/** @param {Element} element */
function getShadowRoot(element) {
  return element.shadowRoot ?? closedRoots.get(element) ?? null;
}

/** Returns the parent of `element` in the flat tree. @param {Element} element @returns {Element | null} */
function getParent(element) {
  const parent = element.assignedSlot ?? element.parentNode;
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

/** Returns `element`, then its ancestors. @param {Element | null} element */
function getAncestorChain(element) {
  const ancestorChain = [];
  for (let current = element; current; current = getParent(current)) ancestorChain.push(current);
  return ancestorChain;
}

/** Returns the children of `element` in the flat tree. @param {Element} element @returns {Node[]} */
function getChildren(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (assigned.length) return assigned;
  const children = [];
  for (let child = (getShadowRoot(element) ?? element).firstChild; child; child = child.nextSibling)
    children.push(child);
  return children;
}

/** Returns every element below `root`, including those in open shadow roots. @type {(root: ParentNode) => Element[]} */
const getDescendants = memoizeRead((/** @type {ParentNode} */ root) => {
  const lightElements = [...root.querySelectorAll('*')];
  const hosts = (root instanceof Element ? [root, ...lightElements] : lightElements).filter(
    (element) => element.shadowRoot,
  );
  return lightElements.concat(
    hosts.flatMap((host) => getDescendants(/** @type {ShadowRoot} */ (host.shadowRoot))),
  );
});

const UNRENDERED_TAGS = new Set(['script', 'style', 'noscript', 'template', 'head']);

/** Returns the text of `root` as Playwright's text locators and assertions read it. @type {(root: Element | ShadowRoot) => string} */
const getRawText = memoizeRead((/** @type {Element | ShadowRoot} */ root) => {
  if (root instanceof Element && UNRENDERED_TAGS.has(root.localName)) return '';
  if (root instanceof HTMLInputElement)
    return ['submit', 'button'].includes(root.type) ? root.value : '';
  let text = '';
  for (let child = root.firstChild; child; child = child.nextSibling) {
    if (child instanceof Text) text += child.data;
    else if (child instanceof Element) text += getRawText(child);
  }
  return root instanceof Element && root.shadowRoot ? text + getRawText(root.shadowRoot) : text;
});

const getText = memoizeRead((/** @type {Element} */ element) =>
  normalizeWhitespace(getRawText(element)),
);

/** Returns the rendered text of `node`. @param {Node} node */
function getVisibleText(node) {
  if (node instanceof Text) return normalizeWhitespace(node.data);
  if (!(node instanceof Element) || !isVisible(node)) return '';
  return normalizeWhitespace(
    node instanceof HTMLElement ? node.innerText : (node.textContent ?? ''),
  );
}

/** Whether `element` is visible by Playwright's definition. @param {Element} element @returns {boolean} */
function isVisible(element) {
  const style = getStyle(element);
  if (style.display === 'contents') {
    return getChildren(element).some((child) =>
      child instanceof Element
        ? isVisible(child)
        : child instanceof Text && child.data.trim() !== '',
    );
  }
  if (!element.checkVisibility() || style.visibility !== 'visible') return false;
  const box = element.getBoundingClientRect();
  return box.width > 0 && box.height > 0;
}

/** Returns the innermost element at the viewport point (`x`, `y`). @param {number} x @param {number} y */
function getElementAtPoint(x, y) {
  let found = document.elementFromPoint(x, y);
  for (;;) {
    const root = found && getShadowRoot(found);
    // Over slotted text, the topmost element is the host, and the next one renders the text.
    const [first, second] = root?.elementsFromPoint(x, y) ?? [];
    const inner = first === found ? second : first;
    if (!inner || inner.getRootNode() !== root) return found;
    found = inner;
  }
}

function getFocusedElement() {
  let found = document.activeElement;
  for (let inner; found && (inner = getShadowRoot(found)?.activeElement);) found = inner;
  return found;
}
