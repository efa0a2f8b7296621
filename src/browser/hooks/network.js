// Propagates a cause through requests, sockets, event streams and workers.

/**
 * @typedef {object} PageRequest see `browser::PageRequest`
 * @property {string} method
 * @property {string} url
 * @property {boolean} is_background
 * @property {number} [status]
 * @property {boolean} [has_network_error]
 */

/** @param {CauseTracker} causes */
function trackNetwork(causes) {
  const MAX_REQUESTS = 200;
  const { Request, Response, URL } = window;
  /** The requests of the last action, and recent background ones. @type {PageRequest[]} */
  let requests = [];
  /** The last action's requests and body reads that are in flight. @type {Set<object>} */
  const openRequests = new Set();
  /** The workers that have not replied to the last action. @type {Set<object>} */
  const busyWorkers = new Set();
  /** The cause of each response, request and channel. @type {WeakMap<object, Cause>} */
  const owners = new WeakMap();
  /** The event types that are tracked on each channel. @type {WeakMap<object, Set<string>>} */
  const trackedTypes = new WeakMap();
  /** Channels with no message since they were opened or sent to. @type {WeakSet<object>} */
  const unanswered = new WeakSet();
  const sent = { byAction: false, inBackground: false, toWorker: false };
  /** The page polls or listens to the server, so a result may arrive with no request of the action. */
  let hasLiveUpdates = false;

  /** Returns the current cause, as the start of a new chain of timers. @returns {Cause} */
  function getRequestCause() {
    const { epoch, isPeriodic, isMessage } = causes.getCause();
    return { epoch, isPeriodic, isMessage };
  }

  /** @param {unknown} method @param {unknown} url @param {Cause} cause */
  function recordRequest(method, url, cause) {
    /** @type {PageRequest} */
    const request = {
      method: String(method).toUpperCase(),
      url: URL.parse(String(url), document.baseURI)?.href.split('#')[0] ?? '',
      is_background: !causes.isCurrent(cause),
    };
    hasLiveUpdates ||= !!cause.isPeriodic;
    requests.push(request);
    // The oldest background request is evicted first, since a poll repeats it.
    const findEvictionIndex = () =>
      Math.max(
        0,
        requests.findIndex((old) => old.is_background),
      );
    if (requests.length > MAX_REQUESTS) requests.splice(findEvictionIndex(), 1);
    return request;
  }

  /**
   * Returns a promise like `promise`, whose reactions run for `cause`.
   * @param {Promise<unknown>} promise @param {Cause} cause @param {PageRequest} [request] receives the outcome
   */
  function followPromise(promise, cause, request) {
    if (causes.isCurrent(cause)) openRequests.add(promise);
    return promise.then(
      (value) => {
        openRequests.delete(promise);
        causes.enter(cause);
        if (value instanceof Response) owners.set(value, cause);
        if (request && value instanceof Response) request.status = value.status;
        return value;
      },
      (error) => {
        openRequests.delete(promise);
        causes.enter(cause);
        if (request)
          request.has_network_error = ['TypeError', 'TimeoutError'].includes(error?.name);
        throw error;
      },
    );
  }

  wrapMethod(window, 'fetch', (native, target, args) => {
    const [cause, [resource, options]] = [getRequestCause(), args];
    const init = resource instanceof Request ? resource : { method: 'GET', url: resource };
    const request = recordRequest(options?.method ?? init.method, init.url, cause);
    // A `keepalive` GET is a beacon, whose outcome the user does not see.
    const isBeacon = request.method === 'GET' && options?.keepalive;
    return followPromise(
      Reflect.apply(native, target, args),
      cause,
      isBeacon ? undefined : request,
    );
  });
  for (const name of ['json', 'text', 'blob', 'arrayBuffer'])
    wrapMethod(Response.prototype, name, (native, response, args) =>
      followPromise(
        Reflect.apply(native, response, args),
        owners.get(response) ?? getRequestCause(),
      ),
    );
  wrapMethod(ReadableStreamDefaultReader.prototype, 'read', (native, reader, args) => {
    const cause = getRequestCause();
    return Reflect.apply(native, reader, args).finally(() => causes.enter(cause));
  });
  wrapMethod(Navigator.prototype, 'sendBeacon', (native, target, args) => {
    recordRequest('POST', args[0], getRequestCause());
    return Reflect.apply(native, target, args);
  });

  /** The arguments of each XMLHttpRequest's `open`. @type {WeakMap<object, unknown[]>} */
  const openArguments = new WeakMap();
  observeInstances('XMLHttpRequest', (xhr) => {
    for (const type of ['readystatechange', 'progress', 'load', 'error', 'timeout', 'loadend'])
      causes.trackEvent(xhr, type, () => owners.get(xhr) ?? getRequestCause());
  });
  wrapMethod(XMLHttpRequest.prototype, 'open', (native, xhr, args) => {
    openArguments.set(xhr, args);
    owners.delete(xhr);
    return Reflect.apply(native, xhr, args);
  });
  wrapMethod(XMLHttpRequest.prototype, 'send', (native, xhr, args) => {
    const [cause, [method, url] = []] = [getRequestCause(), openArguments.get(xhr)];
    const request = recordRequest(method, url, cause);
    owners.set(xhr, cause);
    if (causes.isCurrent(cause)) openRequests.add(xhr);
    for (const type of ['load', 'error', 'timeout', 'abort']) {
      const recordOutcome = () => {
        if (!openRequests.delete(xhr)) return;
        request.status = xhr.status || undefined;
        request.has_network_error = type === 'error' || type === 'timeout';
      };
      xhr.addEventListener(type, recordOutcome, { once: true });
    }
    return Reflect.apply(native, xhr, args);
  });

  /** A message belongs to the action that opened `channel` or sent to it. @param {object} channel @returns {Cause} */
  function getMessageCause(channel) {
    const epoch = owners.get(channel)?.epoch ?? -1;
    busyWorkers.delete(channel);
    // While the page loads, only the first reply is initial data. Later messages are a feed.
    const isReply = unanswered.delete(channel) || epoch > 0;
    return { epoch: isReply ? epoch : -1, isMessage: true };
  }

  /** Attributes the next messages of `channel` to the current task, unless that is background work. @param {object} channel */
  function claimChannel(channel) {
    const cause = getRequestCause();
    if (!causes.isCurrent(cause)) return false;
    owners.set(channel, cause);
    unanswered.add(channel);
    return true;
  }

  /** Tracks events of `type` if `target` is a channel. @param {any} target @param {string} type */
  function trackEventType(target, type) {
    const types = trackedTypes.get(target);
    if (!types || types.has(type) || type === 'open') return;
    types.add(type);
    causes.trackEvent(target, type, () => getMessageCause(target));
  }

  for (const name of ['WebSocket', 'EventSource', 'Worker', 'SharedWorker', 'BroadcastChannel']) {
    observeInstances(name, (instance) => {
      const channel = name === 'SharedWorker' ? instance.port : instance;
      hasLiveUpdates ||= name === 'WebSocket' || name === 'EventSource';
      claimChannel(channel);
      trackedTypes.set(channel, new Set());
      for (const type of ['message', 'error', 'close']) trackEventType(channel, type);
    });
  }
  wrapMethod(WebSocket.prototype, 'send', (native, socket, args) => {
    sent[claimChannel(socket) ? 'byAction' : 'inBackground'] = true;
    return Reflect.apply(native, socket, args);
  });
  for (const { prototype } of [Worker, MessagePort]) {
    wrapMethod(prototype, 'postMessage', (native, worker, args) => {
      if (trackedTypes.has(worker) && claimChannel(worker)) {
        busyWorkers.add(worker);
        sent.toWorker = true;
      }
      return Reflect.apply(native, worker, args);
    });
  }

  return {
    trackEventType,
    getRequests: () => requests,
    hasLiveUpdates: () => hasLiveUpdates,
    hasOpenRequest: () => openRequests.size > 0,
    isAwaitingReply: () => openRequests.size > 0 || (causes.epoch > 0 && busyWorkers.size > 0),
    hasOnlyBackgroundMessages: () => sent.inBackground && !sent.byAction,
    /** Whether the last action started work whose result a worker, a socket or a poll may deliver. */
    expectsUpdate() {
      const wrote = requests.some((request) => !request.is_background && request.method !== 'GET');
      return causes.epoch > 0 && (sent.toWorker || sent.byAction || (wrote && hasLiveUpdates));
    },
    reset() {
      // The browser may report background traffic from just before the action as part of it.
      const wasLoading = causes.epoch === 1;
      requests = requests
        .filter((request) => wasLoading || request.is_background)
        .map((request) => ({ ...request, is_background: true }));
      sent.inBackground ||= wasLoading && sent.byAction;
      openRequests.clear();
      busyWorkers.clear();
      sent.byAction = sent.toWorker = false;
    },
  };
}
