// One of qa's tabs, with its frames and workers. Filters the messages between qa and its debugger.

import {
  EVENTS,
  FORCED_PARAMS,
  WORLD,
  checkCommand,
  isAllowedFrameUrl,
  isHttpUrl,
  isNonHttpRedirect,
  refuse,
} from './rules.js';

export const BLOCKED_ERROR = 'net::ERR_BLOCKED_BY_CLIENT';
const LAST_SETUP_METHOD = 'Runtime.runIfWaitingForDebugger';
const DETACHED_MESSAGE =
  'the browser took the tab away from qa, as it does when the tab shows one of the ' +
  "browser's own pages, or another extension puts a frame into it";

/** The debugger session of a tab, or of an out-of-process frame or worker. */
class Session {
  /** The unique ids of qa's own script worlds. @type {Set<string>} */
  worlds = new Set();
  /** The ids of other extensions' worlds. @type {Set<number>} */
  foreignWorlds = new Set();
  /** Requests that are paused until qa decides. @type {Map<string, any>} */
  paused = new Map();

  /** @param {chrome.debugger.DebuggerSession} target */
  constructor(target) {
    this.target = target;
  }

  /** @param {string} method @param {Record<string, unknown>} [params] @returns {Promise<any>} */
  send(method, params) {
    return chrome.debugger.sendCommand(this.target, method, params);
  }

  /** @param {string} method @param {Record<string, unknown>} [params] */
  sendIgnoringErrors(method, params) {
    return this.send(method, params).catch(() => {});
  }

  /** @param {string} requestId */
  abortRequest(requestId) {
    this.paused.delete(requestId);
    return this.sendIgnoringErrors('Fetch.failRequest', { requestId, errorReason: 'Aborted' });
  }

  /** Whether another extension, not the app, caused this console message or exception. @param {any} params */
  isForeign(params) {
    const { executionContextId, stackTrace, url } = params.exceptionDetails ?? params;
    const source = stackTrace?.callFrames.at(-1)?.url ?? url ?? '';
    return this.foreignWorlds.has(executionContextId) || source.startsWith('chrome-extension:');
  }
}

export class Tab {
  /** Also the id of its top frame. */
  targetId = '';
  /** @type {Map<string, Session>} */
  sessions = new Map();
  isClosing = false;
  /** @type {PromiseWithResolvers<void>} */
  firstPage = Promise.withResolvers();
  /** @type {PromiseWithResolvers<void>} */
  setUp = Promise.withResolvers();
  /** @type {PromiseWithResolvers<void>} */
  #removed = Promise.withResolvers();
  /** @type {'pending' | 'stopped' | 'retried' | 'shown'} */
  #firstPageState = 'pending';
  #isReleased = false;
  #isAttached = false;
  #wasStoppedWhileAttached = false;
  /** The commands that initialized it. @type {[string, Record<string, unknown>][]} */
  #setUpCommands = [];
  /** @type {PromiseWithResolvers<true> | undefined} */
  #blankPage;
  /** Frames that have no origin only because they show an error page or nothing. @type {Set<string>} */
  #emptyFrames = new Set();

  /** @param {number} id @param {import('./tabs.js').Context} context @param {Tab} [opener] */
  constructor(id, context, opener) {
    this.id = id;
    this.context = context;
    this.opener = opener;
    this.name = `tab-${id}`;
    this.main = new Session({ tabId: id });
  }

  async attach() {
    this.#isAttached = true;
    await chrome.debugger.attach(this.main.target, '1.3');
    const { targetId, url } = await this.getTargetInfo();
    if (!isAllowedFrameUrl(url) || this.isClosing) refuse('that page');
    this.targetId = targetId;
    this.#emptyFrames.add(targetId);
    this.sessions.set(this.name, this.main);
    const targetInfo = {
      type: 'page',
      targetId,
      openerId: this.opener?.targetId,
      browserContextId: this.context.id,
    };
    this.#emit('', 'Target.attachedToTarget', { sessionId: this.name, targetInfo });
    this.#enableInterception(this.main);
  }

  /** @returns {Promise<{ targetId: string, title: string, url: string }>} */
  async getTargetInfo() {
    const { targetId, title, url } = (await this.main.send('Target.getTargetInfo')).targetInfo;
    return { targetId, title, url };
  }

