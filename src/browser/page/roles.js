// ARIA roles and states, by the rules that Playwright's `getByRole` follows.

/** @param {string} list */
const parseWordSet = (list) => new Set(list.split(/\s+/));

const KNOWN_ROLES =
  parseWordSet(`alert alertdialog application article banner blockquote button caption cell checkbox code
  columnheader combobox complementary contentinfo definition deletion dialog directory document emphasis feed figure
  form generic grid gridcell group heading img insertion link list listbox listitem log main mark marquee math meter
  menu menubar menuitem menuitemcheckbox menuitemradio navigation none note option paragraph presentation progressbar
  radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong
  subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem`);

const ROLES_BY_TAG = new Map(
  Object.entries({
    article: 'article',
    aside: 'complementary',
    blockquote: 'blockquote',
    button: 'button',
    caption: 'caption',
    code: 'code',
    datalist: 'listbox',
    dd: 'definition',
    del: 'deletion',
    details: 'group',
    dfn: 'term',
    dialog: 'dialog',
    dt: 'term',
    em: 'emphasis',
    fieldset: 'group',
    figure: 'figure',
    h1: 'heading',
    h2: 'heading',
    h3: 'heading',
    h4: 'heading',
    h5: 'heading',
    h6: 'heading',
    hr: 'separator',
    ins: 'insertion',
    li: 'listitem',
    main: 'main',
    mark: 'mark',
    menu: 'list',
    meter: 'meter',
    nav: 'navigation',
    ol: 'list',
    optgroup: 'group',
    option: 'option',
    output: 'status',
    p: 'paragraph',
    progress: 'progressbar',
    search: 'search',
    strong: 'strong',
    svg: 'img',
    table: 'table',
    tbody: 'rowgroup',
    textarea: 'textbox',
    tfoot: 'rowgroup',
    thead: 'rowgroup',
    time: 'time',
    tr: 'row',
    ul: 'list',
  }),
);

const ROLES_BY_INPUT_TYPE = new Map(
  Object.entries({
    button: 'button',
    checkbox: 'checkbox',
    file: 'button',
    hidden: '',
    image: 'button',
    number: 'spinbutton',
    radio: 'radio',
    range: 'slider',
    reset: 'button',
    search: 'searchbox',
    submit: 'button',
  }),
);

/** @param {Element} element */
const hasAriaName = (element) =>
  element.hasAttribute('aria-label') || element.hasAttribute('aria-labelledby');

/** @param {Element} element */
function getExplicitRole(element) {
  return (
    element
      .getAttribute('role')
      ?.split(' ')
      .find((role) => KNOWN_ROLES.has(role)) ?? ''
  );
}

/** @param {string} role */
const isPresentational = (role) => role === 'none' || role === 'presentation';

/** @param {Element} element */
function getImplicitRole(element) {
  const tag = element.localName;
  if (element instanceof HTMLInputElement) {
    const hasSuggestions =
      element.list && ['text', 'search', 'email', 'tel', 'url'].includes(element.type);
    return hasSuggestions ? 'combobox' : (ROLES_BY_INPUT_TYPE.get(element.type) ?? 'textbox');
  }
  if (element instanceof HTMLSelectElement)
    return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  switch (tag) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') ? 'link' : '';
    case 'form':
      return hasAriaName(element) ? 'form' : '';
    case 'section':
      return hasAriaName(element) ? 'region' : '';
    case 'img':
      return element.getAttribute('alt') === '' &&
        !element.getAttribute('title') &&
        !hasAriaName(element)
        ? ''
        : 'img';
    case 'header':
    case 'footer':
      if (
        element.parentElement?.closest('article,aside,main,nav,section,[role=main],[role=region]')
      )
        return '';
      return tag === 'header' ? 'banner' : 'contentinfo';
    case 'td':
    case 'th':
    case 'tr': {
      const table = element.closest('table');
      const tableRole = table ? getExplicitRole(table) : '';
      if (isPresentational(tableRole)) return '';
      if (tag === 'tr') return 'row';
      if (tag === 'td') return tableRole.endsWith('grid') ? 'gridcell' : 'cell';
      const scope =
        element.getAttribute('scope') ??
        (element.parentElement?.querySelector('td') ? 'row' : 'col');
      return scope.startsWith('row') ? 'rowheader' : 'columnheader';
    }
    case 'li':
      return element.parentElement && isPresentational(getExplicitRole(element.parentElement))
        ? ''
        : 'listitem';
    default:
      return ROLES_BY_TAG.get(tag) ?? '';
  }
}

const getRole = memoizeRead((/** @type {Element} */ element) => {
  const explicitRole = getExplicitRole(element);
  if (!isPresentational(explicitRole)) return explicitRole || getImplicitRole(element);
  return element.matches('a[href],button,input,select,textarea,[tabindex]')
    ? getImplicitRole(element)
    : '';
});

/** @type {(element: Element) => boolean} */
const isInHiddenTree = memoizeRead((/** @type {Element} */ element) => {
  if (element.getAttribute('aria-hidden') === 'true' || getStyle(element).display === 'none')
    return true;
  if (element.parentElement?.shadowRoot && !element.assignedSlot) return true;
  const parent = getParent(element);
  return !!parent && isInHiddenTree(parent);
});

/** Whether `getByRole` skips `element`. @param {Element} element */
function isHiddenFromRoles(element) {
  if (UNRENDERED_TAGS.has(element.localName) || isInHiddenTree(element)) return true;
  const style = getStyle(element);
  if (style.display === 'contents' || element.localName === 'option') return false;
  return style.visibility !== 'visible' || !element.checkVisibility();
}

/** @param {Element} element */
function isDisabled(element) {
  return element.matches(':disabled') || element.closest('[aria-disabled=true]') !== null;
}

/** @param {Element} element @returns {boolean | undefined} undefined where it cannot be checked */
function getCheckedState(element) {
  if (element instanceof HTMLInputElement && ['checkbox', 'radio'].includes(element.type))
    return element.checked;
  const ariaChecked = element.getAttribute('aria-checked');
  return ariaChecked === null ? undefined : ariaChecked === 'true';
}
