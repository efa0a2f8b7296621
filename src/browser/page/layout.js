// Measures overflow, overlapping text and tap target sizes: see `session::Layout` for the fields.

const MAX_MEASURED_ELEMENTS = 400;
/** In CSS pixels, as WCAG 2.2 level AA requires. */
const MIN_TARGET_SIZE = 24;

/** @param {Element} element */
const isPerceivable = (element) =>
  element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
  !element.closest('[aria-hidden=true],[inert]');

/** @param {DOMRect} a @param {DOMRect} b */
const getIntersectionSize = (a, b) => ({
  overlapWidth: Math.min(a.right, b.right) - Math.max(a.left, b.left),
  overlapHeight: Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top),
});

/** Returns the part of `box` that neither `element` nor an ancestor clips. @param {DOMRect} box @param {Element} element */
function getClippedRect(box, element) {
  let { left, top, right, bottom } = box;
  for (const ancestor of getAncestorChain(element)) {
    const style = getStyle(ancestor);
    if (style.clip !== 'auto' || style.clipPath !== 'none') return new DOMRect();
    if (style.overflow === 'visible' || ancestor.matches('html,body')) continue;
    const limit = ancestor.getBoundingClientRect();
    [left, top] = [Math.max(left, limit.left), Math.max(top, limit.top)];
    [right, bottom] = [Math.min(right, limit.right), Math.min(bottom, limit.bottom)];
  }
  return new DOMRect(left, top, Math.max(right - left, 0), Math.max(bottom - top, 0));
}

/** Returns the nearest element that paints over the content below it, such as a menu or a badge. @param {Element} element */
function getPaintLayer(element) {
  return getAncestorChain(element).find((ancestor) => {
    const { position, backgroundColor, backgroundImage } = getStyle(ancestor);
    const isPainted = backgroundColor !== 'rgba(0, 0, 0, 0)' || backgroundImage !== 'none';
    return isPainted || position === 'fixed' || position === 'sticky';
  });
}

/** Returns the first two texts that overlap, or null. */
function findOverlappingText() {
  /** @type {{ element: Element, text: string, box: DOMRect, layer: Element | undefined }[]} */
  const runs = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (runs.length < MAX_MEASURED_ELEMENTS && walker.nextNode()) {
    const element = walker.currentNode.parentElement;
    const text = normalizeWhitespace(walker.currentNode.nodeValue ?? '');
    if (!element || !/\p{L}.|\d./u.test(text) || !isPerceivable(element)) continue;
    range.selectNodeContents(walker.currentNode);
    for (const line of [...range.getClientRects()].slice(0, MAX_MEASURED_ELEMENTS / 10)) {
      const run = {
        element,
        text,
        box: getClippedRect(line, element),
        layer: getPaintLayer(element),
      };
      const overlapped = runs.find((other) => {
        const { overlapWidth, overlapHeight } = getIntersectionSize(other.box, run.box);
        // Boxes of tightly spaced lines overlap slightly, and a shadow duplicates its text.
        const isOverlapping =
          overlapWidth > 8 && overlapHeight > 0.5 * Math.max(other.box.height, run.box.height);
        return isOverlapping && other.layer === run.layer && other.text !== text;
      });
      if (overlapped) return [overlapped.text, text];
      runs.push(run);
    }
  }
  return null;
}

/** Returns the names of undersized tap targets that are too close to another target. */
function findCrowdedTargets() {
  const targets = getDescendants(document)
    .filter((element) => isWidget(element) && !isDisabled(element) && isPerceivable(element))
    .slice(0, MAX_MEASURED_ELEMENTS)
    .map((element) => ({ element, box: getClippedRect(element.getBoundingClientRect(), element) }))
    .filter(({ box }) => box.width > 2 && box.height > 2 && box.right > 0);
  /** @param {(typeof targets)[number]} target */
  function isCrowded({ element, box }) {
    // An inline link has the height of its line, and a label extends its field's target area.
    const isExempt = getStyle(element).display === 'inline' || getLabelElements(element).length > 0;
    if (isExempt || Math.min(box.width, box.height) >= MIN_TARGET_SIZE - 0.5) return false;
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    return targets.some(({ element: other, box: otherBox }) => {
      const gap = Math.hypot(
        Math.max(otherBox.left - x, 0, x - otherBox.right),
        Math.max(otherBox.top - y, 0, y - otherBox.bottom),
      );
      const isUnrelated = !other.contains(element) && !element.contains(other);
      return isUnrelated && gap > 0 && gap < MIN_TARGET_SIZE / 2 - 0.5;
    });
  }
  return targets
    .filter(isCrowded)
    .map(({ element }) => getAccessibleName(element) || element.localName);
}

function measureLayout() {
  const root = document.documentElement;
  if (!document.body) return {};
  const isClipped = [root, document.body].some((box) =>
    ['hidden', 'clip'].includes(getStyle(box).overflowX),
  );
  return {
    overflow: isClipped ? 0 : Math.max(root.scrollWidth - root.clientWidth, 0),
    overlap: findOverlappingText(),
    small_tap_targets: findCrowdedTargets(),
  };
}
