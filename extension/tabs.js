// Tracks the tabs that qa opened, and their pop-ups. It controls no other tab.

import { replaceRules, buildQuarantineRules, buildBlockAllRules } from './fence.js';
import { isHttpUrl } from './rules.js';
import { BLOCKED_ERROR, Tab } from './tab.js';

/** @typedef {import('./fence.js').OriginAllowlist} OriginAllowlist */

/** @type {Map<number, Tab>} */
const tabs = new Map();
/** @type {Set<Context>} */
const contexts = new Set();
/** The tabs that are not in quarantine. @type {Set<number>} */
const knownTabIds = new Set();
/** The user's new tabs, and whether the quarantine has blocked their page. @type {Map<number, boolean>} */
const newUserTabs = new Map();
let listeners = { onChange() {}, onCancel() {} };

/** @param {typeof listeners} newListeners */
export const setListeners = (newListeners) => void (listeners = newListeners);

/** Closes the tabs of an earlier service worker, since they are no longer guarded. */
export const ready = (async () => {
  const { open = [] } = await chrome.storage.session.get('open');
  await Promise.allSettled(/** @type {number[]} */ (open).map((id) => chrome.tabs.remove(id)));
  for (const { id } of await chrome.tabs.query({})) if (id) knownTabIds.add(id);
})();

/** @type {Promise<unknown>} */
let pendingUpdate = ready;

/** Resolves once the request rules match the current tabs. */
function updateRules() {
  const write = async () => {
    const getTabIds = (/** @type {Tab[]} */ tabList) => tabList.map(({ id }) => id);
    const prediction = chrome.privacy.network.networkPredictionEnabled;
    const fences = [...contexts].map(({ fence }) => fence);
    await Promise.all([
      replaceRules([
        ...[...contexts].flatMap((context) => context.fence.buildRules(getTabIds(context.tabs))),
        ...buildQuarantineRules(fences, [...knownTabIds]),
        ...buildBlockAllRules(getTabIds([...tabs.values()].filter((tab) => tab.isClosing))),
      ]),
      // Prefetch requests bypass the debugger.
      contexts.size ? prediction.set({ value: false }) : prediction.clear({}),
      chrome.storage.session.set({ open: [...tabs.keys()] }),
    ]);
    listeners.onChange();
  };
  return (pendingUpdate = pendingUpdate.then(write, write));
}
updateRules();

/** The tabs of one goal or conversation, inside one fence. */
export class Context {
  id = crypto.randomUUID();
  isClosed = false;
  updateRules = updateRules;

  /** @param {OriginAllowlist} fence @param {(message: object) => void} emit */
  constructor(fence, emit) {
    this.fence = fence;
    this.emit = emit;
    contexts.add(this);
  }

  get tabs() {
    return [...tabs.values()].filter((tab) => tab.context === this);
  }

  /** @param {Tab} [sibling] The tab whose window to use. If it is absent or closed, a new window opens. */
  async openTab(sibling) {
    const url = 'about:blank';
    const creation =
      sibling &&
      chrome.tabs.get(sibling.id).then(({ windowId }) => chrome.tabs.create({ url, windowId }));
    const createdTab =
      (await creation?.catch(() => undefined)) ??
      (await chrome.windows.create({ url, focused: false, width: 1320, height: 900 }))?.tabs?.[0];
    if (!createdTab?.id) throw new Error('the browser opened no tab');
    const tab = new Tab(createdTab.id, this);
    tabs.set(tab.id, tab);
    await attachTab(tab);
    await releaseFromQuarantine(tab.id);
    return tab;
  }

  /** @param {number} [closeDelayMs] The time for which its tabs stay open, with requests blocked. */
  async close(closeDelayMs) {
    this.isClosed = true;
    // A closing tab may still open a pop-up.
    while (this.tabs.length) await Promise.all(this.tabs.map((tab) => tab.close(closeDelayMs)));
    contexts.delete(this);
    await updateRules();
  }
}

