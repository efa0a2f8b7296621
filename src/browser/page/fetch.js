// Fetches a page's status, links and text without rendering it.

const FETCH_TIMEOUT_MS = 3000;
const MAX_FETCHED_TEXTS = 1000;

/** @param {Document} page @returns {string[]} */
function getShortTexts(page) {
  const ignoredSelector = 'script, style, noscript, pre, code, textarea, [hidden]';
  page.querySelectorAll(ignoredSelector).forEach((element) => element.remove());
  const texts = new Set();
  const walker = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT);
  while (texts.size < MAX_FETCHED_TEXTS && walker.nextNode()) {
    const text = normalizeWhitespace(walker.currentNode.nodeValue ?? '');
    if (text && text.length < 120) texts.add(text);
  }
  return [...texts];
}

/**
 * Fetches `url`. A redirect is not followed, since the guard has not evaluated its target. It has
 * status 0, like a failure.
 * @param {string} url
 * @returns {Promise<{status: number, links?: string[][], image_urls?: string[],
 *   labels?: string[]}>}
 *   see `session::FetchedPage`
 */
async function fetchPage(url) {
  try {
    const response = await fetch(url, {
      headers: { accept: 'text/html' },
      redirect: 'manual',
      signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
    });
    if (!response.ok || !response.headers.get('content-type')?.includes('html')) {
      await response.body?.cancel();
      return { status: response.status };
    }
    const page = new DOMParser().parseFromString(await response.text(), 'text/html');
    const base = new URL(page.querySelector('base')?.getAttribute('href') ?? '', url);
    const resolveUrl = (/** @type {Element} */ element, /** @type {string} */ attribute) =>
      URL.parse(element.getAttribute(attribute) ?? '', base)?.href ?? '';
    const anchors = page.querySelectorAll('a[href]:not([download], [data-method], [onclick])');
    const links = Array.from(anchors, (link) => [
      resolveUrl(link, 'href'),
      normalizeWhitespace([link.textContent, link.ariaLabel, link.getAttribute('title')].join(' ')),
    ]);
    const images = Array.from(page.querySelectorAll('img[src]'), (image) =>
      resolveUrl(image, 'src'),
    );
    return { status: response.status, links, image_urls: images, labels: getShortTexts(page) };
  } catch {
    return { status: 0 };
  }
}
