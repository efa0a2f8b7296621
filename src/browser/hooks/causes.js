// Attributes the page's current task to the action, the page load or the background work that started it.

/**
 * @typedef {object} Cause
 * @property {number} epoch the number of the action that it descends from: 0 for the page load, -1 for none
 * @property {number} [chainStartTime] when its chain of timers began
 * @property {boolean} [isPeriodic] it descends from an interval or a poll
 * @property {boolean} [isFrame] it is a requestAnimationFrame callback
 * @property {boolean} [isAnimationLoop] it runs on every frame
 * @property {boolean} [isMessage] it descends from a message of a socket, an event stream or a worker
 */
/** @typedef {ReturnType<typeof createCauseTracker>} CauseTracker */

/**
 * Replaces the method `owner[name]`, if it exists, with `apply`.
 * @param {any} owner @param {string} name
 * @param {(native: Function, target: any, args: any[]) => unknown} apply
 */
function wrapMethod(owner, name, apply) {
  if (typeof owner?.[name] === 'function') owner[name] = new Proxy(owner[name], { apply });
}

/** Calls `observe` with each new instance of the global class `name`. @param {string} name @param {(instance: any) => void} observe */
function observeInstances(name, observe) {
  const native = Reflect.get(window, name);
  if (typeof native !== 'function') return;
  const proxy = new Proxy(native, {
    construct(target, args, newTarget) {
      const instance = Reflect.construct(target, args, newTarget);
      observe(instance);
      return instance;
    },
  });
  Reflect.set(window, name, proxy);
  native.prototype.constructor = proxy;
}

