// Reads computed styles. They are most of a snapshot's cost, so the rows of a long list share one
// read.

/**
 * @typedef {object} StyleInfo
 * @property {NodeAttributes} attributes the attributes that derive from markup and style
 * @property {boolean} isShown
 * @property {boolean} hasAnchor
 * @property {boolean} isUnrendered its whole subtree is not rendered
 * @property {boolean} isWidget
 * @property {boolean} hasClickHint it may be clickable without a listener
 * @property {boolean} mayScroll
 * @property {boolean} maySpin its markup suggests a loading indicator
 * @property {ReturnType<typeof readConcealingStyle>} [concealing] absent if it is not rendered
 * @property {CSSStyleDeclaration} style
 * @property {{struck: boolean, red: boolean}} [textStyle]
 * @property {boolean} [isNamedByText] its accessible name is just its text
 * @property {RowStyleCache[]} childCaches one cache for each child index
 */
/** The style information at one position in a list's rows, by markup signature. @typedef {Map<string, StyleInfo>} RowStyleCache */

/** The number of rows whose styles are read individually. */
const MAX_UNCACHED_ROWS = 100;
const SCROLLABLE_OVERFLOW = parseWordSet('auto scroll');
const ERROR_CLASS =
  /(^|[\s_-])(error|errors|errorlist|errornote|danger|invalid|negative|failed|failure)($|[\s_-])/i;
const MESSAGE_CLASS =
  /(^|[\s_-])(alert|toast|snackbar|flash|notice|notification|success|messagelist)($|[\s_-])/i;
const SPINNER_CLASS = /(^|[\s_-])(spinner|spin|loader|loading|skeleton)($|[\s_-])/i;
const MARKED_CLASS = /(^|[\s_-])(active|selected|checked|current|completed|done)($|\s)/i;
const MARKED_SELECTOR =
  '[aria-selected=true],[aria-pressed=true],[aria-current]:not([aria-current=false])';
/** Attributes whose values differ between rows, and that style sheets do not select on. */
const ROW_SPECIFIC_ATTRIBUTES = parseWordSet(
  'alt aria-label datetime href onclick src title value',
);

/** @param {Element} element @param {NodeAttributes} attributes */
function describeMarkup(element, attributes) {
  const classes = element.getAttribute('class');
  if (classes) attributes.classes = classes.slice(0, 200);
  const markup = `${classes ?? ''} ${element.getAttribute('id') ?? ''}`;
  if (ERROR_CLASS.test(markup)) attributes.error = true;
  if (MESSAGE_CLASS.test(markup) || element.hasAttribute('aria-live')) attributes.message = true;
  if ((classes && MARKED_CLASS.test(classes)) || element.matches(MARKED_SELECTOR))
    attributes.marked = true;
  if (element.matches(':modal,[aria-modal=true]')) attributes.modal = true;
  if (element.matches('[aria-busy=true]')) attributes.busy = true;
}

/** @param {Element} element @param {boolean} isParentUnrendered @returns {StyleInfo} */
function readStyleInfo(element, isParentUnrendered) {
  const style = getStyle(element);
  const { display, position } = style;
  const isUnrendered =
    isParentUnrendered ||
    display === 'none' ||
    (display !== 'contents' && !element.checkVisibility());
  const block = display !== 'inline' || element.localName === 'br';
  const isShown = !isUnrendered && style.visibility === 'visible';
  /** @type {NodeAttributes} */
  const attributes = { tag: element.localName };
  if (!isShown) attributes.hidden = true;
  if (block) attributes.block = true;
  if (position === 'fixed' || position === 'absolute') attributes.floating = true;
  const hasMarkup = element.hasAttributes();
  if (hasMarkup) describeMarkup(element, attributes);
  const role = getRole(element);
  if (role) attributes.role = role;
  if (role === 'progressbar' && element.matches(':not(progress,[aria-valuenow]),:indeterminate'))
    attributes.spinner = true;
  const widget = isWidget(element);
  return {
    attributes,
    isShown,
    hasAnchor: hasMarkup && element.matches('[id],[data-testid]'),
    isUnrendered,
    isWidget: widget,
    hasClickHint:
      !widget &&
      (style.cursor === 'pointer' || (hasMarkup && element.matches('[onclick],[draggable=true]'))),
    mayScroll: block && SCROLLABLE_OVERFLOW.has(style.overflowY),
    maySpin: isShown && SPINNER_CLASS.test(String(attributes.classes)),
    concealing: isUnrendered ? undefined : readConcealingStyle(style, block, position !== 'static'),
    style,
    childCaches: [],
  };
}

/** Returns a string that is equal for elements with the same template and state. @param {Element} element */
function getMarkupSignature(element) {
  let markup = element.localName;
  if (!element.hasAttributes()) return markup;
  for (const name of element.getAttributeNames()) {
    const value = ROW_SPECIFIC_ATTRIBUTES.has(name) ? '' : (element.getAttribute(name) ?? '');
    markup += ` ${name}=${name === 'class' || name === 'style' ? value : value.replace(/\d+/g, '')}`;
  }
  return markup;
}

const VISIBILITY_OPTIONS = { visibilityProperty: true };

/** @param {Element} element @param {boolean} isParentUnrendered @param {RowStyleCache | undefined} rowCache */
function getStyleInfo(element, isParentUnrendered, rowCache) {
  if (!rowCache) return readStyleInfo(element, isParentUnrendered);
  const markup = getMarkupSignature(element);
  let styleInfo = rowCache.get(markup);
  if (!styleInfo) rowCache.set(markup, (styleInfo = readStyleInfo(element, isParentUnrendered)));
  // A widget's visibility decides whether it is clicked, so it must not come from another row.
  else if (styleInfo.isWidget && element.checkVisibility(VISIBILITY_OPTIONS) !== styleInfo.isShown)
    return readStyleInfo(element, isParentUnrendered);
  return styleInfo;
}

/** Whether `color` is red. Many pages mark an error by color alone. */
const isRed = memoizeRead((/** @type {string} */ color) => {
  const [red, green, blue] = (color.match(/[\d.]+/g) ?? []).map(Number);
  return red > 140 && red > 2 * green && red > 1.8 * blue;
});

/** Whether `element` is struck through. `text-decoration` applies to descendants, but is not inherited. @type {(element: Element) => boolean} */
const isStruck = memoizeRead((/** @type {Element} */ element) => {
  const parent = getParent(element);
  return getStyle(element).textDecorationLine === 'line-through' || (!!parent && isStruck(parent));
});

/** @param {Element} element @param {StyleInfo} styleInfo */
function getTextStyle(element, styleInfo) {
  const { style } = styleInfo;
  return (styleInfo.textStyle ??= {
    struck: isStruck(element),
    red: isRed(style.color),
  });
}

/** @param {Element} control @param {StyleInfo} styleInfo */
function getRowControlName(control, styleInfo) {
  if (control.firstElementChild) return getAccessibleName(control);
  const text = normalizeWhitespace(control.textContent ?? '');
  styleInfo.isNamedByText ??=
    !!text &&
    getAccessibleName(control) === text &&
    !control.matches('[aria-label],[aria-labelledby],[id]');
  return styleInfo.isNamedByText && text ? text : getAccessibleName(control);
}
