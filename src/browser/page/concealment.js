// Detects rendered content that a user cannot see: transparent, clipped or off-screen.
// `templates/support/content.ts` applies the same rules in specs.

/** @typedef {{left: number, right: number, top: number, bottom: number}} Area */
/** The state that an element passes to its children: `suspect` children must be measured. @typedef {'clear' | 'suspect' | 'erased'} Exposure */

const EMPTY_CLIP = /^rect\((?:[01]px,? ?){4}\)$|^inset\((?:50|100)%\)$|^circle\(0(?:px|%)?[ )]/;

/** @param {Animation} animation */
const isRunning = (animation) => animation.playState === 'running';

/** Returns whether `element` is rendered without its own text nodes. @param {Element} element @param {StyleInfo} styleInfo */
const isCollapsed = (element, styleInfo) =>
  (styleInfo.attributes.tag === 'details' && !element.hasAttribute('open')) ||
  !!styleInfo.concealing?.skipsContent;

/** Returns the part of the viewport's plane that scrolling the document can reach. @returns {Area} */
function getDocumentArea() {
  const roots = [document.documentElement, document.body ?? document.documentElement];
  const isClipped = roots.some((root) => ['hidden', 'clip'].includes(getStyle(root).overflowX));
  const isRightToLeft = getStyle(roots[1]).direction === 'rtl';
  const offset = scrollX + roots[1].scrollLeft;
  return {
    left: isRightToLeft && !isClipped ? -Infinity : -offset,
    right: isRightToLeft || isClipped ? innerWidth - offset : Infinity,
    top: -scrollY - roots[1].scrollTop,
    bottom: Infinity,
  };
}

/** Returns the area to which its containing blocks clip `element`. @param {Element} element @returns {Area} */
function getOuterArea(element) {
  const { position } = getStyle(element);
  const isFloating = position === 'fixed' || position === 'absolute';
  const container =
    isFloating && element instanceof HTMLElement ? element.offsetParent : getParent(element);
  if (container) return getInnerArea(container);
  if (position !== 'fixed') return getDocumentArea();
  return { left: 0, right: innerWidth, top: 0, bottom: innerHeight };
}

/** Returns the area to which the content of `element` is clipped. @type {(element: Element) => Area} */
const getInnerArea = memoizeRead((/** @type {Element} */ element) => {
  if (element === document.body || element === document.documentElement) return getDocumentArea();
  const area = getOuterArea(element);
  const { display, overflowX, overflowY } = getStyle(element);
  if (overflowX + overflowY === 'visiblevisible' || ['inline', 'contents'].includes(display))
    return area;
  const box = element.getBoundingClientRect();
  /** @param {string} overflow @param {'left' | 'top'} low @param {'right' | 'bottom'} high */
  const clipAxis = (overflow, low, high) => {
    if (overflow === 'visible') return [area[low], area[high]];
    const [start, end] = [Math.max(area[low], box[low]), Math.min(area[high], box[high])];
    return SCROLLABLE_OVERFLOW.has(overflow) && end - start > 1
      ? [-Infinity, Infinity]
      : [start, end];
  };
  const [left, right] = clipAxis(overflowX, 'left', 'right');
  const [top, bottom] = clipAxis(overflowY, 'top', 'bottom');
  return { left, right, top, bottom };
});

/**
 * Reads the styles that can conceal an element. `isErased` applies to its whole subtree.
 * @param {CSSStyleDeclaration} style @param {boolean} isBlock @param {boolean} isPositioned
 */
function readConcealingStyle(style, isBlock, isPositioned) {
  const isErased =
    style.opacity === '0' ||
    (isPositioned && EMPTY_CLIP.test(style.clip)) ||
    (isBlock && (EMPTY_CLIP.test(style.clipPath) || style.scale === '0'));
  const clips = isBlock && style.overflow !== 'visible';
  const isTransformed = isBlock && (style.transform !== 'none' || style.translate !== 'none');
  const skipsContent = isBlock && style.contentVisibility === 'hidden';
  return {
    isErased,
    clips,
    skipsContent,
    needsMeasurement: clips || isTransformed || isPositioned,
  };
}

/**
 * Returns whether the own content of `element` is concealed, and the exposure of its children.
 * @param {Element} element @param {StyleInfo} styleInfo @param {Exposure} inherited
 * @returns {[boolean, Exposure]}
 */
function evaluateConcealment(element, styleInfo, inherited) {
  if (inherited === 'erased') return [true, inherited];
  if (!styleInfo.concealing) return [false, inherited];
  const { isErased, clips, needsMeasurement } = styleInfo.concealing;
  if (!isErased && !needsMeasurement && inherited === 'clear') return [false, inherited];
  if (
    isErased ||
    (needsMeasurement && styleInfo.style.transform.startsWith('matrix(0, 0, 0, 0,'))
  ) {
    const isFadingIn = element.getAnimations().some(isRunning);
    if (!isFadingIn) return [true, 'erased'];
  }
  const [outer, inner] = [getOuterArea(element), getInnerArea(element)];
  if (inner.right - inner.left <= 1 || inner.bottom - inner.top <= 1) return [true, 'suspect'];
  const { left, right, top, bottom, width, height } = element.getBoundingClientRect();
  if (!width || !height) return [false, 'suspect'];
  if (right <= outer.left || left >= outer.right || bottom <= outer.top || top >= outer.bottom)
    return [true, 'suspect'];
  const isInside =
    left >= outer.left && right <= outer.right && top >= outer.top && bottom <= outer.bottom;
  const overflows =
    (clips || inherited === 'suspect') &&
    ((inner.right < Infinity && element.scrollWidth > element.clientWidth + 1) ||
      (inner.bottom < Infinity && element.scrollHeight > element.clientHeight + 1));
  return [false, isInside && !overflows ? 'clear' : 'suspect'];
}
