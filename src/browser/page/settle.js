// Observes DOM mutations, waits for the page to settle, and records transient text.

/** @typedef {'action' | 'message' | 'periodic' | 'animation' | 'background'} ChangeOrigin see hooks/causes.js */

const MAX_BACKGROUND_IDS = 2000;

const mutationState = {
  changes: 0,
  changesAtSnapshot: 0,
  /** Also counts background mutations. */
  revision: 0,
  waitedForTimers: false,
  changesOutsideTarget: 0,
  lastStyleChangeTime: -Infinity,
  /** The origin of the page's current task, as the hooks last reported it. @type {ChangeOrigin} */
  origin: 'action',
};
/** Elements that the page's own timers keep changing. @type {WeakSet<Node>} */
const volatileElements = new WeakSet();
/** The ids of the subtrees that background work has changed since the last action. @type {Set<number>} */
const backgroundIds = new Set();
/** Elements whose content background work has changed at any time. @type {WeakSet<Node>} */
const liveContainers = new WeakSet();
/** Text that appeared since the last action. @type {Map<Element, string>} */
const appearedTexts = new Map();
/** The elements of `appearedTexts` that are in a toast, an alert or a live region. @type {WeakSet<Element>} */
const notifications = new WeakSet();
/** The messages of native form validation. @type {string[]} */
let validationErrors = [];

/** The element that the last action dragged, and its initial position. @type {{element: Element, from: number[]} | null} */
let dragged = null;

const changeObserver = new MutationObserver(recordMutations);

/** @param {Node} root */
function observeChanges(root) {
  changeObserver.observe(root, {
    subtree: true,
    childList: true,
    attributeOldValue: true,
    characterData: true,
  });
}

/**
 * Whether `record` restores an attribute's value from before `records`, or re-renders content whose
 * change only a snapshot can detect.
 * @param {MutationRecord} record @param {Node} target @param {MutationRecord[]} records
 */
function isNoOpMutation(record, target, records) {
  const { attributeName } = record;
  if (!(target instanceof Element)) return false;
  if (attributeName) {
    const isSameAttribute = (/** @type {MutationRecord} */ other) =>
      other.target === target && other.attributeName === attributeName;
    const first = (records.length < 200 && records.find(isSameAttribute)) || record;
    return target.getAttribute(attributeName) === first.oldValue;
  }
  return !!target.closest('select') || !(target.checkVisibility() || target.shadowRoot);
}

/** @param {Element} element the root of a subtree that background work changed */
function markBackground(element) {
  if (element === document.body || getAncestorChain(actionState.element).includes(element)) return;
  if (element === document.documentElement) return;
  backgroundIds.add(getElementId(element));
  const [oldest] = backgroundIds;
  if (backgroundIds.size > MAX_BACKGROUND_IDS) backgroundIds.delete(oldest);
}

/** Records a mutation that no action caused. @param {MutationRecord} record @param {Node} target */
function recordBackgroundChange(record, target) {
  // Makes the next action take a new snapshot as its baseline.
  mutationState.changesAtSnapshot = -1;
  if (record.type !== 'attributes') liveContainers.add(target);
  const nodes = record.type === 'childList' ? [...record.addedNodes, ...record.removedNodes] : [];
  const roots = nodes.map((node) =>
    node instanceof Element || !node.nodeValue?.trim() ? node : target,
  );
  for (const root of new Set(nodes.length ? roots : [target]))
    if (root instanceof Element) markBackground(root);
}

/** Attributes the subtrees that `record` touches to the last action. @param {MutationRecord} record @param {Node} target */
function unmarkBackground(record, target) {
  if (record.type !== 'attributes') volatileElements.delete(target);
  if (backgroundIds.size === 0 || !(target instanceof Element)) return;
  for (const node of [...getAncestorChain(target), ...record.addedNodes, ...record.removedNodes])
    if (node instanceof Element) backgroundIds.delete(idsByElement.get(node) ?? 0);
}