function createCauseTracker() {
  /** A callback's `then`s and `await`s, and a framework's render, run within this many microtask turns. */
  const MICROTASK_TURNS = 30;
  const listen = EventTarget.prototype.addEventListener;
  const { queueMicrotask } = window;
  /** @type {Cause | null} */
  let running = null;
  let remainingTurns = 0;
  /** @type {{event: Event, cause: Cause} | null} */
  let dispatched = null;
  /** The cause of the most recent tracked task; null after user input. @type {Cause | null} */
  let latest = null;
  /** Counts the tracked tasks of actions. */
  let actionTaskCount = 0;
  let lastActionTaskEpoch = 0;

  function countTurn() {
    remainingTurns -= 1;
    if (remainingTurns > 0) queueMicrotask(countTurn);
    else running = null;
  }

  /** @param {Cause} cause */
  function recordTask(cause) {
    latest = cause;
    if (!tracker.isCurrent(cause)) return;
    actionTaskCount += 1;
    lastActionTaskEpoch = cause.epoch;
  }

  const tracker = {
    /** The number of the last action in this document. */
    epoch: 0,
    beginAction() {
      tracker.epoch += 1;
      latest = null;
    },
    /** Returns null in a task of unknown origin, such as user input. */
    getTracked: () => running ?? (dispatched?.event.eventPhase ? dispatched.cause : null),
    /** A task of unknown origin counts as the last action's. @returns {Cause} */
    getCause: () => tracker.getTracked() ?? { epoch: tracker.epoch },
    /** As `getCause`, for an event that reports on an earlier task. @returns {Cause} */
    getLatestCause: () => tracker.getTracked() ?? latest ?? { epoch: tracker.epoch },
    /** Whether `cause` descends from the last action, or before any from the page load. @param {Cause} cause */
    isCurrent: (cause) => cause.epoch === tracker.epoch && !(cause.isPeriodic && cause.epoch === 0),
    /** Whether the current task descends from an action that is still the last one. */
    isActionRunning: () => tracker.epoch > 0 && tracker.isCurrent(tracker.getCause()),
    /** Classifies the current task for the page script. @returns {string} */
    getOrigin() {
      const cause = tracker.getCause();
      // An animation loop also renders what an action changed, so its origin is undecidable.
      if (cause.isAnimationLoop && (cause.isPeriodic || !tracker.isCurrent(cause)))
        return 'animation';
      if (!tracker.isCurrent(cause)) return 'background';
      return cause.isPeriodic ? 'periodic' : cause.isMessage ? 'message' : 'action';
    },
    /** Attributes the rest of the current task, with its microtasks, to `cause`. @param {Cause} cause */
    enter(cause) {
      if (!running) queueMicrotask(countTurn);
      [running, remainingTurns] = [cause, MICROTASK_TURNS];
      recordTask(cause);
    },
    /**
     * Attributes the handlers of `type` events on `target` to the result of `getCause`. It must be
     * called before the page adds its own listener.
     * @param {EventTarget} target @param {string} type @param {() => Cause} getCause
     */
    trackEvent(target, type, getCause) {
      listen.call(target, type, (event) => {
        // A synchronous dispatch belongs to the task that it interrupts.
        if (tracker.getTracked()) return;
        dispatched = { event, cause: getCause() };
        recordTask(dispatched.cause);
      });
    },
  };

  for (const type of ['pointerdown', 'click', 'keydown', 'input'])
    listen.call(window, type, (event) => void (event.isTrusted && (latest = null)), true);
  for (const type of ['animationiteration', 'timeupdate'])
    listen.call(window, type, (event) => (dispatched = { event, cause: { epoch: -1 } }), true);

  // React's scheduler renders in a MessageChannel task.
  /** @type {WeakMap<MessagePort, {cause: Cause, actionTaskCount: number}[]>} */
  const outboxes = new WeakMap();
  observeInstances('MessageChannel', (/** @type {MessageChannel} */ { port1, port2 }) => {
    for (const [sender, receiver] of [
      [port1, port2],
      [port2, port1],
    ]) {
      outboxes.set(sender, []);
      tracker.trackEvent(receiver, 'message', () => {
        const sent = outboxes.get(sender)?.shift();
        if (!sent) return { epoch: tracker.epoch };
        // A scheduler merges into one task whatever was requested before that task runs.
        const isMerged = sent.actionTaskCount !== actionTaskCount;
        return isMerged && !tracker.isCurrent(sent.cause)
          ? { epoch: lastActionTaskEpoch }
          : sent.cause;
      });
    }
  });
  wrapMethod(MessagePort.prototype, 'postMessage', (native, port, args) => {
    const outbox = outboxes.get(port);
    // The other port may have been transferred, and then never takes an entry.
    if (outbox && outbox.length < 100) outbox.push({ cause: tracker.getCause(), actionTaskCount });
    return Reflect.apply(native, port, args);
  });
  return tracker;
}

/** Collects the uncaught exceptions and unhandled rejections of the last action. @param {CauseTracker} causes */
function trackExceptions(causes) {
  /** These report a cancellation, a browser restriction or a foreign script, and no fault of the handler. */
  const BENIGN =
    /^(AbortError|NotAllowedError|NotSupportedError|Cancel\w*)\b|ResizeObserver loop|^Script error/;
  const MAX_MESSAGES = 50;
  /** @type {string[]} */
  let messages = [];
  /** Messages that the page has thrown with no action. @type {Set<string>} */
  const backgroundMessages = new Set();

  /** @param {unknown} error @param {string} fallback the message for a value that is not an Error */
  function recordException(error, fallback) {
    const message = error instanceof Error ? `${error.name}: ${error.message}` : fallback;
    if (!message || BENIGN.test(message) || backgroundMessages.has(message)) return;
    const isOwn = causes.epoch > 0 && causes.isCurrent(causes.getLatestCause());
    if (isOwn && messages.length < MAX_MESSAGES) messages.push(message);
    else if (backgroundMessages.size < MAX_MESSAGES) backgroundMessages.add(message);
  }
  addEventListener('error', (event) => recordException(event.error, event.message));
  // Dialog and form libraries reject with plain values to signal a cancellation.
  addEventListener('unhandledrejection', (event) => recordException(event.reason, ''));
  return { getMessages: () => messages, reset: () => void (messages = []) };
}
