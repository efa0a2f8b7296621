// Reports the cause of each write to the page script, which can block WebSocket messages.

/** @param {CauseTracker} causes @param {string} channel the event name shared with the page script */
function installWriteHooks(causes, channel) {
  const MAX_MESSAGE_LENGTH = 100_000;
  const UNLOAD_EVENTS = ['beforeunload', 'pagehide', 'unload', 'visibilitychange'];
  const dispatch = EventTarget.prototype.dispatchEvent;
  const { CustomEvent, Request, TextDecoder, URL, performance } = window;
  const { stringify } = JSON;

  /** Returns false if the page script cancels the event. @param {string} topic @param {object} detail */
  function notifyPageScript(topic, detail) {
    const { epoch, chainStartTime, isPeriodic = false } = causes.getCause();
    const cause = { epoch, isPeriodic, isTimed: isPeriodic || chainStartTime !== undefined };
    const options = { detail: stringify({ ...detail, ...cause }), cancelable: true };
    return dispatch.call(performance, new CustomEvent(channel + topic, options));
  }

  /** @param {unknown} method @param {unknown} resource */
  function reportRequest(method, resource) {
    const url = URL.parse(String(resource), document.baseURI)?.href.split('#')[0];
    const isUnloading = UNLOAD_EVENTS.includes(window.event?.type ?? '');
    if (url && String(method).toUpperCase() !== 'GET')
      notifyPageScript('request', { url, isUnloading });
  }

  wrapMethod(window, 'fetch', (native, target, args) => {
    const [resource, options] = args;
    const request = resource instanceof Request ? resource : { method: 'GET', url: resource };
    reportRequest(options?.method ?? request.method, request.url);
    return Reflect.apply(native, target, args);
  });
  wrapMethod(XMLHttpRequest.prototype, 'open', (native, request, args) => {
    reportRequest(args[0], args[1]);
    return Reflect.apply(native, request, args);
  });
  wrapMethod(Navigator.prototype, 'sendBeacon', (native, target, args) => {
    reportRequest('POST', args[0]);
    return Reflect.apply(native, target, args);
  });
  wrapMethod(WebSocket.prototype, 'send', (native, socket, args) => {
    const [data] = args;
    const isBinary = data instanceof ArrayBuffer || ArrayBuffer.isView(data);
    const text = isBinary ? new TextDecoder('latin1').decode(data) : String(data);
    const message = text.slice(0, MAX_MESSAGE_LENGTH).toWellFormed();
    // A socket that is not open throws or ignores the message by itself.
    const isSuppressed =
      socket.readyState === socket.OPEN &&
      !notifyPageScript('message', { url: socket.url, message });
    return isSuppressed ? undefined : Reflect.apply(native, socket, args);
  });
}