/** @param {MutationRecord[]} records */
function recordMutations(records) {
  if (records.length === 0) return;
  mutationState.revision += records.length;
  sendToHooks('origin?');
  const knownCount = appearedTexts.size;
  for (const record of records) {
    const target = record.target instanceof Text ? record.target.parentElement : record.target;
    if (target === document) listenToWindow();
    if (record.attributeName === 'style') mutationState.lastStyleChangeTime = performance.now();
    if (!target) continue;
    // A socket that replies to the action may also push unrelated updates.
    const isFeed = mutationState.origin === 'message' && liveContainers.has(target);
    const origin = isFeed ? 'background' : mutationState.origin;
    if (origin !== 'action' && origin !== 'message') {
      const isLeaf = target instanceof Element && target.childElementCount === 0;
      if (record.type !== 'attributes' && isLeaf) volatileElements.add(target);
      if (origin === 'background') recordBackgroundChange(record, target);
      // The action started this timer, as a stopwatch's "Start" does.
      if (origin === 'periodic' && !isNoOpMutation(record, target, records))
        mutationState.changesOutsideTarget += 1;
      continue;
    }
    unmarkBackground(record, target);
    mutationState.changes += 1;
    // Ripples and focus rings are not effects of the click.
    const isOutsideTarget =
      record.attributeName !== 'class' && !actionState.element?.contains(target);
    if (
      isOutsideTarget &&
      (mutationState.changesOutsideTarget > 0 ||
        (actionState.hasActed && !isNoOpMutation(record, target, records)))
    )
      mutationState.changesOutsideTarget += 1;
    if (!actionState.hasActed || appearedTexts.size > 50) continue;
    for (const node of record.type === 'childList' ? record.addedNodes : [target]) {
      const element = node instanceof Element ? node : node.parentElement;
      if (!element || element.childElementCount > 5 || !element.checkVisibility()) continue;
      const text = normalizeWhitespace(element.textContent ?? '');
      if (!text || text.length >= 200) continue;
      appearedTexts.set(element, text);
      if (getAncestorChain(element).slice(0, 3).some(isNotification)) notifications.add(element);
    }
  }
  if (appearedTexts.size > knownCount)
    void dropUnrendered([...appearedTexts.keys()].slice(knownCount));
}

/** @param {Element} element */
const isNotification = (element) =>
  element.matches('[role=alert], [role=status]') ||
  MESSAGE_CLASS.test(`${element.getAttribute('class')} ${element.getAttribute('id')}`);

/**
 * Removes from `appearedTexts` the `elements` that the current task hides again, since they are never rendered.
 * @param {Element[]} elements
 */
async function dropUnrendered(elements) {
  await waitForNextTask();
  for (const element of elements) if (!element.checkVisibility()) appearedTexts.delete(element);
}

/** Returns a number that increases with every mutation of the document. */
function getRevision() {
  recordMutations(changeObserver.takeRecords());
  return mutationState.revision;
}

/** @param {Element} element */
const isVolatile = (element) => volatileElements.has(element);

/** @param {string} topic @param {unknown} [detail] */
function sendToHooks(topic, detail) {
  performance.dispatchEvent(new CustomEvent(settings.channel + topic, { detail }));
}

/** @param {string} topic @param {(event: CustomEvent & FocusEvent) => void} handle */
function addHookListener(topic, handle) {
  performance.addEventListener(settings.channel + topic, /** @type {EventListener} */ (handle));
}

/** The last action's pending timers. `ticks` have delays as short as an animation's. @type {'' | 'ticks' | 'timers'} */
let pendingTimerKind = '';
/** The hooks' last report. @type {{pending?: {may_be_polled: boolean}}} */
let activity = {};
/** Short timers that cause no mutation for this long are treated as a measuring or painting loop. */
const IDLE_LOOP_TIMEOUT_MS = 150;

function listenToHooks() {
  /** @type {EventTarget | null} */
  let probe = null;
  addHookListener('pending', (event) => (pendingTimerKind = event.detail));
  addHookListener('probe', (event) => (probe = event.relatedTarget));
  addHookListener('probed', () => {
    const root = probe instanceof Element ? probe.getRootNode() : null;
    if (!(root instanceof ShadowRoot)) return;
    closedRoots.set(root.host, root);
    observeChanges(root);
    guardEvents(root);
  });
  addHookListener('origin', (event) => (mutationState.origin = event.detail));
  addHookListener('activity', (event) => (activity = event.detail));
}

/** Returns what the hooks have recorded since the last action: see `browser::Activity`. */
function getActivity() {
  sendToHooks('activity?');
  if (activity.pending && !actionState.pressedButton) activity.pending.may_be_polled = false;
  return activity;
}

function collectListeners() {
  sendToHooks('listeners?');
}

/** @param {Event} event */
function recordListener(event) {
  const [target] = event.composedPath();
  const { detail } = /** @type {CustomEvent} */ (event);
  if (target instanceof Element)
    (detail === 'key' ? keyListenerTargets : clickListenerTargets).add(target);
  event.stopImmediatePropagation();
}

/** @param {Event} event */
function recordValidationError(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  // The browser focuses the field when it blocks a submission; `checkValidity()` does not.
  setTimeout(() => {
    clearCaches();
    if (field === getFocusedElement() && (actionState.submitting || actionState.pressedButton))
      validationErrors.push(`${getLabels(field)[0] ?? 'A field'}: ${field.validationMessage}`);
  });
}