  /** @param {Session} session */
  #enableInterception(session) {
    session.sendIgnoringErrors('Fetch.enable', FORCED_PARAMS.get('Fetch.enable'));
    // Requests that a service worker sends for a page would bypass interception.
    session.sendIgnoringErrors('Network.setBypassServiceWorker', { bypass: true });
  }

  /** Validates and executes one of qa's commands. @param {string} name @param {string} method @param {any} params */
  async executeCommand(name, method, params) {
    const session = (!this.isClosing && this.sessions.get(name)) || refuse('a closed tab');
    const { fence } = this.context;
    checkCommand(method, params);
    switch (method) {
      case 'Page.navigate':
        if (params.url === 'about:blank') return this.#navigateToBlank();
        if (!isHttpUrl(params.url) || !fence.allowsUrl(params.url)) refuse('that URL');
        break;
      case 'Runtime.evaluate':
        if (!session.worlds.has(params.uniqueContextId)) refuse('that world');
        break;
      case 'Fetch.failRequest':
        session.paused.delete(params.requestId);
        break;
      case 'Fetch.continueRequest': {
        const { request, resourceType, frameId } =
          session.paused.get(params.requestId) ?? refuse('an unknown request');
        if (!fence.allowsUrl(request.url)) {
          session.abortRequest(params.requestId);
          refuse('that URL');
        }
        if (
          resourceType === 'Document' &&
          fence.recordDocument(request.url, frameId === this.targetId)
        )
          await this.context.updateRules();
        if (!session.paused.delete(params.requestId)) refuse('a closed tab');
      }
    }
    const allowed = { ...params, ...FORCED_PARAMS.get(method) };
    if (session === this.main && this.#setUpCommands.at(-1)?.[0] !== LAST_SETUP_METHOD)
      this.#setUpCommands.push([method, allowed]);
    const reply = session.send(method, allowed);
    if (method === LAST_SETUP_METHOD && session === this.main)
      reply.then(() => this.setUp.resolve(), this.setUp.reject);
    return reply;
  }

  /** Navigates from within the page, since a blank page that the extension opens would get the extension's origin. */
  async #navigateToBlank() {
    const navigation = (this.#blankPage ??= Promise.withResolvers());
    this.main.sendIgnoringErrors('Runtime.evaluate', {
      expression: "location.replace('about:blank')",
    });
    if (!(await this.waitWithTimeout(5000, navigation.promise))) await this.close();
  }

  /** Filters a debugger event and forwards it to qa. @param {string | undefined} child @param {string} method @param {any} params */
  handleEvent(child, method, params) {
    const name = child ?? this.name;
    const session = this.sessions.get(name);
    if (!session || !EVENTS.has(method)) return;
    switch (method) {
      case 'Target.attachedToTarget': {
        if (!isAllowedFrameUrl(params.targetInfo.url)) return this.#reportDetached();
        const attached = new Session({ tabId: this.id, sessionId: params.sessionId });
        this.sessions.set(params.sessionId, attached);
        this.#enableInterception(attached);
        break;
      }
      case 'Target.detachedFromTarget':
        this.sessions.delete(params.sessionId);
        break;
      case 'Fetch.requestPaused':
        if (this.isClosing || isNonHttpRedirect(params))
          return void session.abortRequest(params.requestId);
        if (params.responseStatusCode || params.responseErrorReason)
          return void session.sendIgnoringErrors('Fetch.continueRequest', {
            requestId: params.requestId,
          });
        session.paused.set(params.requestId, params);
      // falls through
      case 'Fetch.authRequired':
        // The headers contain the user's cookies for that site.
        if (!this.context.fence.allowsUrl(params.request.url)) params.request.headers = {};
        break;
      case 'Network.loadingFailed':
        // The quarantine blocked it, and it will be retried.
        if (
          params.type === 'Document' &&
          params.errorText === BLOCKED_ERROR &&
          this.#awaitsFirstPage
        )
          params.errorText = 'net::ERR_ABORTED';
        break;
      case 'Page.frameNavigated': {
        const { id, url, unreachableUrl } = params.frame;
        const isTop = id === this.targetId;
        if (!isAllowedFrameUrl((isTop && unreachableUrl) || url)) return this.#reportDetached();
        const isBlank = isTop && url === 'about:blank';
        this.#emptyFrames[isBlank || unreachableUrl ? 'add' : 'delete'](id);
        if (isBlank) {
          this.#blankPage?.resolve(true);
          this.#blankPage = undefined;
        }
        break;
      }
      case 'Page.javascriptDialogOpening':
        if (this.isClosing) return void this.#closeDialog(params.type === 'beforeunload');
        break;
      case 'Page.downloadWillBegin':
        // The browser closes a pop-up whose first page is a download.
        if (this.#firstPageState === 'retried') return this.#closeAfterDownload(params);
      // falls through
      case 'Page.downloadProgress':
        return this.#emit('', method.replace('Page', 'Browser'), params);
      case 'Runtime.executionContextCreated': {
        const { id, uniqueId, origin, auxData } = params.context;
        const isForeign = origin.startsWith('chrome-extension:');
        if (auxData?.isDefault) {
          if (isForeign) return this.#reportDetached();
          const isSandboxed = origin === '://' && !this.#emptyFrames.has(auxData.frameId);
          if (isSandboxed && this.context.fence.recordSandbox()) this.context.updateRules();
        }
        session.foreignWorlds[isForeign ? 'add' : 'delete'](id);
        if (isForeign || params.context.name !== WORLD) return;
        session.worlds.add(uniqueId);
        break;
      }
      case 'Runtime.consoleAPICalled':
      case 'Runtime.exceptionThrown':
        if (session.isForeign(params)) return;
    }
    this.#emit(name, method, params);
  }

  /** @param {string} sessionId @param {string} method @param {object} params */
  #emit(sessionId, method, params) {
    if (!this.isClosing) this.context.emit({ sessionId, method, params });
  }

  /** @param {boolean} accept */
  #closeDialog(accept) {
    return this.main.sendIgnoringErrors('Page.handleJavaScriptDialog', { accept });
  }

  /** @param {{ guid: string }} params */
  #closeAfterDownload(params) {
    this.#emit('', 'Browser.downloadWillBegin', params);
    this.#emit('', 'Browser.downloadProgress', { guid: params.guid, state: 'completed' });
    this.close();
  }

  get #awaitsFirstPage() {
    return !!this.opener && ['pending', 'stopped'].includes(this.#firstPageState);
  }

  /** @param {boolean} wasStopped By the quarantine. */
  recordFirstPage(wasStopped) {
    if (!wasStopped && this.#firstPageState === 'retried') this.#firstPageState = 'shown';
    if (!this.opener || this.#firstPageState !== 'pending') return;
    this.#firstPageState = wasStopped ? 'stopped' : 'shown';
    this.#wasStoppedWhileAttached = wasStopped && this.#isAttached;
    this.firstPage.resolve();
    if (this.#isReleased) this.resume().catch(() => this.close());
  }

  /** A reload keeps the request's body, its referrer and the tab's opener. */
  async resume() {
    this.#isReleased = true;
    if (this.#firstPageState !== 'stopped') return;
    this.#firstPageState = 'retried';
    if (this.#wasStoppedWhileAttached) await this.#setUpAgain();
    await this.main.send('Page.reload');
  }

  /** The browser loses commands that arrive while a tab moves to another process. */
  async #setUpAgain() {
    await chrome.debugger.detach(this.main.target);
    await chrome.debugger.attach(this.main.target, '1.3');
    this.#enableInterception(this.main);
    await Promise.all(
      this.#setUpCommands.map((command) => this.main.sendIgnoringErrors(...command)),
    );
  }

  /** Waits for `awaited`, until `timeoutMs` elapses or the tab is removed. @param {number} timeoutMs @param {Promise<unknown>} [awaited] */
  waitWithTimeout(timeoutMs, awaited = this.#removed.promise) {
    const timeout = new Promise((resolve) => setTimeout(resolve, timeoutMs));
    return Promise.race([awaited, timeout, this.#removed.promise]);
  }

  async handleDetached() {
    if (this.isClosing) return;
    this.isClosing = true;
    this.context.updateRules();
    // A tab that is being closed loses its debugger first.
    await this.waitWithTimeout(200);
    if (this.sessions.size) this.#reportDetached();
    this.#remove();
  }

  #reportDetached() {
    this.context.emit({
      sessionId: this.name,
      method: 'Target.tabTaken',
      params: { reason: DETACHED_MESSAGE },
    });
    this.close();
  }

  handleRemoved() {
    this.isClosing = true;
    for (const sessionId of this.sessions.keys())
      this.context.emit({ method: 'Target.detachedFromTarget', params: { sessionId } });
    this.sessions.clear();
    this.#removed.resolve();
  }

  /** Disables scripts first, since requests from unload handlers could not be evaluated. */
  async close(closeDelayMs = 0) {
    if (!this.isClosing) {
      this.isClosing = true;
      const cleanups = [...this.sessions.values()].flatMap((session) => [
        ...[...session.paused.keys()].map((id) => session.abortRequest(id)),
        session.sendIgnoringErrors('Emulation.setScriptExecutionDisabled', { value: true }),
      ]);
      await this.waitWithTimeout(
        1000,
        Promise.allSettled([this.context.updateRules(), this.#closeDialog(false), ...cleanups]),
      );
      await this.waitWithTimeout(closeDelayMs);
      this.#remove();
    }
    await this.#removed.promise;
  }

  /** Retries, since removal fails while the user drags a tab. */
  async #remove() {
    const exists = () => chrome.tabs.get(this.id).then(Boolean, () => false);
    do {
      chrome.tabs.remove(this.id).catch(() => {});
      await this.waitWithTimeout(500);
    } while (await exists());
  }
}
