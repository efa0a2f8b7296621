// The script that applies one mutation inside a page.

/**
 * @typedef {object} PageMutation
 * @property {'remove' | 'rename' | 'disable' | 'hide-text'} operation `disable` swallows the element's events
 * @property {string} name the text or accessible name of the elements to change
 * @property {string} [replacement] the new name, for `rename`
 * @property {string} [record] limits the change to the row that has this text
 * @property {boolean} [isRecord] `name` identifies a row, and `remove` takes the whole row
 */

export const REPORT_PATH = '/knockout-report/';

/**
 * Runs in the page, before its own scripts. It reports `applied` once an element is changed, and
 * `activated` if a renamed element is clicked or typed into.
 * @param {PageMutation} mutation
 * @param {string} reportPath
 */
function mutatePage({ operation, name, replacement = '', record, isRecord }, reportPath) {
  const ATTRIBUTES = ['aria-label', 'placeholder', 'title', 'alt', 'data-tooltip-content'];
  const CONTROLS = 'a, button, label, summary, option, [role=button], [role=option], [role=tab]';
  const ROWS = 'tr, li, [role=row], [role=listitem]';
  /** @type {Set<Document | ShadowRoot>} */
  const roots = new Set();
  /** @type {Set<EventTarget>} */
  const mutated = new Set();
  const reported = new Set();

  /** @param {string | null} text */
  const normalize = (text) =>
    (text ?? '')
      .replace(/\s+/g, ' ')
      .replace(/^[ +]+|[ :*…]+$/g, '')
      .toLowerCase();

  /** @param {string} event */
  function reportOnce(event) {
    if (reported.has(event)) return;
    reported.add(event);
    const request = new XMLHttpRequest();
    request.open('GET', reportPath + event, false);
    request.send();
  }

  /** @param {Element} element */
  const getNameAttributes = (element) =>
    [...ATTRIBUTES, ...(element.matches('[type=submit], [type=button]') ? ['value'] : [])].filter(
      (attribute) => normalize(element.getAttribute(attribute)) === normalize(name),
    );

  // A record is renamed wherever its name is a word, as in its email address.
  const nameAsWord = new RegExp(`(?<![\\p{L}\\d])${RegExp.escape(name)}(?![\\p{L}\\d])`, 'gu');
  const isRecordRename = isRecord && operation === 'rename';

  /** @param {Element} element */
  const getNameNodes = (element) =>
    [...element.childNodes].filter(
      (node) =>
        node instanceof Text &&
        (isRecordRename ? node.data.match(nameAsWord) : normalize(node.data) === normalize(name)),
    );

  /** @param {Element} element @param {string} text */
  const containsText = (element, text) => normalize(element.textContent).includes(normalize(text));

  /** @param {Element[]} elements @param {string} text */
  const findInnermost = (elements, text) =>
    elements.filter(
      (element) =>
        containsText(element, text) &&
        ![...element.children].some((child) => containsText(child, text)),
    );

  /** @param {Element[]} elements */
  function findTargets(elements) {
    if (operation === 'hide-text') return findInnermost(elements, name);
    const named = elements.filter(
      (element) => getNameNodes(element).length + getNameAttributes(element).length > 0,
    );
    if (!record) return named;
    const rows = findInnermost(elements, record).map(
      (element) => element.closest(ROWS) ?? element.parentElement,
    );
    return named.filter((element) => rows.some((row) => row?.contains(element)));
  }

  /** @param {Element} element */
  function mutateElement(element) {
    const isText = operation === 'hide-text';
    const owner = (!isText && element.closest(isRecord ? ROWS : CONTROLS)) || element;
    const field = owner instanceof HTMLLabelElement ? owner.control : null;
    for (const part of field ? [owner, field] : [owner]) {
      mutated.add(part);
      if (operation !== 'remove' && !isText) continue;
      if (part instanceof HTMLOptionElement) part.remove();
      else if (part instanceof HTMLElement) part.style.setProperty('display', 'none', 'important');
    }
    if (operation === 'rename') {
      for (const node of getNameNodes(element)) {
        node.nodeValue = isRecordRename
          ? `${node.nodeValue}`.replace(nameAsWord, replacement)
          : replacement;
      }
      for (const key of getNameAttributes(element)) element.setAttribute(key, replacement);
    }
    if (operation !== 'disable') reportOnce('applied');
  }

  const observer = new MutationObserver(() => {
    const selector = ':not(html, head, head *, body, script, style, template)';
    findTargets([...roots].flatMap((root) => [...root.querySelectorAll(selector)])).forEach(
      mutateElement,
    );
    observer.takeRecords();
  });

  /** @template {Document | ShadowRoot} Root @param {Root} root */
  function observeRoot(root) {
    roots.add(root);
    const attributeFilter = [...ATTRIBUTES, 'value'];
    observer.observe(root, {
      subtree: true,
      childList: true,
      characterData: true,
      attributeFilter,
    });
    return root;
  }

  observeRoot(document);
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    return observeRoot(attachShadow.call(this, options));
  };

  for (const type of ['mousedown', 'mouseup', 'click', 'dblclick', 'input']) {
    const handleEvent = (/** @type {Event} */ event) => {
      if (!event.composedPath().some((target) => mutated.has(target))) return;
      if (operation === 'rename') reportOnce('activated');
      if (operation !== 'disable') return;
      event.preventDefault();
      event.stopImmediatePropagation();
      reportOnce('applied');
    };
    addEventListener(type, handleEvent, true);
  }
}

/**
 * Returns `html` with the script that applies `mutation`. The script is ASCII, so that it suits any encoding.
 * @param {string} html
 * @param {PageMutation} mutation
 */
export function injectMutation(html, mutation) {
  const call = `(${mutatePage})(${JSON.stringify(mutation)}, '${REPORT_PATH}')`.replace(
    /[^\0-\x7f]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const prologue =
    /^\s*(<!doctype[^>]*>)?\s*(<html[^>]*>)?\s*(<head[^>]*>)?\s*(<meta charset[^>]*>)?/i;
  return html.replace(prologue, (start) => `${start}<script>${call}</script>`);
}
