// Records the effects of the last action that do not change the DOM.

/** For each kind of effect, the methods that produce it, by global class. @type {Record<string, Record<string, string>>} */
const EXTERNAL_METHODS = {
  clipboard: { Clipboard: 'write writeText' },
  print: { window: 'print' },
  share: { Navigator: 'share' },
  picker: {
    window: 'showOpenFilePicker showSaveFilePicker showDirectoryPicker',
    HTMLInputElement: 'showPicker',
    HTMLSelectElement: 'showPicker',
    EyeDropper: 'open',
  },
  worker: { Worker: 'postMessage', ServiceWorker: 'postMessage', BroadcastChannel: 'postMessage' },
  media: {
    HTMLMediaElement: 'play pause',
    AudioScheduledSourceNode: 'start stop',
    AudioBufferSourceNode: 'start',
    SpeechSynthesis: 'speak pause resume cancel',
  },
  fullscreen: {
    Element: 'requestFullscreen webkitRequestFullscreen requestPointerLock',
    Document: 'exitFullscreen',
    HTMLVideoElement: 'requestPictureInPicture',
  },
  scroll: {
    window: 'scroll scrollTo scrollBy',
    Element: 'scroll scrollTo scrollBy scrollIntoView',
  },
  storage: {
    IDBObjectStore: 'add put delete clear',
    IDBCursor: 'update delete',
    Cache: 'add addAll put',
  },
  canvas: {
    CanvasRenderingContext2D:
      'clearRect drawImage fill fillRect fillText putImageData stroke strokeRect',
    WebGLRenderingContext: 'drawArrays drawElements',
    WebGL2RenderingContext: 'drawArrays drawElements',
  },
  permission: {
    Geolocation: 'getCurrentPosition watchPosition',
    MediaDevices: 'getUserMedia getDisplayMedia',
    ServiceWorkerRegistration: 'showNotification',
  },
};

/** As `EXTERNAL_METHODS`, for properties that have the effect when they get another value. @type {Record<string, Record<string, string>>} */
const EXTERNAL_PROPERTIES = {
  media: { HTMLMediaElement: 'currentTime muted playbackRate volume' },
  scroll: { Element: 'scrollLeft scrollTop' },
  storage: { Document: 'cookie' },
};

/** @param {CauseTracker} causes */
function trackExternalEffects(causes) {
  /** Moving the pointer to a control and focusing it are not its activation. */
  const INCIDENTAL_EVENT = /^((mouse|pointer)(move|over|out|enter|leave)|focus|blur|scroll)/;
  /** An idle timer stores the time of every click, whatever the control does. */
  const TIMESTAMP = /\d{4}-\d\d-\d\dT[\d:.]+|\b1\d{9}(\d{3})?\b/g;
  /** @type {Set<string>} */
  const kinds = new Set();

  /** @param {string} kind */
  function recordEffect(kind) {
    if (kinds.has(kind) || !causes.isActionRunning()) return;
    if (!INCIDENTAL_EVENT.test(window.event?.type ?? '')) kinds.add(kind);
  }

  /** Runs `write`, and records `kind` if that changes the result of `read`. @param {string} kind @param {() => unknown} read @param {() => unknown} write */
  function recordIfChanged(kind, read, write) {
    if (!causes.isActionRunning()) return write();
    const getState = () => String(read() ?? '').replace(TIMESTAMP, '');
    const [before, result] = [getState(), write()];
    if (getState() !== before) recordEffect(kind);
    return result;
  }

  /** Calls `visit` for each member that `table` lists. @param {typeof EXTERNAL_METHODS} table @param {(kind: string, owner: any, name: string) => void} visit */
  function visitMembers(table, visit) {
    for (const [kind, classes] of Object.entries(table)) {
      for (const [className, names] of Object.entries(classes)) {
        const owner = className === 'window' ? window : Reflect.get(window, className)?.prototype;
        if (owner) for (const name of names.split(' ')) visit(kind, owner, name);
      }
    }
  }

  visitMembers(EXTERNAL_METHODS, (kind, owner, name) =>
    wrapMethod(owner, name, (native, target, args) => {
      recordEffect(kind);
      return Reflect.apply(native, target, args);
    }),
  );
  visitMembers(EXTERNAL_PROPERTIES, (kind, owner, name) => {
    const { get, set } = Object.getOwnPropertyDescriptor(owner, name) ?? {};
    if (!get || !set) return;
    const setter = new Proxy(set, {
      apply: (native, target, args) =>
        recordIfChanged(
          kind,
          () => get.call(target),
          () => Reflect.apply(native, target, args),
        ),
    });
    Object.defineProperty(owner, name, { get, set: setter });
  });
  const { getItem } = Storage.prototype;
  for (const name of ['setItem', 'removeItem', 'clear']) {
    wrapMethod(Storage.prototype, name, (native, storage, args) => {
      const read = () => (name === 'clear' ? storage.length : getItem.call(storage, args[0]));
      return recordIfChanged('storage', read, () => Reflect.apply(native, storage, args));
    });
  }
  wrapMethod(Reflect.get(window, 'Notification'), 'requestPermission', (native, target, args) => {
    recordEffect('permission');
    return Reflect.apply(native, target, args);
  });
  observeInstances('Notification', () => recordEffect('permission'));
  for (const type of ['copy', 'cut']) addEventListener(type, () => recordEffect('clipboard'), true);
  return { getKinds: () => [...kinds], reset: () => kinds.clear() };
}
