// The commands that Rust calls.

/** @type {Map<HTMLElement, string | null>} */
const maskedStyles = new Map();

/** Masks the elements `ids` for a screenshot, and unmasks all others. @param {number[]} ids */
function maskElements(ids) {
  recordMutations(changeObserver.takeRecords());
  for (const [element, style] of maskedStyles) {
    if (style === null) element.removeAttribute('style');
    else element.setAttribute('style', style);
  }
  maskedStyles.clear();
  for (const element of ids.map(getElementById)) {
    if (!(element instanceof HTMLElement || element instanceof SVGElement)) continue;
    maskedStyles.set(/** @type {HTMLElement} */ (element), element.getAttribute('style'));
    element.style.setProperty('transition', 'none', 'important');
    element.style.setProperty('background', '#000', 'important');
    element.style.setProperty('filter', 'contrast(0)', 'important');
    element.style.setProperty('-webkit-text-security', 'disc', 'important');
  }
  // Discards qa's own mutations, which must not count as effects of an action.
  changeObserver.takeRecords();
}

/**
 * Wraps `call` to take an element id. The result is null if that element is detached.
 * @template {unknown[]} A, R
 * @param {(element: any, ...rest: A) => R} call
 * @returns {(id: number, ...rest: A) => R | null}
 */
const withElement =
  (call) =>
  (id, ...rest) => {
    const element = getElementById(id);
    return element && call(element, ...rest);
  };

/** @type {Record<string, (...args: any[]) => unknown>} */
const COMMANDS = {
  takeSnapshot,
  getRevision,
  waitUntilSettled,
  getActivity,
  /** With `inputKind`, also checks the actionability of a unique match. */
  async inspectLocator(parts, inputKind) {
    const found = inspectLocator(parts);
    return found.id && inputKind
      ? { ...found, actionability: await checkActionability(found.id, inputKind) }
      : found;
  },
  checkActionability,
  beginAction: (id, mustHit, permission) => (
    recordPermission(permission),
    beginAction(id, mustHit)
  ),
  endHitTest,
  maskElements,
  measureLayout,
  fetchPages: (urls) => Promise.all(urls.map(fetchPage)),
  getLocalStorage() {
    if (!location.protocol.startsWith('http')) return null;
    return {
      origin: location.origin,
      localStorage: Object.entries(localStorage).map(([name, value]) => ({ name, value })),
    };
  },
  getCookies: () =>
    globalThis.origin === 'null'
      ? []
      : document.cookie.split('; ').map((pair) => ({ value: pair.slice(pair.indexOf('=') + 1) })),
  generateLocator: withElement((element, hints) =>
    cacheLocator(element, generateLocator(element, hints)),
  ),
  resolveIds: (parts) => resolveLocator(parts).map(getElementId),
  generateGroupLocator: (ids) => generateGroupLocator(ids.map(getElementById).filter(Boolean)),
  getClickTarget: withElement((element) => getElementId(getClickTarget(element))),
  beginTextEntry: withElement(beginTextEntry),
  getDeclaredMethod: withElement(getDeclaredMethod),
  selectOptions: withElement(selectOptions),
  translateFramePoint: withElement(translateFramePoint),
  focus: withElement((element) => (element.focus(), getFocusedElement() === element)),
  scrollIntoView: withElement(
    (element) => (element.scrollIntoView({ block: 'center', behavior: 'instant' }), true),
  ),
  recordDragStart: withElement(recordDragStart),
  recordCoveringElement: withElement((element) => !!coveringElements.add(element)),
  async scrollByScreens(id, screens) {
    const moved = scrollByScreens(id === null ? null : getElementById(id), screens);
    // Scroll events are sent with the next frame.
    await Promise.race([new Promise(requestAnimationFrame), sleep(100)]);
    return moved;
  },
};

/** @param {typeof settings} overrides */
function initialize(overrides) {
  Object.assign(settings, overrides);
  listenToHooks();
  listenToWindow();
  listenToWrites();
  observeChanges(document);
  Reflect.get(window, 'navigation')?.addEventListener('navigate', filterNavigation);
  return {
    element: getElementById,
    /** @param {string} command @param {unknown[]} args */
    async call(command, args) {
      clearCaches();
      const result = await COMMANDS[command](...args);
      clearCaches();
      if (command !== 'generateLocator') cachedLocator = null;
      const serialized = JSON.stringify(result ?? null);
      if (!serialized.includes('\\ud')) return serialized;
      return serialized.replace(/\\\\|\\ud[89a-f]../g, (escape) =>
        escape.length > 2 ? '\ufffd' : escape,
      );
    },
  };
}
