// Re-renders a page on server events, and submits its forms. All markup is server-rendered.

const { root, steps } = document.body.dataset;
const isLivePage = document.body.classList.contains('live-page');
const [toast, offlineNotice] = ['toast', 'offline'].map(
  (id) => /** @type {HTMLElement} */ (document.getElementById(id)),
);
/** The minimum interval between renders, in milliseconds. */
const MIN_RENDER_INTERVAL_MS = 80;

/**
 * Patches `current` to match `updated`. Reuses nodes, to preserve focus, input and open `<details>`.
 * @param {Element} current
 * @param {Element} updated
 */
function patchElement(current, updated) {
  if (current.hasAttribute('data-preserve')) return;
  for (const name of new Set([...current.getAttributeNames(), ...updated.getAttributeNames()])) {
    const value = updated.getAttribute(name);
    if (name === 'open' || value === current.getAttribute(name)) continue;
    if (value === null) current.removeAttribute(name);
    else current.setAttribute(name, value);
  }
  /** @param {Node} node */
  const getNodeKey = (node) => `${node.nodeName}#${node instanceof Element ? node.id : ''}`;
  const unmatchedNodes = Map.groupBy([...current.childNodes], getNodeKey);
  const children = [...updated.childNodes].map((node) => {
    const reused = unmatchedNodes.get(getNodeKey(node))?.shift();
    if (reused instanceof Element) patchElement(reused, /** @type {Element} */ (node));
    else if (reused && reused.nodeValue !== node.nodeValue) reused.nodeValue = node.nodeValue;
    return reused ?? node;
  });
  for (const node of [...unmatchedNodes.values()].flat()) node.remove();
  // Moving an element blurs it, so text nodes are reinserted instead.
  let next = current.firstChild;
  for (const node of children) {
    while (node instanceof Element && next && !(next instanceof Element)) {
      const text = next;
      next = next.nextSibling;
      text.remove();
    }
    if (node === next) next = next.nextSibling;
    else current.insertBefore(node, next);
  }
}

function renderElapsedTime() {
  for (const timer of document.querySelectorAll('[data-since]')) {
    const startTime = Date.parse(timer.getAttribute('data-since') ?? '');
    timer.textContent = `${Math.max(0, Math.floor((Date.now() - startTime) / 1000))} s`;
  }
}

let [isRendering, isStale] = [false, false];

async function refreshPage() {
  isStale = true;
  if (isRendering) return;
  isRendering = true;
  try {
    while (isStale) {
      isStale = false;
      const response = await fetch(location.href, { headers: { 'qa-partial-render': '1' } });
      const updated = new DOMParser().parseFromString(await response.text(), 'text/html');
      for (const region of updated.querySelectorAll('[data-live]')) {
        const current = document.getElementById(region.id);
        if (current) patchElement(current, region);
      }
      document.title = updated.title || document.title;
      renderElapsedTime();
      await new Promise((resolve) => setTimeout(resolve, MIN_RENDER_INTERVAL_MS));
    }
  } catch {
    offlineNotice.hidden = false;
  } finally {
    isRendering = false;
  }
}

/** @type {EventSource | undefined} */
let events;
let { revision } = document.body.dataset;

/**
 * Subscribes to server events. A browser allows six connections per host, so a hidden page
 * disconnects unless it is the live page.
 */
function connectEvents() {
  if (document.hidden && !isLivePage) return disconnectEvents();
  if (events) return;
  events = new EventSource(`${root}/events?steps=${steps}`);
  events.onerror = () => (offlineNotice.hidden = false);
  events.onmessage = ({ data }) => {
    offlineNotice.hidden = true;
    if (data !== revision) refreshPage();
    revision = data;
  };
}

function disconnectEvents() {
  events?.close();
  events = undefined;
}

let toastTimer = 0;

/** @param {string} text @param {'passed' | 'failed'} tone */
function showToast(text, tone) {
  const paragraph = Object.assign(document.createElement('p'), {
    textContent: text,
    className: tone,
  });
  toast.replaceChildren(paragraph);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => paragraph.remove(), tone === 'failed' ? 10_000 : 4000);
}

