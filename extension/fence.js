// Restricts qa's tabs to their origins with declarativeNetRequest rules, which apply even when no
// debugger is attached.

import { isHttpUrl, refuse } from './rules.js';

/** @typedef {Omit<chrome.declarativeNetRequest.Rule, 'id'>} Rule */
/** @typedef {chrome.declarativeNetRequest.RuleCondition} Condition */

const NO_TAB = chrome.tabs.TAB_ID_NONE;
const { RequestMethod, ResourceType } = chrome.declarativeNetRequest;
const ALL_RESOURCE_TYPES = Object.values(ResourceType);
const METHODS = Object.values(RequestMethod);

/** @param {'allow' | 'block'} type @param {number} priority @param {Condition} condition @returns {Rule} */
const createRule = (type, priority, condition) => ({ action: { type }, priority, condition });

/** @param {string} origin `*` matches any part of the host. */
const toOriginPattern = (origin) =>
  `^${origin.replace(/[.[\]]/g, '\\$&').replaceAll('*', '[^/:@]*')}/`;

export class OriginAllowlist {
  /** The hosts of all documents that its tabs have loaded, and of the top-level ones. */
  hosts = {
    all: /** @type {Set<string>} */ (new Set()),
    top: /** @type {Set<string>} */ (new Set()),
  };

  /** One of its documents had an opaque origin, so its requests have no initiator host. */
  hasSandbox = false;

  /**
   * @param {object} settings
   * @param {string[] | null} settings.origins Null allows every origin.
   * @param {{ method: string | null, filter: string }[]} settings.forbidden
   */
  constructor({ origins, forbidden }) {
    const isOrigin = (/** @type {string} */ origin) => /^https?:\/\/[\w.*:[\]-]+$/.test(origin);
    if (origins !== null && !origins?.every(isOrigin)) refuse('a fence that is no list of origins');
    this.origins = origins;
    this.forbidden = forbidden ?? [];
  }

  /** @param {string} url */
  allowsUrl(url) {
    const origin = URL.parse(url.replace(/^ws/, 'http'))?.origin ?? '';
    const matchesOrigin = (/** @type {string} */ allowedOrigin) =>
      new RegExp(toOriginPattern(allowedOrigin)).test(`${origin}/`);
    return (
      /^(http|ws)s?:/.test(url) && isHttpUrl(origin) && (this.origins?.some(matchesOrigin) ?? true)
    );
  }

  /** Records the host of `url`. Returns true if the rules must be updated. @param {string} url @param {boolean} isTop */
  recordDocument(url, isTop) {
    const { hostname } = new URL(url);
    const { all, top } = this.hosts;
    const isNew = !(isTop ? top : all).has(hostname);
    all.add(hostname);
    if (isTop) top.add(hostname);
    return isNew;
  }

  /** Returns true if the rules must be updated. */
  recordSandbox() {
    return !this.hasSandbox && (this.hasSandbox = true);
  }

  /** Top-level navigations are left to the debugger, which can abort them without replacing the page. */
  buildRules(/** @type {number[]} */ tabIds) {
    const rules = tabIds.length ? this.#buildOriginRules({ tabIds }) : [];
    if (!this.hosts.top.size) return rules;
    // A sandboxed frame may run before the debugger attaches, and has no initiator host.
    const sandboxes = { tabIds, excludedInitiatorDomains: [...this.hosts.all] };
    if (tabIds.length) rules.push(...this.#buildForbiddenRules(sandboxes));
    // Shared and service workers have no tab, and are identified only by their host.
    const workers = { tabIds: [NO_TAB], initiatorDomains: [...this.hosts.top] };
    return [...rules, ...this.#buildForbiddenRules(workers), ...this.#buildOriginRules(workers)];
  }

  /** Returns the block rules for the requests in `scope`, which qa cannot intercept. @param {Condition} scope */
  #buildForbiddenRules(scope) {
    return this.forbidden.map(({ method, filter }) => {
      const requestMethod =
        METHODS.find((name) => name === method?.toLowerCase()) ?? RequestMethod.OTHER;
      const methods = method ? { requestMethods: [requestMethod] } : {};
      return createRule('block', 3, { ...scope, ...methods, urlFilter: filter });
    });
  }

  /** @param {Condition} scope */
  #buildOriginRules(scope) {
    if (!this.origins) return [createRule('allow', 2, scope)];
    const origins = this.origins.flatMap((origin) => [origin, origin.replace('http', 'ws')]);
    // The browser limits the length of regular expressions, and `*` in `urlFilter` also matches
    // slashes.
    const toUrlCondition = (/** @type {string} */ origin) =>
      origin.includes('*')
        ? { regexFilter: toOriginPattern(origin) }
        : { urlFilter: `|${origin}/` };
    return [
      createRule('block', 1, scope),
      ...origins.map((origin) => createRule('allow', 2, { ...scope, ...toUrlCondition(origin) })),
    ];
  }
}

/**
 * A pop-up requests its page before a debugger can attach. These rules block every request that
 * qa's pages could have initiated in a tab whose owner is not yet known.
 * @param {OriginAllowlist[]} fences @param {number[]} knownTabIds @returns {Rule[]}
 */
export function buildQuarantineRules(fences, knownTabIds) {
  const initiatorDomains = [...new Set(fences.flatMap((fence) => [...fence.hosts.all]))];
  const initiators = fences.some((fence) => fence.hasSandbox) ? {} : { initiatorDomains };
  const condition = {
    ...initiators,
    excludedTabIds: [NO_TAB, ...knownTabIds],
    resourceTypes: ALL_RESOURCE_TYPES,
  };
  return initiatorDomains.length ? [createRule('block', 4, condition)] : [];
}

/** @param {number[]} tabIds @returns {Rule[]} */
export const buildBlockAllRules = (tabIds) =>
  tabIds.length ? [createRule('block', 4, { tabIds, resourceTypes: ALL_RESOURCE_TYPES })] : [];

/** Replaces all session rules with `rules` atomically. @param {Rule[]} rules */
export async function replaceRules(rules) {
  const oldRules = await chrome.declarativeNetRequest.getSessionRules();
  await chrome.declarativeNetRequest.updateSessionRules({
    removeRuleIds: oldRules.map(({ id }) => id),
    addRules: rules.map((rule, index) => ({ ...rule, id: index + 1 })),
  });
}
