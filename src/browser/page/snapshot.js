// Serializes the page as a flat list of nodes: see `page::Snapshot`.

/** @typedef {Record<string, unknown>} NodeAttributes see `page::NodeAttributes` */
/** @typedef {{parent: number, element: Element | null, attributes: NodeAttributes, text: string}} PageNode */

const MAX_NODES = 1_000_000;
const KEPT_WHEN_EMPTY = parseWordSet('td th iframe frame canvas');
/** Elements whose children are omitted. */
const LEAF_TAGS = parseWordSet('select textarea iframe');
const IRREGULAR_WHITESPACE = /[^\S ]| {2}|[\u200b\u00ad]/;
const NAMED_CONTAINERS = parseWordSet(
  'alertdialog dialog form grid group img list menu navigation radiogroup region table tabpanel',
);

/** Elements that intercepted a click. They are included even if empty, as a backdrop is. @type {WeakSet<Element>} */
const coveringElements = new WeakSet();

/** These inputs are often transparent, with a styled substitute beside them. */
const SUBSTITUTED_INPUTS = 'select,[type=checkbox],[type=radio],[type=file]';

/** @param {Element} element @param {NodeAttributes} node */
function describeField(element, node) {
  if (element instanceof HTMLSelectElement) {
    node.options = [...element.options]
      .filter((option) => !option.disabled)
      .map((option) => normalizeWhitespace(option.label));
    node.chosen = [...element.selectedOptions].map((option) => normalizeWhitespace(option.label));
    node.multiple = element.multiple;
  } else if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    node.input = element.type;
    if (element.type === 'radio') node.group = element.name;
    node.value = element.value;
    if (element.readOnly) node.readonly = true;
    if (
      element.matches('[min],[max],[step],[pattern],[minlength],[maxlength],[aria-describedby]')
    ) {
      const [min, max, step, pattern] = ['min', 'max', 'step', 'pattern'].map(
        (name) => element.getAttribute(name) ?? '',
      );
      const [minLength, maxLength] = [element.minLength, element.maxLength].map((length) =>
        length < 0 ? null : length,
      );
      const hint = getReferencedElements(element, 'aria-describedby').map(getVisibleText).join(' ');
      node.limits = { min, max, step, pattern, shortest: minLength, longest: maxLength, hint };
    }
  } else if (element instanceof HTMLElement) {
    node.value = element.innerText.trim();
  }
  if (acceptsText(element)) node.textual = true;
  if (keyListenerTargets.has(element)) node.keyed = true;
  if (element.matches('[required],[aria-required=true]')) node.required = true;
  if (element.hasAttribute('required')) node.demanded = true;
  if (element.matches('[aria-invalid=true]')) node.invalid = true;
  node.placeholder =
    element.getAttribute('placeholder') ?? element.getAttribute('data-placeholder') ?? undefined;
}

/** @param {Element} element @param {NodeAttributes} node */
function describeControl(element, node) {
  const isField = element.matches(FIELDS) || isEditingHost(element);
  node.control = true;
  node.tooltip = getTooltip(element) || undefined;
  node.hints = getMarkupHints(element);
  node.checked = getCheckedState(element);
  if (isField) describeField(element, node);
  if (isField || node.checked !== undefined || ['combobox', 'slider'].includes(getRole(element))) {
    if (!getLabelElements(element).length && !element.hasAttribute('aria-labelledby'))
      node.nearby = getNearbyLabel(element);
  }
  const unassociatedLabel =
    isWidget(element) || element.localName === 'a' ? '' : getUnassociatedLabel(element);
  if (unassociatedLabel) Object.assign(node, { nearby: unassociatedLabel, expanded: false });
  if (isDisabled(element)) node.disabled = true;
  if (element instanceof HTMLAnchorElement && element.href) node.href = element.href;
  if (submitsForm(element)) node.submits = true;
  if (element.hasAttribute('aria-valuenow')) node.value = element.getAttribute('aria-valuenow');
  if (element.matches('[aria-haspopup]:not([aria-haspopup=false]),[aria-expanded],summary')) {
    node.expanded = element.matches('[aria-expanded=true],[open] > summary');
  }
  if (element === getFocusedElement()) node.focused = true;
}