/** Returns the position of `element`, independent of scrolling. @param {Element} element */
function getPagePosition(element) {
  const { x, y } = element.getBoundingClientRect();
  return getAncestorChain(getParent(element)).reduce(
    ([left, top], ancestor) => [left + ancestor.scrollLeft, top + ancestor.scrollTop],
    [x, y],
  );
}

/** @param {Element} element */
function recordDragStart(element) {
  dragged = { element, from: getPagePosition(element) };
  return true;
}

function isDisplaced() {
  if (!dragged?.element.isConnected) return false;
  const { element, from } = dragged;
  return getPagePosition(element).some((coordinate, axis) => Math.abs(coordinate - from[axis]) > 4);
}

/** Resets the record of effects for a new action. */
function resetActionEffects() {
  recordMutations(changeObserver.takeRecords());
  mutationState.changesOutsideTarget = 0;
  mutationState.waitedForTimers = false;
  appearedTexts.clear();
  backgroundIds.clear();
  // A CSS carousel or ticker changes what is visible with no mutation.
  for (const { effect, playState } of document.getAnimations()) {
    const isEndless = playState === 'running' && effect?.getTiming().iterations === Infinity;
    if (isEndless && effect instanceof KeyframeEffect && effect.target)
      markBackground(effect.target);
  }
  dragged = null;
  validationErrors = [];
  actionState.hasActed = true;
  sendToHooks('beginAction');
}

/** @returns {Promise<unknown>} */
function waitForNextTask() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(0);
  return new Promise((resolve) => (port1.onmessage = resolve)).finally(() => port1.close());
}

/** @param {number} delayMs */
const sleep = (delayMs) => new Promise((resolve) => setTimeout(resolve, delayMs));

/** Waits briefly for pending images to load or fail. */
async function waitForImages() {
  const loading = [...document.images].filter(
    (image) => !image.complete && image.loading !== 'lazy',
  );
  const loadEvents = loading.map(
    (image) =>
      new Promise((resolve) => {
        for (const type of ['load', 'error']) image.addEventListener(type, resolve, { once: true });
      }),
  );
  if (loadEvents.length) await Promise.race([Promise.all(loadEvents), sleep(200)]);
}

/** Finishes the animations and fires the next timer that are shorter than `maxDelay`. @param {number} maxDelay */
function skipTimers(maxDelay) {
  for (const animation of document.getAnimations()) {
    const length = animation.effect?.getComputedTiming().endTime;
    const isShort = typeof length === 'number' && length < maxDelay;
    if (isShort && animation.playState === 'running' && animation.playbackRate) animation.finish();
  }
  if (pendingTimerKind) sendToHooks('skipTimers', maxDelay);
}

/**
 * Waits for the tasks and timers that the last action, or else the page load, started.
 * @param {number} maxTimerDelay timers with a longer delay are not waited for
 * @param {boolean} skipsTimers shorter timers fire immediately, in order
 */
async function waitUntilSettled(maxTimerDelay, skipsTimers) {
  const maxDelay = actionState.hasActed ? maxTimerDelay : maxTimerDelay / 10;
  const deadline = performance.now() + 3 * maxDelay;
  if (actionState.submitting || actionState.pressedButton) await sleep(0);
  let lastBusy = performance.now();
  for (let idleTaskCount = 0; idleTaskCount < 2 && performance.now() < deadline;) {
    const before = mutationState.changes;
    await waitForNextTask();
    sendToHooks('pending?', maxDelay);
    if (skipsTimers) skipTimers(maxDelay);
    const isLooping = maxDelay <= 1000 && performance.now() - lastBusy > IDLE_LOOP_TIMEOUT_MS;
    const isWaiting = pendingTimerKind === 'timers' || (pendingTimerKind === 'ticks' && !isLooping);
    mutationState.waitedForTimers ||= isWaiting;
    if (isWaiting) await sleep(2);
    if (pendingTimerKind === 'timers' || mutationState.changes !== before)
      lastBusy = performance.now();
    idleTaskCount = isWaiting || mutationState.changes !== before ? 0 : idleTaskCount + 1;
  }
  // Roaming checks for broken images, and so do the replays of its findings.
  if (skipsTimers || maxDelay > 1000) await waitForImages();
  clearCaches();
  const transientEntries = [...appearedTexts].filter(
    ([element, text]) =>
      !isVisible(element) || normalizeWhitespace(element.textContent ?? '') !== text,
  );
  return {
    changes: mutationState.changesOutsideTarget,
    transient_text: transientEntries.map(([, text]) => text),
    notifications: [...appearedTexts]
      .filter(([element]) => notifications.has(element))
      .map(([, text]) => text),
    validation_errors: validationErrors,
    waited_for_timers: mutationState.waitedForTimers,
    displaced: isDisplaced(),
    activity: getActivity(),
  };
}