/** @typedef {{ redirect_path?: string, notice?: string, message?: string, field?: string }} Reply */

/**
 * Shows `message` as the error of `field` in `form`. Clears the error if there is no `message`.
 * @param {HTMLFormElement} form
 * @param {Reply} reply
 */
function renderFormError(form, { message, field }) {
  const errorElement = form.querySelector('.form-error');
  if (!(errorElement instanceof HTMLElement)) return message && showToast(message, 'failed');
  Object.assign(errorElement, { textContent: message ?? '', hidden: !message });
  for (const control of form.querySelectorAll('input, select, textarea')) {
    const isInvalid = control.getAttribute('name') === field;
    control.ariaInvalid = isInvalid ? 'true' : null;
    control.removeAttribute('aria-describedby');
    if (!isInvalid) continue;
    control.setAttribute('aria-describedby', errorElement.id);
    control.closest('[data-on-demand]')?.removeAttribute('hidden');
    /** @type {HTMLElement} */ (control).focus();
  }
}

/** @param {HTMLFormElement} form @param {FormData} data @returns {Promise<Reply>} */
async function postForm(form, data) {
  const body = new URLSearchParams([...data].map(([name, value]) => [name, String(value)]));
  const response = await fetch(form.action, { method: 'POST', body }).catch(() => null);
  if (!response) return { message: 'The console does not answer.' };
  if (response.status === 413) return { message: 'That is too long.' };
  const isJson = response.headers.get('content-type') === 'application/json';
  return isJson ? response.json() : { message: await response.text() };
}

/** @type {WeakSet<HTMLFormElement>} */
const pendingForms = new WeakSet();

document.addEventListener('submit', async (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.method !== 'post') return;
  event.preventDefault();
  if (pendingForms.has(form) || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  pendingForms.add(form);
  // Clear the error first, so that a screen reader announces a repeated one.
  renderFormError(form, {});
  const task = form.querySelector('textarea');
  const submittedText = task?.value;
  const reply = await postForm(form, new FormData(form, event.submitter));
  pendingForms.delete(form);
  renderFormError(form, reply);
  if (reply.message) return;
  if (reply.redirect_path) return location.assign(root + reply.redirect_path);
  if (reply.notice) showToast(reply.notice, 'passed');
  if (task && task.value === submittedText) task.value = '';
  for (const input of form.querySelectorAll('[name=start], [data-on-demand] input')) {
    if (input instanceof HTMLInputElement) input.value = '';
  }
  form.querySelector('[data-on-demand]')?.setAttribute('hidden', '');
  if (form.hasAttribute('data-submit-on-enter')) document.querySelector('.feed')?.scrollTo(0, 0);
  refreshPage();
});

// The second click of a double click would send the emptied form, or answer the next question.
document.addEventListener('click', (event) => {
  const isOnButton = event.target instanceof Element && event.target.closest('button');
  if (isOnButton && event.detail > 1) event.preventDefault();
});

document.querySelector('[data-submit-on-enter] textarea')?.addEventListener('keydown', (event) => {
  const { key, shiftKey, isComposing } = /** @type {KeyboardEvent} */ (event);
  const task = /** @type {HTMLTextAreaElement} */ (event.target);
  if (key !== 'Enter' || shiftKey || isComposing) return;
  event.preventDefault();
  if (task.value.trim()) task.form?.requestSubmit();
});

const resultFilter = document.querySelector('.search select');
if (resultFilter instanceof HTMLSelectElement)
  resultFilter.onchange = () => resultFilter.form?.requestSubmit();

const timeZoneInput = document.querySelector('[name=zone]');
if (timeZoneInput instanceof HTMLInputElement) {
  timeZoneInput.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
  timeZoneInput.list?.append(...Intl.supportedValuesOf('timeZone').map((name) => new Option(name)));
}

document.addEventListener('visibilitychange', connectEvents);
addEventListener('pageshow', connectEvents);
addEventListener('pagehide', disconnectEvents);
connectEvents();
renderElapsedTime();
if (isLivePage) setInterval(renderElapsedTime, 1000);