function hashStorage() {
  let hash = 0;
  try {
    const text = JSON.stringify([localStorage, sessionStorage, document.cookie]).slice(0, 100_000);
    for (let index = 0; index < text.length; index += 1)
      hash = (hash * 31 + text.charCodeAt(index)) | 0;
  } catch {
    // A sandboxed frame has no storage.
  }
  return hash;
}

/**
 * Returns the attributes in `styleInfo` and those specific to `element`. Shared ones are copied on
 * write.
 * @param {Element} element @param {StyleInfo} styleInfo @param {boolean} isInRow `styleInfo` is shared with other rows
 * @param {boolean} isConcealed @param {Exposure} exposure
 */
function getNodeAttributes(element, styleInfo, isInRow, isConcealed, exposure) {
  let { attributes } = styleInfo;
  const getWritable = () =>
    (attributes = isInRow && attributes === styleInfo.attributes ? { ...attributes } : attributes);
  if (isConcealed) getWritable().concealed = true;
  if (exposure === 'erased') getWritable().erased = true;
  if (styleInfo.maySpin && element.getAnimations({ subtree: true }).some(isRunning))
    getWritable().spinner = true;
  if (styleInfo.mayScroll) getWritable().scrolls = element.scrollHeight > element.clientHeight + 1;
  if (styleInfo.hasAnchor)
    getWritable().anchor = element.getAttribute('id') ?? element.getAttribute('data-testid');
  if (
    styleInfo.isWidget ||
    ((styleInfo.hasClickHint || clickListenerTargets.has(element)) && isLikelyClickable(element))
  ) {
    getWritable().name = isInRow
      ? getRowControlName(element, styleInfo)
      : getAccessibleName(element);
    describeControl(element, attributes);
    if (attributes.hidden) attributes.name ||= getText(element).slice(0, MAX_LABEL_LENGTH);
    if (element.matches(FIELDS) && (!isVisible(element) || isBackingInput(element)))
      attributes.hidden = true;
    if (attributes.checked !== undefined && getClickTarget(element) !== element)
      attributes.hidden = false;
  } else if (NAMED_CONTAINERS.has(/** @type {string} */ (attributes.role))) {
    getWritable().name = getAccessibleName(element);
  }
  if (attributes.tag === 'img' && element instanceof HTMLImageElement) {
    if (element.complete && element.currentSrc && !element.naturalWidth)
      Object.assign(getWritable(), { broken: true, href: element.currentSrc });
  }
  if (isVolatile(element)) getWritable().noisy = true;
  if (closedRoots.has(element)) getWritable().sealed = true;
  return attributes;
}

/** @type {NodeAttributes} */
const TEXT_ATTRIBUTES = {};

/** Deduplicates the attribute sets of `nodes`, and encodes each node with the index of its set. @param {PageNode[]} nodes */
function packNodes(nodes) {
  /** @type {NodeAttributes[]} */
  const sets = [];
  /** @type {Map<string, number>} */
  const indexes = new Map();
  const getSetIndex = memoize((/** @type {NodeAttributes} */ attributes) => {
    const serialized = JSON.stringify(attributes);
    if (!indexes.has(serialized)) indexes.set(serialized, sets.push(attributes) - 1);
    return indexes.get(serialized);
  }, new Map());
  const rows = nodes.map(({ parent, element, attributes, text }) => [
    parent,
    element ? getElementId(element) : 0,
    getSetIndex(attributes),
    text,
  ]);
  return { traits: sets, nodes: rows };
}

