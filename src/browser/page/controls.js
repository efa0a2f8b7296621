// Detects controls and computes their labels.

const WIDGET_ROLES =
  parseWordSet(`button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio
  searchbox slider spinbutton switch tab textbox treeitem`);
const FIELDS =
  'input:not([type=hidden],[type=submit],[type=button],[type=reset],[type=image]),select,textarea';
const NATIVE_CONTROLS =
  'a[href],button,input:not([type=hidden]),select,textarea,summary,[role=button],[role=link]';
/** Elements that are skipped between a field and its label. */
const NON_LABEL_ELEMENTS = 'button,h1,h2,[role=toolbar],[class*=toolbar]';
const MAX_LABEL_LENGTH = 80;

/** Elements with a click or pointer listener. @type {WeakSet<Element>} */
const clickListenerTargets = new WeakSet();
/** Elements with a key listener. @type {WeakSet<Element>} */
const keyListenerTargets = new WeakSet();

/** @param {Element} element */
function isEditingHost(element) {
  return (
    element instanceof HTMLElement &&
    element.isContentEditable &&
    !element.parentElement?.isContentEditable
  );
}

/** @param {Element} element */
function acceptsText(element) {
  if (element instanceof HTMLInputElement)
    return element.matches(FIELDS) && !['checkbox', 'radio', 'file'].includes(element.type);
  return element instanceof HTMLTextAreaElement || isEditingHost(element);
}

/** Whether `field` only stores the value of a custom widget. @param {Element} field */
const isBackingInput = (field) =>
  acceptsText(field) && field.matches('[aria-hidden=true][tabindex="-1"]');

/** @param {Element} element */
function isWidget(element) {
  return (
    WIDGET_ROLES.has(getRole(element)) || element.localName === 'summary' || isEditingHost(element)
  );
}

/** Whether `element` is a list or menu that handles its items' events by delegation. */
const isItemContainer = memoizeRead((/** @type {Element} */ element) => {
  if (!element.firstElementChild || element.matches('tr,li,[role=row]')) return false;
  let list = element;
  while (list.childElementCount === 1) list = list.children[0];
  const [last, other] = [list.lastElementChild, list.lastElementChild?.previousElementSibling];
  const areSimilar =
    !!last &&
    last.localName === other?.localName &&
    last.classList[0] === other.classList[0] &&
    (last.classList.length > 0 || getStyle(last).display !== 'inline') &&
    !!other.textContent?.trim();
  return areSimilar || !!element.querySelector('li + li,tr + tr,[role=option] + [role=option]');
});

/** Whether `element` has a listener or a style that suggests a control, although it has no widget role. @param {Element} element */
function isLikelyClickable(element) {
  if (element === document.body || element === document.documentElement) return false;
  if (element instanceof HTMLLabelElement && element.control) return false;
  if (element.getAttribute('draggable') === 'true') return true;
  const parent = getParent(element);
  const hasClickHint =
    clickListenerTargets.has(element) ||
    element.hasAttribute('onclick') ||
    (getStyle(element).cursor === 'pointer' &&
      (!parent ||
        getStyle(parent).cursor !== 'pointer' ||
        (isItemContainer(parent) && !parent.closest(NATIVE_CONTROLS))));
  return hasClickHint && !isItemContainer(element);
}

/** Returns the text of an unassociated label before the custom dropdown `element`. @param {Element} element */
function getUnassociatedLabel(element) {
  let previous = element.previousElementSibling;
  while (previous && !isVisible(previous) && previous.matches(FIELDS))
    previous = previous.previousElementSibling;
  const isUnassociated =
    previous instanceof HTMLLabelElement && !(previous.control && isVisible(previous.control));
  return previous && isUnassociated && !element.querySelector(FIELDS)
    ? getVisibleText(previous)
    : '';
}

