// Actionability checks, and verification that trusted input reaches its target.

const actionState = {
  /** An action has been performed in this document. */
  hasActed: false,
  /** @type {Element | null} */
  element: null,
  labels: '',
  /** @type {'waiting' | 'hit' | 'miss'} */
  outcome: 'hit',
  pressedButton: false,
  submitting: false,
};

const MAX_CLICK_CANDIDATES = 60;
const MOVING_PROPERTY =
  /^(transform|translate|scale|rotate|top|left|right|bottom|inset|margin|width|height|max)/;

/**
 * Styled checkboxes hide their input, and are pressed through their label. An SVG label that
 * ignores the pointer is pressed through the group that contains only that label.
 * @param {Element} element @returns {Element}
 */
function getClickTarget(element) {
  if (element instanceof SVGElement && getStyle(element).pointerEvents === 'none') {
    const group = element.parentElement;
    if (group && getText(group) === getText(element)) return getClickTarget(group);
  }
  if (getCheckedState(element) === undefined) return element;
  const box = element.getBoundingClientRect();
  const label = getLabelElements(element).find(isVisible);
  if (!label) return element;
  if (!isVisible(element) || box.width < 3 || box.right < 0) return label;
  const top = getElementAtPoint(box.x + box.width / 2, box.y + box.height / 2);
  return top && top !== element && label.contains(top) ? label : element;
}

/** @param {Element} element */
async function isMoving(element) {
  const ancestorChain = getAncestorChain(element);
  const animated = document.getAnimations().some((animation) => {
    const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
    const moves = () =>
      effect
        ?.getKeyframes()
        .some((frame) => Object.keys(frame).some((name) => MOVING_PROPERTY.test(name)));
    return (
      animation.playState === 'running' &&
      effect?.target &&
      ancestorChain.includes(effect.target) &&
      moves()
    );
  });
  if (!animated && performance.now() - mutationState.lastStyleChangeTime > 20) return false;
  const measureNextFrame = async () => {
    await Promise.race([new Promise(requestAnimationFrame), sleep(100)]);
    return JSON.stringify(element.getBoundingClientRect());
  };
  return (await measureNextFrame()) !== (await measureNextFrame());
}

/** Returns a point at which a click hits `element`, or else the covering element. @param {Element} element */
function findClickPoint(element) {
  /** @type {Element | null} */
  let cover = null;
  const range = document.createRange();
  range.selectNodeContents(element);
  for (const box of [...element.getClientRects(), ...range.getClientRects()].slice(0, 4)) {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (right - left < 1 || bottom - top < 1) continue;
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    const hit = getElementAtPoint(x, y);
    if (
      getAncestorChain(hit).includes(element) ||
      (hit && element.closest('button,a[href]') === hit)
    )
      return { x, y, hit };
    cover ??= hit;
  }
  return { cover };
}

/** @param {Element} element */
function scrollToClickPoint(element) {
  let point = findClickPoint(element);
  /** @type {ScrollLogicalPosition[]} */
  const alignments = ['center', 'end', 'start'];
  for (const block of alignments) {
    if (point.hit) break;
    element.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
    point = findClickPoint(element);
  }
  return point;
}

/**
 * Returns the control inside `element` that a click on `hit` would activate instead of `element`.
 * @param {Element} element @param {Element} hit
 */
function findNestedControl(element, hit) {
  // No locator reaches into a closed shadow root, so its host stands for what it contains.
  if (closedRoots.has(element)) return undefined;
  const ancestorChain = getAncestorChain(hit);
  const isRow = element.matches('tr,li,article,[role=row]') && getRole(element) !== 'option';
  const isSeparateControl = (/** @type {Element} */ inner) => {
    if (inner.matches(FIELDS)) return isRow;
    const isControl =
      isWidget(inner) || (!element.matches(NATIVE_CONTROLS) && isLikelyClickable(inner));
    return isControl && getVisibleText(inner) !== getVisibleText(element);
  };
  return ancestorChain
    .slice(0, Math.max(ancestorChain.indexOf(element), 0))
    .find(isSeparateControl);
}

/** Returns the centres of the first text nodes in `element`. @param {Element} element */
function getTextPoints(element) {
  return [element, ...getDescendants(element).slice(0, MAX_CLICK_CANDIDATES)]
    .flatMap((owner) => getChildren(owner))
    .filter((node) => node instanceof Text && node.data.trim())
    .flatMap((node) => {
      const range = document.createRange();
      range.selectNodeContents(node);
      return [...range.getClientRects()].slice(0, 1);
    })
    .map((box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 }));
}

