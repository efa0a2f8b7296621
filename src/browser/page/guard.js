// Enforces control rules on each event before the page receives it. These listeners run in an
// isolated world, and are added before any script of the page runs.

const POINTER_EVENTS = [
  'pointerdown',
  'mousedown',
  'pointerup',
  'mouseup',
  'click',
  'auxclick',
  'dblclick',
  'contextmenu',
  'touchstart',
  'touchend',
  'drop',
];
const KEY_EVENTS = ['keydown', 'keypress', 'keyup'];
const EDIT_EVENTS = ['beforeinput', 'paste'];
const FILLER_WORDS = parseWordSet('a an the');
const NAVIGATION_KEYS = parseWordSet(
  'Tab Escape Shift Control Alt Meta ArrowUp ArrowDown ArrowLeft ArrowRight Home End PageUp PageDown',
);

/** @typedef {{rule: string, what: string}} Denial */

/** A control stays forbidden while the pointer is over it, even if its label changes. @type {Map<Element, Denial>} */
const forbiddenUnderPointer = new Map();

/** @param {string} text */
function tokenizeLabel(text) {
  const normalized = text
    .normalize('NFKD')
    .replace(/[\p{M}\p{Cf}]/gu, '')
    .toLowerCase();
  const words = normalized.match(
    /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[^\P{L}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+|\d+/gu,
  );
  return words ?? [...normalized.replace(/\s/g, '')];
}

/** Whether `label` contains the words of `phrase` in order, or its letters with any spacing. @param {string} label @param {string} phrase */
function matchesRule(label, phrase) {
  const words = tokenizeLabel(label);
  const phraseWords = tokenizeLabel(phrase);
  const expectedWords =
    phraseWords.length > 1 ? phraseWords.filter((word) => !FILLER_WORDS.has(word)) : phraseWords;
  if (!expectedWords.length) return false;
  if (!/[\p{L}\d]/u.test(phrase)) return label.includes(phrase.trim());
  const toSingular = (/** @type {string} */ word) => word.replace(/s$/, '');
  let matched = 0;
  for (const word of words) {
    if (
      word === expectedWords[matched] ||
      (matched > 0 && toSingular(word) === toSingular(expectedWords[matched]))
    )
      matched += 1;
    if (matched === expectedWords.length) return true;
  }
  const letters = phraseWords.join('');
  return words.some((_, start) => {
    let joined = '';
    for (let index = start; index < words.length && joined.length < letters.length; index += 1)
      joined += words[index];
    return joined === letters;
  });
}

/** @param {'click' | 'type' | 'shortcut'} kind @param {string[]} labels @returns {Denial | null} */
function checkLabels(kind, labels) {
  for (const rule of settings.rules) {
    const label =
      rule.kind === kind && labels.find((candidate) => matchesRule(candidate, rule.words));
    if (label)
      return {
        rule: rule.text,
        what: `${kind === 'type' ? 'type into' : 'click'} "${label.slice(0, MAX_LABEL_LENGTH)}"`,
      };
  }
  return null;
}

/** Returns the controls that a click on `target` activates. @param {Element} target */
function getActivatedControls(target) {
  const controls = [];
  for (const element of getAncestorChain(target)) {
    if (element instanceof HTMLLabelElement && element.control) controls.push(element.control);
    else if (isWidget(element) && !['listbox', 'combobox', 'treeitem'].includes(getRole(element)))
      controls.push(element);
    else if (element.matches(FIELDS)) controls.push(element);
    else if (element === target || isLikelyClickable(element) || isWidget(element)) {
      // A row or panel does not take the labels of its controls, but a plain wrapper does.
      const inner = [...element.querySelectorAll(NATIVE_CONTROLS)];
      const text = getText(element);
      const isLeafControl =
        inner.length === 0 &&
        (element === target || controls.length < 2 || text.length <= MAX_LABEL_LENGTH / 2);
      if (
        text.length <= MAX_LABEL_LENGTH &&
        (isLeafControl || (inner.length === 1 && getText(inner[0]) === text))
      )
        controls.push(element);
    }
  }
  return controls;
}

/** @param {Element} target @returns {Denial | null} */
function checkClick(target) {
  for (const control of getActivatedControls(target)) {
    const labels = getLabels(control);
    const denial =
      forbiddenUnderPointer.get(control) ??
      (acceptsText(control) || control.localName === 'select'
        ? null
        : checkLabels('click', labels)) ??
      (getCheckedState(control) === undefined ? null : checkLabels('type', labels));
    if (denial) return denial;
  }
  return null;
}

/** @param {Element} target @returns {Denial | null} */
function checkInput(target) {
  const field = getAncestorChain(target).find(
    (element) => element.matches(FIELDS) || isEditingHost(element) || getRole(element) === 'slider',
  );
  if (!field) return null;
  const labels = [...getLabels(field), field.getAttribute('name') ?? ''];
  if (field.matches('[type=password],[type=email],[type=tel]'))
    labels.push(field.getAttribute('type') ?? '');
  return checkLabels('type', labels) ?? (acceptsText(field) ? null : checkLabels('click', labels));
}

/** @param {Element[]} controls */
function checkControls(controls) {
  return controls.map(checkClick).find(Boolean) ?? null;
}

/**
 * Evaluates the rules for `key` on `target`. A shortcut cannot be mapped to its control, so all are
 * denied while a forbidden control is visible.
 * @param {Element} target @param {string} key @param {boolean} chord Control, Alt or Meta is down
 * @returns {Denial | null}
 */
function checkKey(target, key, chord) {
  const inField = getAncestorChain(target).some(acceptsText) || target.localName === 'select';
  if (NAVIGATION_KEYS.has(key) && !chord)
    return key.startsWith('Arrow') && !acceptsText(target) ? checkInput(target) : null;
  if (['Control', 'Alt', 'Meta'].includes(key)) return null;
  if (
    !chord &&
    key === 'Enter' &&
    target.matches('input') &&
    !submitsForm(target) &&
    getRole(target) !== 'button'
  ) {
    return checkControls(getDefaultButtons(target));
  }
  if (!chord && (key === 'Enter' || key === ' ') && !inField && isWidget(target))
    return checkClick(target);
  const edits = inField && (chord ? /^[acvxyz]$/i.test(key) : !/^F\d/.test(key));
  if (edits)
    return (
      checkInput(target) ?? (key === 'Enter' ? checkControls(getDefaultButtons(target)) : null)
    );
  const controls = getDescendants(document).filter(
    (element) => (isWidget(element) || isLikelyClickable(element)) && isVisible(element),
  );
  const denial = checkControls(controls) ?? checkLabels('shortcut', controls.flatMap(getLabels));
  return denial && { rule: denial.rule, what: `press a key that could ${denial.what}` };
}

/** @param {Event} event @param {Element} target @returns {Denial | null} */
function checkEvent(event, target) {
  if (event instanceof KeyboardEvent) {
    // A key may be released over a control that its keydown focused.
    if (event.type === 'keyup' && !isKeyDenied) return null;
    const denial = checkKey(target, event.key, event.ctrlKey || event.altKey || event.metaKey);
    isKeyDenied = denial !== null;
    return denial;
  }
  if (event instanceof SubmitEvent) {
    const submitter = event.submitter ?? getDescendants(target).find(submitsForm);
    // A clicked button's script may submit the form. Any other submission is evaluated as a click
    // on the submit button.
    return submitter && (event.submitter || !actionState.pressedButton)
      ? checkClick(submitter)
      : null;
  }
  return EDIT_EVENTS.includes(event.type) ? checkInput(target) : checkClick(target);
}
let isKeyDenied = false;

/** @param {Event} event */
function cancelEvent(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Sends a denial or a `session::PageReport` to Rust. @param {Denial | {report: string} & Record<string, unknown>} payload */
function sendReport(payload) {
  /** @type {Record<string, (payload: string) => void>} */ (/** @type {unknown} */ (globalThis))[
    settings.binding
  ](JSON.stringify(payload));
}

/** @param {Event} event */
function filterEvent(event) {
  const [target] = event.composedPath();
  if (!(target instanceof Element)) return;
  clearCaches();
  const denial = settings.rules.length ? checkEvent(event, target) : null;
  if (event.isTrusted && missesTarget(event, target)) return cancelEvent(event);
  if (!denial) return;
  cancelEvent(event);
  sendReport(denial);
}

/** @param {Element} target */
function recordPointerOver(target) {
  const controls = getActivatedControls(target);
  for (const control of forbiddenUnderPointer.keys())
    if (!controls.includes(control)) forbiddenUnderPointer.delete(control);
  const denial = checkClick(target);
  if (denial) for (const control of controls) forbiddenUnderPointer.set(control, denial);
}

/** Evaluates `form.submit()`, which fires no submit event but has a cancelable navigation. @param {Event} event */
function filterNavigation(event) {
  const source = 'sourceElement' in event ? event.sourceElement : null;
  if (!(source instanceof HTMLFormElement) || actionState.pressedButton || !settings.rules.length)
    return;
  clearCaches();
  const denial = checkControls(getDescendants(source).filter(submitsForm).slice(0, 1));
  if (!denial) return;
  event.preventDefault();
  sendReport(denial);
}

/** Returns the HTTP method that a script would follow the link around `element` with, if its markup names one. @param {Element} element */
function getDeclaredMethod(element) {
  const link = element.closest('a') ?? element;
  const names = link.getAttributeNames();
  const htmxMethod = names.map((name) => /^(?:data-)?hx-(post|put|patch|delete)$/.exec(name)?.[1]);
  const attribute = names.find((name) => /^data-(?:turbo-|ajax-)?method$/.test(name));
  return htmxMethod.find(Boolean) ?? (attribute ? link.getAttribute(attribute) : null);
}

/** @param {EventTarget} root */
function guardEvents(root) {
  for (const type of [...POINTER_EVENTS, ...KEY_EVENTS, ...EDIT_EVENTS, 'submit']) {
    root.addEventListener(type, filterEvent, { capture: true, passive: false });
  }
}

/** Also called after `document.open()`, which removes every listener. */
function listenToWindow() {
  guardEvents(window);
  window.addEventListener('invalid', recordValidationError, true);
  window.addEventListener(settings.channel + 'listener', recordListener, true);
}