/** @param {Tab} tab */
async function attachTab(tab) {
  try {
    if (tab.context.isClosed) throw new Error('its context has closed');
    await updateRules();
    await tab.attach();
  } catch (error) {
    tab.close();
    throw error;
  }
}

/** @param {number} id */
async function releaseFromQuarantine(id) {
  knownTabIds.add(id);
  if (contexts.size) await updateRules();
}

/** Attaches a pop-up. Its first page is blocked, and reloaded once qa has initialized the tab. */
async function attachPopup(/** @type {Tab} */ tab, /** @type {string} */ url) {
  const reportPendingTabs = (/** @type {number} */ change) =>
    tab.context.emit({
      method: 'Target.expectTabs',
      params: { browserContextId: tab.context.id, change },
    });
  reportPendingTabs(1);
  try {
    if (isHttpUrl(url)) await tab.waitWithTimeout(3000, tab.firstPage.promise);
    await attachTab(tab);
    await tab.waitWithTimeout(10_000, tab.setUp.promise);
    await releaseFromQuarantine(tab.id);
    await tab.resume();
  } catch {
    await tab.close();
  }
  reportPendingTabs(-1);
}

/** @param {number} id */
async function handleNewTab(id) {
  if (!contexts.size) return releaseFromQuarantine(id);
  newUserTabs.set(id, newUserTabs.get(id) ?? false);
  // The event that identifies a tab's opener arrives before the response to any later call.
  await chrome.runtime.getPlatformInfo();
  if (tabs.get(id)?.opener) return void newUserTabs.delete(id);
  await releaseFromQuarantine(id);
  reloadIfBlocked(id);
  setTimeout(() => newUserTabs.delete(id), 2000);
}

/** @param {number} id */
function reloadIfBlocked(id) {
  if (!newUserTabs.get(id) || !knownTabIds.has(id)) return;
  newUserTabs.delete(id);
  chrome.tabs.reload(id).catch(() => {});
}

chrome.tabs.onCreated.addListener(({ id }) => id && handleNewTab(id));
chrome.tabs.onReplaced.addListener((added, removed) => {
  const replaced = tabs.get(removed);
  removeTab(removed);
  if (replaced) chrome.tabs.remove(added);
  else releaseFromQuarantine(added);
});
chrome.tabs.onRemoved.addListener(removeTab);

/** @param {number} id */
function removeTab(id) {
  knownTabIds.delete(id);
  const tab = tabs.get(id);
  if (!tab) return;
  tabs.delete(id);
  tab.handleRemoved();
  updateRules();
}

chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId, url }) => {
  const opener = tabs.get(sourceTabId);
  if (!opener) return;
  const tab = new Tab(tabId, opener.context, opener);
  tabs.set(tabId, tab);
  attachPopup(tab, url);
});
chrome.webNavigation.onCommitted.addListener(({ tabId, frameId, url }) => {
  if (frameId === 0 && isHttpUrl(url)) tabs.get(tabId)?.recordFirstPage(false);
});
chrome.webNavigation.onErrorOccurred.addListener(({ tabId, frameId, error }) => {
  if (frameId !== 0) return;
  const tab = tabs.get(tabId);
  if (tab) return tab.recordFirstPage(error === BLOCKED_ERROR);
  if (error === BLOCKED_ERROR && newUserTabs.has(tabId))
    reloadIfBlocked((newUserTabs.set(tabId, true), tabId));
});

chrome.debugger.onEvent.addListener(({ tabId = -1, sessionId }, method, params) =>
  tabs.get(tabId)?.handleEvent(sessionId, method, params),
);
chrome.debugger.onDetach.addListener(({ tabId = -1 }, reason) => {
  const tab = tabs.get(tabId);
  // The user clicked Cancel in Chrome's debugging infobar.
  if (tab && reason === 'canceled_by_user') listeners.onCancel();
  tab?.handleDetached();
});