/**
 * Returns a point at which a click reaches `element` and no control inside it, if there is one.
 * `position` is the point relative to the padding box, as Playwright's `click` takes it.
 * @param {Element} element
 */
function findOwnPoint(element) {
  const box = element.getBoundingClientRect();
  const [left, top] = [box.x + element.clientLeft, box.y + element.clientTop];
  const testPoints = (/** @type {{x: number, y: number}[]} */ points) =>
    points.flatMap((point) => {
      const position = { x: Math.round(point.x - left), y: Math.round(point.y - top) };
      const [x, y] = [left + position.x, top + position.y];
      const hit = getElementAtPoint(x, y);
      if (!hit || !getAncestorChain(hit).includes(element)) return [];
      return [{ x, y, hit, position, nested: findNestedControl(element, hit) }];
    });
  const texts = testPoints(getTextPoints(element));
  const edges = [box.left + 4, box.right - 4].map((x) => ({ x, y: box.y + box.height / 2 }));
  // A card whose first text is a link or has its own listener is opened through that title.
  const title = texts.slice(0, 1).find(({ nested }) => nested && /^(link)?$/.test(getRole(nested)));
  return (
    texts.find(({ nested }) => !nested) ?? title ?? testPoints(edges).find(({ nested }) => !nested)
  );
}

/**
 * Runs Playwright's actionability checks on the element `id`: see `browser::Actionability`.
 * @param {number} id @param {'press' | 'hover' | 'enter' | 'key'} inputKind
 */
async function checkActionability(id, inputKind) {
  const element = getElementById(id);
  if (!element) return { state: 'detached' };
  const denial = {
    press: checkClick,
    enter: checkInput,
    hover: () => null,
    key: () => null,
  }[inputKind](element);
  if (denial) return { state: 'forbidden', denial };
  if (!isVisible(element) && !element.matches('input[type=file]')) return { state: 'hidden' };
  if (inputKind !== 'hover' && isDisabled(element)) return { state: 'disabled' };
  if (inputKind === 'enter' && element.matches('[readonly]')) return { state: 'readonly' };
  if (inputKind === 'enter' || inputKind === 'key') {
    const modal = document.querySelector(':modal');
    if (modal && !getAncestorChain(element).includes(modal))
      return { state: 'covered', cover: getElementId(modal) };
    const controls =
      inputKind === 'enter'
        ? []
        : element.matches(FIELDS)
          ? getDefaultButtons(element).slice(0, 1)
          : [element];
    return {
      state: 'ready',
      labels: controls.filter((control) => !isEditingHost(control)).flatMap(getLabels),
      href: element.closest('a')?.href || undefined,
    };
  }
  if (await isMoving(element)) return { state: 'moving' };
  clearCaches();
  const centre = scrollToClickPoint(element);
  if (!centre.hit)
    return centre.cover
      ? { state: 'covered', cover: getElementId(centre.cover) }
      : { state: 'hidden' };
  // The centre of a row or card may be one of its buttons.
  const nested = inputKind === 'press' ? findNestedControl(element, centre.hit) : undefined;
  const ownPoint = nested && findOwnPoint(element);
  // A component that is filled by its own button is clicked through that button.
  if (nested && !ownPoint && !getShadowRoot(element))
    return { state: 'covered', cover: getElementId(nested) };
  const { x, y } = ownPoint ?? centre;
  const hit = ownPoint?.hit ?? centre.hit;
  const hitDenial = inputKind === 'press' ? checkClick(hit) : null;
  if (hitDenial) return { state: 'forbidden', denial: hitDenial };
  if (settings.rules.length) recordPointerOver(hit);
  const labels = getActivatedControls(hit)
    .filter((control) => !control.matches(FIELDS))
    .flatMap(getLabels);
  const href = hit.closest('a')?.href || undefined;
  return { state: 'ready', x, y, position: ownPoint?.position, labels, href };
}

/**
 * @param {number | null} id the target of the next input
 * @param {boolean} mustHit a click on another element is canceled
 * @returns {boolean} whether the page has changed since the last snapshot
 */