/** Returns the text adjacent to `field`, for a field without an associated label. @param {Element} field */
function getNearbyLabel(field) {
  /** @type {('previousSibling' | 'nextSibling')[]} */
  const sides =
    getCheckedState(field) === undefined ? ['previousSibling'] : ['nextSibling', 'previousSibling'];
  for (const ancestor of getAncestorChain(field).slice(0, 5)) {
    let hasOtherField = false;
    for (const side of sides) {
      for (let sibling = ancestor[side]; sibling; sibling = sibling[side]) {
        if (sibling instanceof Element && sibling.matches(NON_LABEL_ELEMENTS)) continue;
        if (
          sibling instanceof Element &&
          (sibling.matches(FIELDS) || sibling.querySelector(FIELDS)) &&
          isVisible(sibling)
        ) {
          hasOtherField = true;
          break;
        }
        const text = getVisibleText(sibling);
        if (/[\p{L}\d]/u.test(text)) return text.length <= MAX_LABEL_LENGTH ? text : '';
      }
    }
    if (hasOtherField || ancestor.localName === 'form') break;
  }
  return '';
}

/** Returns attribute values that identify a control without text: `icon-trash`, `first_name`. @param {Element} element */
function getMarkupHints(element) {
  const first = element.firstElementChild;
  const icon = element.childElementCount === 1 || first?.matches('i,svg,img') ? first : null;
  const values = ['id', 'name', 'class', 'data-testid', 'autocomplete'].map((name) =>
    element.getAttribute(name),
  );
  const imageName = (element.localName === 'img' ? element : icon)
    ?.getAttribute('src')
    ?.split('/')
    .pop();
  return [...values, icon?.getAttribute('class'), imageName]
    .filter(Boolean)
    .join(' ')
    .slice(0, 200);
}

/** @param {Element} element */
function getTooltip(element) {
  const names = [
    'title',
    'data-tooltip-content',
    'data-tooltip',
    'data-bs-original-title',
    'data-original-title',
  ];
  return names.map((name) => element.getAttribute(name)).find(Boolean) ?? '';
}

/** @param {Element} element @returns {HTMLFormElement | null} */
function getForm(element) {
  const owner = 'form' in element ? element.form : null;
  return owner instanceof HTMLFormElement ? owner : element.closest('form');
}

/** @param {Element} element */
function submitsForm(element) {
  const isButton = element instanceof HTMLButtonElement || element instanceof HTMLInputElement;
  return isButton && ['submit', 'image'].includes(element.type) && element.form !== null;
}

/** Returns the buttons that Enter in `field` may activate. @param {Element} field @returns {Element[]} */
function getDefaultButtons(field) {
  const form = getForm(field);
  const submitButton =
    form &&
    getDescendants(/** @type {Document} */ (form.getRootNode())).find(
      (element) => submitsForm(element) && getForm(element) === form,
    );
  if (submitButton) return [submitButton];
  // Without a submit button, scripts bind Enter to a nearby button, except in a search box.
  if (getRole(field) === 'searchbox' || field.closest('search,[role=search]')) return [];
  for (const ancestor of getAncestorChain(field).slice(1)) {
    const buttons = getDescendants(ancestor).filter(
      (element) => getRole(element) === 'button' && isVisible(element),
    );
    if (buttons.length || ancestor === form) return buttons;
  }
  return [];
}

/** Returns every label of `element`: its name, tooltip, placeholder and text. @param {Element} element */
function getLabels(element) {
  const labels = [
    getAccessibleName(element),
    getTooltip(element),
    ...getLabelElements(element).map(getVisibleText),
  ];
  if (element.matches(FIELDS) || isEditingHost(element)) {
    labels.push(element.getAttribute('placeholder') ?? '');
    if (!getLabelElements(element).length) labels.push(getNearbyLabel(element));
  } else {
    labels.push(getVisibleText(element), element instanceof HTMLInputElement ? element.value : '');
  }
  return [...new Set(labels.filter(Boolean))];
}
