// Runs in the page's main world, where timers and listeners are observable, and reports to the page
// script. The guard uses it to attribute writes, which can only withdraw a permission, and to block
// WebSocket messages.

/**
 * @typedef {object} Timer
 * @property {Cause} cause the cause that its callback is attributed to
 * @property {number} delay
 * @property {string} signature
 * @property {boolean} repeats
 * @property {number} [dueTime] on a clock that advances when a timer is skipped
 * @property {() => void} [fireEarly]
 */

/** @param {string} channel a random event name shared with the page script */
function installHooks(channel) {
  const dispatch = EventTarget.prototype.dispatchEvent;
  const listen = EventTarget.prototype.addEventListener;
  const functionToString = Function.prototype.toString;
  const { CustomEvent, FocusEvent, Element, UIEvent, WeakRef, performance } = window;
  const now = performance.now.bind(performance);
  const MAX_ANIMATION_TICK_MS = 50;
  const MAX_FRAME_INTERVAL = 20;
  const MAX_POLL_INTERVAL = 3000;

  const causes = createCauseTracker();
  const network = trackNetwork(causes);
  const external = trackExternalEffects(causes);
  const exceptions = trackExceptions(causes);
  const animations = trackAnimations(causes);
  installWriteHooks(causes, channel);

  /** @type {Map<string, Timer>} */
  const timers = new Map();
  /** The signatures of polls, which reschedule themselves indefinitely. @type {Set<string>} */
  const polls = new Set();
  /** @type {Map<string, number>} */
  const fireCounts = new Map();
  let skippedMs = 0;
  let urlBeforeAction = '';
  /** @type {[WeakRef<globalThis.Element>, 'press' | 'key'][]} */
  let pendingListeners = [];
  /** An element that was already in the document got an input listener after the load event. */
  let isHydratedLate = false;

  /** @param {string} topic @param {unknown} [detail] */
  const sendToPageScript = (topic, detail) =>
    dispatch.call(performance, new CustomEvent(channel + topic, { detail }));
  /** @param {string} topic @param {(detail: number) => void} handle */
  const addTopicListener = (topic, handle) =>
    listen.call(performance, channel + topic, (event) =>
      handle(/** @type {CustomEvent} */ (event).detail),
    );

  /**
   * @param {Function} callback @param {number} delay @param {boolean} repeats
   * @param {boolean} isFrame whether requestAnimationFrame schedules it
   * @returns {Timer}
   */
  function createTimer(callback, delay, repeats, isFrame) {
    const signature = delay + functionToString.call(callback).slice(0, 200);
    const [event, parent] = [window.event, causes.getTracked()];
    const byInput =
      !parent &&
      !!event?.isTrusted &&
      (event instanceof UIEvent || event.target instanceof Element);
    const isPoll = !repeats && !byInput && polls.has(signature);
    const cause = {
      epoch: parent?.epoch ?? (isPoll ? -1 : causes.epoch),
      chainStartTime: parent?.chainStartTime ?? now(),
      isPeriodic: parent?.isPeriodic || isPoll || (repeats && delay > MAX_ANIMATION_TICK_MS),
      isFrame,
      isAnimationLoop: repeats ? delay <= MAX_FRAME_INTERVAL : isFrame && parent?.isFrame,
      isMessage: parent?.isMessage,
    };
    return { cause, delay, signature, repeats };
  }

  /** @param {string} set @param {string} clear @param {string} family @param {boolean} repeats */
  function wrapTimerFunctions(set, clear, family, repeats) {
    const scope = /** @type {Record<string, Function>} */ (/** @type {unknown} */ (window));
    const cancel = scope[clear];
    scope[set] = new Proxy(scope[set], {
      apply(native, _, [callback, ...rest]) {
        if (typeof callback !== 'function') return native.call(window, callback, ...rest);
        const timer = createTimer(callback, Number(rest[0]) || 0, repeats, family === 'f');
        /** @this {unknown} @param {unknown[]} args */
        function runCallback(...args) {
          if (!repeats) timers.delete(key);
          if (timer.delay > MAX_ANIMATION_TICK_MS) {
            const count = (fireCounts.get(timer.signature) ?? 0) + 1;
            fireCounts.set(timer.signature, count);
            if (count > 2) polls.add(timer.signature);
          }
          causes.enter(timer.cause);
          return callback.apply(this, args);
        }
        const id = native.call(window, runCallback, ...rest);
        const key = family + id;
        timers.set(key, timer);
        timer.dueTime = now() + skippedMs + timer.delay;
        if (!repeats && timer.delay > MAX_ANIMATION_TICK_MS) {
          timer.fireEarly = () => {
            cancel.call(window, id);
            native.call(window, () => timers.has(key) && runCallback.apply(window, rest.slice(1)));
          };
        }
        return id;
      },
    });
    scope[clear] = new Proxy(scope[clear], {
      apply(native, _, [id]) {
        timers.delete(family + id);
        return native.call(window, id);
      },
    });
  }
  wrapTimerFunctions('setTimeout', 'clearTimeout', 't', false);
  wrapTimerFunctions('setInterval', 'clearInterval', 't', true);
  wrapTimerFunctions('requestAnimationFrame', 'cancelAnimationFrame', 'f', false);

  addTopicListener('beginAction', () => {
    causes.beginAction();
    for (const tracker of [network, external, exceptions, animations]) tracker.reset();
    urlBeforeAction = location.href;
    fireCounts.clear();
    polls.clear();
    // The page had settled, so an animation frame that is still requested is part of a loop.
    for (const [key, timer] of timers)
      if (timer.delay > MAX_ANIMATION_TICK_MS || key.startsWith('f')) polls.add(timer.signature);
  });

  /** Returns the last action's timers that settling waits for: those shorter than `maxDelay`. @param {number} maxDelay */
  const listPendingTimers = (maxDelay) =>
    [...timers.values()].filter((timer) => {
      const chainLimit =
        timer.delay > MAX_ANIMATION_TICK_MS ? 2 * maxDelay : Math.min(maxDelay, 600);
      const { epoch, isPeriodic, chainStartTime = 0 } = timer.cause;
      const isOwn = epoch === causes.epoch && !isPeriodic;
      return isOwn && timer.delay < maxDelay && now() - chainStartTime < chainLimit;
    });

  addTopicListener('origin?', () => sendToPageScript('origin', causes.getOrigin()));

  // See `browser::Activity`.
  addTopicListener('activity?', () => {
    const actionTimers = [...timers.values()].filter(
      ({ cause, delay }) => causes.isCurrent(cause) && delay > MAX_ANIMATION_TICK_MS,
    );
    const delays = actionTimers
      .filter(({ cause }) => !cause.isPeriodic)
      .map(({ dueTime: due = 0 }) => Math.max(0, Math.round(due - skippedMs - now())));
    const isPolling = [...timers.values()].some(
      ({ cause, delay }) => cause.isPeriodic && delay <= MAX_POLL_INTERVAL,
    );
    sendToPageScript('activity', {
      external_effects: external.getKinds(),
      exceptions: exceptions.getMessages(),
      requests: network.getRequests(),
      has_only_background_messages: network.hasOnlyBackgroundMessages(),
      is_hydrated_late: isHydratedLate && causes.epoch === 0,
      pending: {
        is_awaiting_reply: network.isAwaitingReply(),
        expects_update:
          network.expectsUpdate() || actionTimers.some(({ cause }) => cause.isPeriodic),
        may_be_polled: urlBeforeAction === location.href && (isPolling || network.hasLiveUpdates()),
        next_timer_ms: delays.length ? Math.min(...delays) : null,
      },
    });
  });

  addTopicListener('pending?', (maxDelay) => {
    const delays = listPendingTimers(maxDelay).map((timer) => timer.delay);
    const isLong =
      delays.some((delay) => delay > MAX_ANIMATION_TICK_MS) || animations.isPending(maxDelay);
    sendToPageScript('pending', isLong ? 'timers' : delays.length ? 'ticks' : '');
  });

  // A timer may be a request's timeout, or clean up after a shorter timer, so those complete first.
  addTopicListener('skipTimers', (maxDelay) => {
    const oneShotTimers = listPendingTimers(maxDelay).filter((timer) => !timer.repeats);
    const [next] = oneShotTimers.sort(
      (first, second) => (first.dueTime ?? 0) - (second.dueTime ?? 0),
    );
    if (network.hasOpenRequest() || !next?.fireEarly) return;
    skippedMs += Math.max(0, (next.dueTime ?? 0) - skippedMs - now());
    next.fireEarly();
    next.fireEarly = undefined;
  });

  const CLICK_EVENTS = new Set([
    'click',
    'dblclick',
    'mousedown',
    'mouseup',
    'pointerdown',
    'pointerup',
    'contextmenu',
  ]);
  const KEY_EVENTS = new Set(['keydown', 'keypress', 'keyup']);

  /** Records a listener for `type` on `target` if it hydrates existing markup. @param {unknown} target @param {string} type */
  function recordHydration(target, type) {
    const isInput = CLICK_EVENTS.has(type) || ['submit', 'input', 'change'].includes(type);
    if (!isInput || !(target instanceof Node) || !target.isConnected) return;
    isHydratedLate ||= document.readyState === 'complete' && window.event?.type !== 'load';
  }

  EventTarget.prototype.addEventListener = new Proxy(listen, {
    apply(native, target, args) {
      network.trackEventType(target, args[0]);
      recordHydration(target, args[0]);
      animations.recordListener(args[0]);
      const kind = CLICK_EVENTS.has(args[0]) ? 'press' : KEY_EVENTS.has(args[0]) ? 'key' : null;
      if (kind && target instanceof Element) pendingListeners.push([new WeakRef(target), kind]);
      return Reflect.apply(native, target ?? window, args);
    },
  });

  for (const owner of [HTMLElement.prototype, SVGElement.prototype]) {
    for (const type of ['click', ...KEY_EVENTS]) {
      const { get, set } = Object.getOwnPropertyDescriptor(owner, `on${type}`) ?? {};
      if (!set) continue;
      const setter = new Proxy(set, {
        apply(native, element, [handler]) {
          native.call(element, handler);
          recordHydration(element, type);
          // A button is detected as a control without a listener.
          if (handler && element.localName !== 'button')
            pendingListeners.push([new WeakRef(element), type === 'click' ? 'press' : 'key']);
        },
      });
      Object.defineProperty(owner, `on${type}`, { get, set: setter });
    }
  }

  // Elements cross between worlds only as the target of an event, and only while connected.
  addTopicListener('listeners?', () => {
    for (const element of document.querySelectorAll('[onkeydown],[onkeypress],[onkeyup]'))
      pendingListeners.push([new WeakRef(element), 'key']);
    pendingListeners = pendingListeners.filter(([reference, detail]) => {
      const element = reference.deref();
      if (element?.isConnected)
        dispatch.call(element, new CustomEvent(channel + 'listener', { composed: true, detail }));
      return element && !element.isConnected;
    });
  });

  // The page script receives `probe` while it is detached, and then finds the closed root through
  // it.
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(native, host, args) {
      const root = Reflect.apply(native, host, args);
      if (root.mode === 'closed') {
        const probe = document.createElement('i');
        dispatch.call(performance, new FocusEvent(channel + 'probe', { relatedTarget: probe }));
        root.append(probe);
        sendToPageScript('probed');
        probe.remove();
      }
      return root;
    },
  });
}
