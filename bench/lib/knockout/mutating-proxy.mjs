// A proxy that applies one mutant to the pages and writes of an app.
import { startProxy } from '../proxy.mjs';
import { REPORT_PATH, injectMutation } from './page-mutator.mjs';

/** Matches every request except an event stream, whose response never completes. */
const FINITE_REQUESTS = /^(?!GET \S*\/events$)/;

/**
 * @param {import('./mutants.mjs').WriteFault} fault
 * @param {import('../proxy.mjs').Request} request
 * @returns {import('../proxy.mjs').Reply}
 */
function buildFaultReply(fault, { headers }) {
  // The proxy closes the connection when its handler throws.
  if (fault === 'aborted') throw new Error('The write is aborted.');
  if (fault === 'status-500') return { status: 500, headers: {}, body: '' };
  return headers['sec-fetch-mode'] === 'navigate'
    ? { status: 303, headers: { location: headers.referer ?? '/' }, body: '' }
    : { status: 200, headers: { 'content-type': 'application/json' }, body: '{}' };
}

/** @param {string} appUrl */
export async function startMutatingProxy(appUrl) {
  const { url, intercept, stop } = await startProxy(appUrl);

  /**
   * Applies a mutant until the next call. The returned set fills with `applied` and `activated`.
   * @param {Partial<import('./mutants.mjs').Mutant>} mutant
   * @param {RegExp} [mainWrite]
   */
  function applyMutant({ page, write }, mainWrite) {
    /** @type {Set<string>} */
    const events = new Set();
    /** @type {import('../proxy.mjs').RequestHandler} */
    async function handleRequest(request, forward) {
      if (request.url.startsWith(REPORT_PATH)) {
        events.add(request.url.slice(REPORT_PATH.length));
        return { status: 204, headers: { 'cache-control': 'no-store' }, body: '' };
      }
      if (write && mainWrite?.test(`${request.method} ${request.url} ${request.body}`)) {
        events.add('applied');
        return buildFaultReply(write, request);
      }
      const reply = await forward(request);
      const isDocument = request.headers['sec-fetch-mode'] === 'navigate';
      if (!page || !isDocument || !reply.headers['content-type']?.includes('html')) return reply;
      delete reply.headers['content-security-policy'];
      return { ...reply, body: injectMutation(reply.body, page) };
    }
    intercept({ pattern: FINITE_REQUESTS, handleRequest });
    return events;
  }

  return { url, applyMutant, stop };
}