function takeSnapshot() {
  collectListeners();
  mutationState.changesAtSnapshot = mutationState.changes;
  /** @type {PageNode[]} */
  const nodes = [];
  const activeElements = new Set(document.querySelectorAll(':hover,:focus-within'));

  /**
   * Adds `element` and its subtree. Of a hidden subtree it adds only the controls, which an action
   * may reveal.
   * @param {Element} element @param {number} parent @param {boolean} isUnrendered
   * @param {Exposure} inherited @param {RowStyleCache} [rowCache]
   */
  function visit(element, parent, isUnrendered, inherited, rowCache) {
    const tag = element.localName;
    if (UNRENDERED_TAGS.has(tag) || tag === 'datalist' || nodes.length > MAX_NODES) return;
    const styleInfo = getStyleInfo(element, isUnrendered, rowCache);
    const [isConcealed, exposure] =
      styleInfo.isWidget && parent >= 0 && element.matches(SUBSTITUTED_INPUTS)
        ? [!!nodes[parent].attributes.concealed, inherited]
        : evaluateConcealment(element, styleInfo, inherited);
    const attributes = getNodeAttributes(element, styleInfo, !!rowCache, isConcealed, exposure);
    const index = nodes.length;
    const node = { parent, element, attributes, text: '' };
    nodes.push(node);
    if (!LEAF_TAGS.has(tag)) visitChildren(element, index, styleInfo, exposure, !!rowCache);
    if (node.text) return;
    // A sole text node is merged into its element, even beside an empty ripple or icon.
    if (nodes.length === index + 2 && !nodes[index + 1].element && nodes[index + 1].text.trim())
      node.text = nodes.pop()?.text ?? '';
    const isSignificant =
      attributes.control ||
      attributes.broken ||
      attributes.busy ||
      attributes.spinner ||
      node.text ||
      attributes.name;
    if (nodes.length > index + 1 || isSignificant) return;
    if (!styleInfo.isShown || !(KEPT_WHEN_EMPTY.has(tag) || coveringElements.has(element))) {
      nodes.pop();
      if (attributes.block && !attributes.floating && styleInfo.isShown && parent >= 0)
        nodes.push({ parent, element: null, attributes: TEXT_ATTRIBUTES, text: ' ' });
    }
  }

  /**
   * @param {Element} element @param {number} index @param {StyleInfo} styleInfo @param {Exposure} exposure
   * @param {boolean} isInRow
   */
  function visitChildren(element, index, styleInfo, exposure, isInRow) {
    const showsText = styleInfo.isShown && !isCollapsed(element, styleInfo);
    const { shadowRoot } = element;
    if (shadowRoot) observeChanges(shadowRoot);
    if (
      !shadowRoot &&
      !element.firstElementChild &&
      !nodes[index].attributes.sealed &&
      styleInfo.attributes.tag !== 'slot'
    ) {
      if (showsText) addText(element.textContent ?? '', index, styleInfo, true);
      return;
    }
    /** @type {RowStyleCache | undefined} */
    let rowCache;
    let [childIndex, sharesStyles] = [0, isInRow];
    for (const child of getChildren(element)) {
      if (child instanceof Element) {
        if (childIndex === MAX_UNCACHED_ROWS) rowCache = new Map();
        const isPlainRow =
          rowCache && !activeElements.has(child) && child.checkVisibility(VISIBILITY_OPTIONS);
        const childCache = sharesStyles
          ? (styleInfo.childCaches[childIndex] ??= new Map())
          : undefined;
        visit(
          child,
          index,
          styleInfo.isUnrendered,
          exposure,
          rowCache ? (isPlainRow ? rowCache : undefined) : childCache,
        );
        // A checked input may restyle its following siblings.
        if (sharesStyles && child instanceof HTMLInputElement && child.checked)
          sharesStyles = false;
        childIndex += 1;
      } else if (showsText && child instanceof Text) addText(child.data, index, styleInfo, false);
    }
  }

  /** @param {string} data @param {number} index @param {StyleInfo} styleInfo @param {boolean} isOnlyChild */
  function addText(data, index, styleInfo, isOnlyChild) {
    const text = IRREGULAR_WHITESPACE.test(data)
      ? data.replace(/[\u200b\u00ad]/g, '').replace(/\s+/g, ' ')
      : data;
    const { attributes } = nodes[index];
    const hasWords = text !== '' && text !== ' ';
    if (hasWords) {
      const { struck, red } = getTextStyle(
        /** @type {Element} */ (nodes[index].element),
        styleInfo,
      );
      if (struck) attributes.struck = true;
      if (red) attributes.red = true;
      if (isOnlyChild) return void (nodes[index].text = text);
    }
    const previousAttributes =
      nodes.length > index + 1 ? nodes[nodes.length - 1].attributes : attributes;
    if (hasWords || (text && !previousAttributes.block))
      nodes.push({ parent: index, element: null, attributes: TEXT_ATTRIBUTES, text });
  }

  if (document.documentElement)
    visit(document.body ?? document.documentElement, -1, false, 'clear');
  releaseDetached(nodes.length);
  return {
    url: location.href,
    title: document.title,
    locale: document.documentElement?.lang ?? '',
    stored: hashStorage(),
    revision: getRevision(),
    background: [...backgroundIds],
    truncated: nodes.length > MAX_NODES,
    ...packNodes(nodes),
  };
}
