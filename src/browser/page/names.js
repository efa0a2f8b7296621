// Accessible names, by the rules that Playwright's `getByRole` follows.

const NAMED_BY_CONTENT =
  parseWordSet(`button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox
  menuitemradio option radio row rowheader switch tab tooltip treeitem`);

/**
 * @typedef {object} NameContext
 * @property {Element} target the element whose name is computed
 * @property {Set<Element>} visited
 * @property {boolean} referenced inside an `aria-labelledby`
 * @property {boolean} withHidden
 */

/** Returns the labels in `root` by control. `element.labels` would search the document for each field. */
const getLabelsByControl = memoizeRead((/** @type {ParentNode} */ root) => {
  /** @type {Map<Element, HTMLLabelElement[]>} */
  const labels = new Map();
  for (const label of root.querySelectorAll('label')) {
    if (label.control) labels.set(label.control, [...(labels.get(label.control) ?? []), label]);
  }
  return labels;
});

/** @param {Element} element */
function getLabelElements(element) {
  return getLabelsByControl(/** @type {Document} */ (element.getRootNode())).get(element) ?? [];
}

/** @param {Element} element @param {string} attribute */
function getReferencedElements(element, attribute) {
  const root = /** @type {Document} */ (element.getRootNode());
  const ids = element.getAttribute(attribute)?.split(/\s+/) ?? [];
  return ids.map((id) => root.getElementById?.(id)).filter((found) => !!found);
}

/** @param {Element} element @param {'::before' | '::after'} pseudo */
function getPseudoElementText(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  const content = style.content;
  if (
    content === 'none' ||
    content === 'normal' ||
    style.display === 'none' ||
    style.visibility === 'hidden'
  )
    return '';
  const tokens = /** @type {string[]} */ (
    content.match(/url\([^)]*\)|"(?:[^"\\]|\\.)*"|\//g) ?? []
  );
  const text = tokens
    .slice(tokens.lastIndexOf('/') + 1)
    .filter((token) => token.startsWith('"'))
    .map((token) =>
      token
        .slice(1, -1)
        .replace(
          /\\([0-9a-f]{1,6}) ?|\\(.)/gi,
          (_, hex, character) => character ?? String.fromCodePoint(parseInt(hex, 16)),
        ),
    )
    .join('');
  return style.display === 'inline' ? text : ` ${text} `;
}

/** @param {Element} element @param {NameContext} context */
function getNameFromContent(element, context) {
  let name = getPseudoElementText(element, '::before');
  for (const child of getChildren(element)) {
    if (child instanceof Text) name += child.data;
    else if (child instanceof Element) {
      const part = getTextAlternative(child, context);
      name += getStyle(child).display !== 'inline' || child.localName === 'br' ? ` ${part} ` : part;
    }
  }
  return name + getPseudoElementText(element, '::after');
}

/** @param {Element[]} sources @param {NameContext} context */
function getNameFromElements(sources, context) {
  const getSourceName = (/** @type {Element} */ source) =>
    getTextAlternative(source, {
      ...context,
      withHidden: context.withHidden || isHiddenFromRoles(source),
    });
  return sources.map(getSourceName).filter(Boolean).join(' ');
}

/** Returns the text that the field `element` contributes to an ancestor's name. @param {Element} element */
function getEmbeddedValue(element) {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => option.text).join(' ');
  const role = getRole(element);
  if (!['textbox', 'combobox', 'spinbutton', 'slider'].includes(role)) return null;
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)
    return element.value;
  return role === 'textbox' ? element.textContent : (element.getAttribute('aria-valuenow') ?? '');
}

/** Returns the name from HTML labels, attributes or captions, or null. @param {Element} element @param {NameContext} context */
function getNativeName(element, context) {
  const title = element.getAttribute('title') ?? '';
  if (element instanceof HTMLInputElement && ['button', 'submit', 'reset'].includes(element.type)) {
    return element.value.trim() || { submit: 'Submit', reset: 'Reset' }[element.type] || title;
  }
  const tag = element.localName;
  if (['input', 'textarea', 'select', 'button', 'output'].includes(tag) && !context.referenced) {
    const labels = getLabelElements(element);
    if (labels.length) return getNameFromElements(labels, context);
    if (element.matches('input[type=image]'))
      return element.getAttribute('alt') || title || 'Submit';
    if (tag !== 'button') return title || (element.getAttribute('placeholder') ?? '');
  }
  if (tag === 'img' || tag === 'area') return element.getAttribute('alt')?.trim() || title;
  const captionTag =
    element instanceof SVGElement
      ? 'title'
      : { fieldset: 'legend', figure: 'figcaption', table: 'caption' }[tag];
  const caption =
    captionTag && [...element.children].find((child) => child.localName === captionTag);
  return caption ? getNameFromElements([caption], context) : null;
}

/** @param {Element} element @param {NameContext} context @returns {string} */
function getTextAlternative(element, context) {
  if (context.visited.has(element) || UNRENDERED_TAGS.has(element.localName)) return '';
  const isTarget = element === context.target;
  if (!isTarget && !context.withHidden && isHiddenFromRoles(element)) return '';
  if (!context.referenced && element.hasAttribute('aria-labelledby')) {
    const name = getNameFromElements(getReferencedElements(element, 'aria-labelledby'), {
      ...context,
      referenced: true,
    });
    if (name) return name;
  }
  context.visited.add(element);
  const explicitName =
    (isTarget ? null : getEmbeddedValue(element)) ??
    (element.getAttribute('aria-label')?.trim() || getNativeName(element, context));
  if (explicitName !== null) return explicitName;
  if (
    !isTarget ||
    context.referenced ||
    NAMED_BY_CONTENT.has(getRole(element)) ||
    element.localName === 'summary'
  ) {
    const content = getNameFromContent(element, context);
    if (isTarget ? content.trim() : content) return content;
  }
  return element.getAttribute('title') ?? '';
}

/** Returns the accessible name of `target`. A hidden element gets the name that it has when shown. */
const getAccessibleName = memoizeRead((/** @type {Element} */ target) =>
  normalizeWhitespace(
    getTextAlternative(target, {
      target,
      visited: new Set(),
      referenced: false,
      withHidden: isHiddenFromRoles(target),
    }),
  ),
);