function beginAction(id, mustHit) {
  resetActionEffects();
  actionState.element = id === null ? null : getElementById(id);
  actionState.labels = actionState.element ? getLabels(actionState.element).join() : '';
  actionState.outcome = mustHit ? 'waiting' : 'hit';
  actionState.pressedButton = actionState.submitting = false;
  return mutationState.changes !== mutationState.changesAtSnapshot;
}

/** Whether `event` must be canceled because it hit another element, or the target's labels changed. @param {Event} event @param {Element} target */
function missesTarget(event, target) {
  if (event.type === 'click') {
    const button = getAncestorChain(target).find((element) =>
      ['button', 'link'].includes(getRole(element)),
    );
    actionState.pressedButton ||= !!button;
    actionState.submitting ||= !!button && submitsForm(button);
  }
  if (event instanceof KeyboardEvent) actionState.submitting ||= event.key === 'Enter';
  if (!POINTER_EVENTS.includes(event.type) || closedRoots.has(target)) return false;
  if (actionState.outcome === 'waiting') {
    const { element } = actionState;
    const isOnTarget =
      !!element &&
      (getAncestorChain(target).includes(element) || element.closest('button,a[href]') === target);
    actionState.outcome =
      isOnTarget && getLabels(element).join() === actionState.labels ? 'hit' : 'miss';
  }
  return actionState.outcome === 'miss';
}

/** Ends the hit test, and returns whether the click reached its target. */
function endHitTest() {
  const isHit = actionState.outcome === 'hit';
  actionState.outcome = 'hit';
  return isHit;
}

/** @param {Element} element */
function dispatchInputEvents(element) {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * Focuses `element` and selects its content. A field that accepts no keystrokes gets `value`
 * directly.
 * @param {Element} element @param {string} value @returns {'type' | 'done' | 'malformed' | 'unfocused'}
 */
function beginTextEntry(element, value) {
  /** @type {HTMLElement} */ (element).focus();
  if (
    element instanceof HTMLInputElement &&
    /^(date|time|datetime-local|month|week|color|range)$/.test(element.type)
  ) {
    element.value = value;
    if (element.value !== value) return 'malformed';
    dispatchInputEvents(element);
    return 'done';
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)
    element.select();
  else getSelection()?.selectAllChildren(element);
  // Otherwise the text, perhaps a secret, would go to whatever has the focus.
  return getFocusedElement() === element ? 'type' : 'unfocused';
}

/** @param {HTMLSelectElement} select @param {string[]} labels @returns {boolean} whether it has those options */
function selectOptions(select, labels) {
  const denial = checkLabels('click', labels);
  if (denial) {
    sendReport(denial);
    return true;
  }
  const options = [...select.options];
  const selected = labels.map((label) =>
    options.find((option) => normalizeWhitespace(option.label) === label),
  );
  if (selected.includes(undefined)) return false;
  for (const option of options) option.selected = selected.includes(option);
  dispatchInputEvents(select);
  return true;
}

/** Converts a point in the content of `frame` to this document's viewport, and hit-tests it. @param {Element} frame @param {{x: number, y: number}} inner */
function translateFramePoint(frame, { x, y }) {
  const getPoint = () => {
    const box = frame.getBoundingClientRect();
    const style = getStyle(frame);
    return {
      x: box.x + frame.clientLeft + parseFloat(style.paddingLeft) + x,
      y: box.y + frame.clientTop + parseFloat(style.paddingTop) + y,
    };
  };
  let point = getPoint();
  if (getElementAtPoint(point.x, point.y) !== frame) {
    frame.scrollIntoView({ block: 'center', behavior: 'instant' });
    scrollBy({ top: getPoint().y - innerHeight / 2, behavior: 'instant' });
    point = getPoint();
  }
  const hit = getElementAtPoint(point.x, point.y);
  return hit === frame
    ? { state: 'ready', ...point }
    : hit
      ? { state: 'covered', cover: getElementId(hit) }
      : { state: 'hidden' };
}

/** @param {Element | null} box @param {number} screens @returns {boolean} whether it moved */
function scrollByScreens(box, screens) {
  const scroller = box ?? document.scrollingElement ?? document.documentElement;
  const before = scroller.scrollTop;
  scroller.scrollBy({ top: screens * (box ? box.clientHeight : innerHeight), behavior: 'instant' });
  return scroller.scrollTop !== before;
}
