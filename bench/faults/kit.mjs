// Request handlers that inject faults into an app's traffic, and helpers to observe the symptoms.

/** @typedef {import('../lib/proxy.mjs').RequestHandler} RequestHandler */
/** @typedef {import('@playwright/test').Page} Page */

/**
 * @typedef {object} Symptom
 * @property {string} description the regression, as a user sees it
 * @property {(page: Page) => Promise<unknown>} observeSymptom starts signed in, on fresh data
 * @property {unknown} expected the result of `observeSymptom` without the fault
 * @property {unknown} faulty the result of `observeSymptom` with the fault
 */

/** @typedef {import('../lib/proxy.mjs').Interception & Symptom} Fault */
/** @typedef {{ signIn?: (page: Page) => Promise<void>, faults: Fault[] }} FaultSet */

/** @param {number} status @param {string} body @returns {RequestHandler} */
export function replyWith(status, body) {
  return async () => ({ status, headers: { 'content-type': 'text/html' }, body });
}

export const replyWithServerError = replyWith(
  500,
  '<title>Error</title><h1>Server Error (500)</h1>',
);

/** @param {(body: string) => string} edit @returns {RequestHandler} */
export function editReply(edit) {
  return async (request, forward) => {
    const reply = await forward(request);
    return { ...reply, body: edit(reply.body) };
  };
}

/** @param {string | RegExp} from @param {string} to */
export function replaceInReply(from, to) {
  return editReply((body) => body.replace(from, to));
}

/** @param {string | RegExp} from @param {string} to @returns {RequestHandler} */
export function replaceInUrl(from, to) {
  return (request, forward) => forward({ ...request, url: request.url.replace(from, to) });
}

/**
 * Changes one field of a posted form, whether that is URL-encoded or multipart.
 * @param {string} name
 * @param {(value: string) => string} edit
 * @returns {RequestHandler}
 */
export function editField(name, edit) {
  return (request, forward) => {
    let { body } = request;
    if (request.headers['content-type']?.startsWith('multipart/')) {
      const part = new RegExp(`(?<=name="${name}"\r\n\r\n).*?(?=\r\n--)`, 's');
      body = body.replace(part, (bytes) =>
        Buffer.from(edit(Buffer.from(bytes, 'latin1').toString())).toString('latin1'),
      );
    } else {
      const form = new URLSearchParams(body);
      if (form.has(name)) form.set(name, edit(form.get(name) ?? ''));
      body = form.toString();
    }
    return forward({ ...request, body });
  };
}

/**
 * Replaces the `results` part of the requested page with that of another query. The page's controls
 * still show the user's choice, as they do when the server runs the wrong query.
 * @param {RegExp} results
 * @param {string | RegExp} from
 * @param {string} to
 * @returns {RequestHandler}
 */
export function replaceResults(results, from, to) {
  return async (request, forward) => {
    const reply = await forward(request);
    const other = await replaceInUrl(from, to)(request, forward);
    return {
      ...reply,
      body: reply.body.replace(results, (original) => other.body.match(results)?.[0] ?? original),
    };
  };
}

/**
 * Runs `action`, and waits for the page load that it causes.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
export async function runAndWaitForLoad(page, action) {
  await Promise.all([page.waitForEvent('load'), action()]);
}

/** @param {Page} page @param {'button' | 'link'} role @param {string} name */
export function clickAndWaitForLoad(page, role, name) {
  return runAndWaitForLoad(page, () => page.getByRole(role, { name, exact: true }).first().click());
}

/** @param {Page} page @param {string} selector */
export async function getTexts(page, selector) {
  return (await page.locator(selector).allInnerTexts()).map((text) => text.trim());
}
