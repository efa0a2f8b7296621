// Resolves a locator to the elements that Playwright would find.

/**
 * @typedef {object} Part see `trace::Part`
 * @property {string} by
 * @property {string} [role]
 * @property {string} [name]
 * @property {string} [text]
 * @property {boolean} [exact]
 * @property {string} [id]
 * @property {string} [selector]
 * @property {Part[]} [inner]
 * @property {number} [index]
 */

/** @param {string | undefined} expected @param {boolean | undefined} exact @returns {(actual: string) => boolean} */
function createTextMatcher(expected, exact) {
  const normalized = normalizeWhitespace(expected ?? '');
  const lower = normalized.toLowerCase();
  return exact
    ? (actual) => actual === normalized
    : (actual) => actual.toLowerCase().includes(lower);
}

/** @param {Element} element */
function getLabelTexts(element) {
  const referenced = getReferencedElements(element, 'aria-labelledby');
  if (referenced.length) return referenced.map(getText);
  const ariaLabel = element.getAttribute('aria-label')?.trim();
  return ariaLabel ? [normalizeWhitespace(ariaLabel)] : getLabelElements(element).map(getText);
}

/** Returns the innermost elements in `root` whose text matches `part`. @param {ParentNode} root @param {Part} part */
function findByText(root, part) {
  const isMatch = createTextMatcher(part.text, part.exact);
  const containsText = createTextMatcher(part.text, false);
  /** @type {Element[]} */
  const found = [];
  /** @param {Element} element */
  function visitElement(element) {
    if (!containsText(getText(element))) return;
    const children = [...element.children, ...(element.shadowRoot?.children ?? [])];
    // Playwright does not match a host by text that is directly in its shadow root.
    const isInShadow =
      !!element.shadowRoot && isMatch(normalizeWhitespace(getRawText(element.shadowRoot)));
    if (
      isMatch(getText(element)) &&
      !isInShadow &&
      !children.some((child) => isMatch(getText(child)))
    )
      found.push(element);
    children.forEach(visitElement);
  }
  const top = root instanceof Element ? root : document.documentElement;
  if (top) visitElement(top);
  return found;
}

/** Returns the runs of text directly in `element`, as Playwright's `text="..."` compares them. @param {Element} element */
function getOwnTexts(element) {
  const runs = [''];
  for (const child of element.childNodes) {
    if (child instanceof Text) runs[runs.length - 1] += child.data;
    else if (!(child instanceof Comment)) runs.push('');
  }
  return runs.map(normalizeWhitespace).filter(Boolean);
}

/** @param {ParentNode} root @param {Part} part @returns {Iterable<Element>} */
function findDescendants(root, part) {
  if (part.by === 'text') return findByText(root, part);
  if (part.by === 'own_text') {
    const elements = [...(root instanceof Element ? [root] : []), ...getDescendants(root)];
    return elements.filter((element) => getOwnTexts(element).includes(part.text ?? ''));
  }
  const childSelector = part.selector?.match(/^:scope > (.+)/)?.[1];
  if (childSelector) return [...root.children].filter((child) => child.matches(childSelector));
  const isMatch = createTextMatcher(part.name ?? part.text, part.exact);
  const attribute = { placeholder: 'placeholder', title: 'title', alt_text: 'alt' }[part.by];
  return Iterator.from(getDescendants(root)).filter((element) => {
    if (attribute) {
      const value = element.getAttribute(attribute);
      return value !== null && (part.exact ? value === part.text : isMatch(value));
    }
    switch (part.by) {
      case 'role':
        return (
          getRole(element) === part.role &&
          !isHiddenFromRoles(element) &&
          (part.name === undefined || isMatch(getAccessibleName(element)))
        );
      case 'label':
        return getLabelTexts(element).some(isMatch);
      case 'test_id':
        return element.getAttribute('data-testid') === part.id;
      default:
        return element.matches(part.selector ?? '');
    }
  });
}

/**
 * Yields the matches of `parts` lazily, so that a caller can stop early on a large page.
 * @param {Part[]} parts @param {ParentNode[]} [roots] @returns {IteratorObject<Element>}
 */
function iterateMatches(parts, roots = [document]) {
  /** @type {IteratorObject<Element>} */
  let found = /** @type {Element[]} */ (roots).values();
  for (const part of parts) {
    if (part.by === 'has_text') {
      const isMatch = createTextMatcher(part.text, false);
      found = found.filter((element) => isMatch(getText(element)));
    } else if (part.by === 'has' || part.by === 'has_not') {
      const isNegated = part.by === 'has_not';
      found = found.filter(
        (element) => iterateMatches(part.inner ?? [], [element]).next().done === isNegated,
      );
    } else if (part.by === 'visible') {
      found = found.filter(isVisible);
    } else if (part.by === 'nth') {
      found = [found.toArray().at(part.index ?? 0)].values().filter((element) => !!element);
    } else {
      const seen = new Set();
      found = found
        .flatMap((root) => findDescendants(root, part))
        .filter((element) => !seen.has(element) && seen.add(element));
    }
  }
  return found;
}

/** @param {Part[]} parts @param {ParentNode[]} [roots] */
const resolveLocator = (parts, roots) => iterateMatches(parts, roots).toArray();

/** The locator that the previous command generated, with its element. @type {{element: Element, serialized: string, revision: number} | null} */
let cachedLocator = null;

/** Serializes `parts` with a fixed key order. @param {Part[]} parts */
const serializeLocator = (parts) =>
  JSON.stringify(parts, [
    'by',
    'role',
    'name',
    'text',
    'exact',
    'id',
    'selector',
    'inner',
    'index',
  ]);

/** Caches that `parts` resolves to `element`, since the next command usually inspects it. @param {Element} element @param {Part[]} parts */
function cacheLocator(element, parts) {
  const isCacheable =
    element.getRootNode() === document && parts.every((part) => part.by !== 'nth');
  cachedLocator = isCacheable
    ? { element, serialized: serializeLocator(parts), revision: getRevision() }
    : null;
  return parts;
}

/** Returns the state that assertions read: see `browser::ElementState`. @param {Part[]} parts */
function inspectLocator(parts) {
  const cacheHit =
    cachedLocator?.revision === getRevision() &&
    cachedLocator.serialized === serializeLocator(parts) &&
    cachedLocator;
  const found = cacheHit ? [cacheHit.element] : resolveLocator(parts);
  const [element] = found;
  if (found.length !== 1) return { count: found.length };
  const isField = element.matches('input,textarea,select');
  return {
    count: 1,
    id: getElementId(element),
    origin: window.origin,
    password: element.matches('input[type=password]'),
    visible: isVisible(element),
    text: getText(element),
    value: isField ? /** @type {HTMLInputElement} */ (element).value : undefined,
    selected_options:
      element instanceof HTMLSelectElement
        ? [...element.selectedOptions].map((option) => normalizeWhitespace(option.label))
        : [],
    checked: getCheckedState(element),
    enabled: !isDisabled(element),
    focused: element === getFocusedElement(),
    editable: !isDisabled(element) && !element.matches('[readonly],[aria-readonly=true]'),
  };
}
