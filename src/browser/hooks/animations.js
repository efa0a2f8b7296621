// Detects that the last action continues when a CSS or Web animation ends.

/** @param {CauseTracker} causes */
function trackAnimations(causes) {
  const END_EVENTS = ['transitionend', 'animationend', 'finish'];
  /** An animation's end event is dispatched with the frame after it has finished. */
  const EVENT_DELAY_MS = 50;
  let hasEndListener = false;
  let lastRunningTime = -Infinity;
  const recordEndListener = () => void (hasEndListener ||= causes.isActionRunning());

  /** @type {[object, string, 'get' | 'set'][]} */
  const accessors = [
    [Animation.prototype, 'finished', 'get'],
    [Animation.prototype, 'onfinish', 'set'],
    [HTMLElement.prototype, 'onanimationend', 'set'],
    [HTMLElement.prototype, 'ontransitionend', 'set'],
  ];
  for (const [owner, name, kind] of accessors) {
    const descriptor = Object.getOwnPropertyDescriptor(owner, name);
    wrapMethod(descriptor, kind, (native, target, args) => {
      recordEndListener();
      return Reflect.apply(native, target, args);
    });
    if (descriptor) Object.defineProperty(owner, name, descriptor);
  }

  return {
    /** @param {string} type the event type of a new listener */
    recordListener: (type) => void (END_EVENTS.includes(type) && recordEndListener()),
    /** Whether the page awaits an animation that is shorter than `maxDuration`. @param {number} maxDuration */
    isPending(maxDuration) {
      if (!hasEndListener) return false;
      const isRunning = document.getAnimations().some(({ playState, effect }) => {
        const duration = Number(effect?.getComputedTiming().endTime);
        return playState === 'running' && duration < maxDuration;
      });
      if (isRunning) lastRunningTime = performance.now();
      return performance.now() - lastRunningTime < EVENT_DELAY_MS;
    },
    reset: () => void (hasEndListener = false),
  };
}
