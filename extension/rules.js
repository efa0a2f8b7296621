// The allowlists of CDP commands and events.

/** The isolated world of qa's page script. */
export const WORLD = 'qa';

/** The allowed methods for a tab, each with its allowed parameters. */
const METHODS = new Map(
  Object.entries({
    'DOM.describeNode': 'objectId',
    'DOM.getBoxModel': 'objectId',
    'DOM.setFileInputFiles': 'objectId backendNodeId files',
    'Emulation.setDeviceMetricsOverride':
      'width height screenWidth screenHeight deviceScaleFactor mobile screenOrientation',
    'Emulation.setFocusEmulationEnabled': 'enabled',
    'Emulation.setLocaleOverride': 'locale',
    'Emulation.setTimezoneOverride': 'timezoneId',
    'Emulation.setTouchEmulationEnabled': 'enabled',
    'Emulation.setUserAgentOverride': 'userAgent acceptLanguage userAgentMetadata',
    'Fetch.continueRequest': 'requestId headers',
    'Fetch.continueWithAuth': 'requestId authChallengeResponse',
    'Fetch.enable': 'patterns handleAuthRequests',
    'Fetch.failRequest': 'requestId errorReason',
    'Input.dispatchKeyEvent': 'type key code windowsVirtualKeyCode modifiers text',
    'Input.dispatchMouseEvent': 'type x y button buttons clickCount modifiers',
    'Input.insertText': 'text',
    'Network.emulateNetworkConditionsByRule': 'offline matchedNetworkConditions',
    'Network.enable': 'maxTotalBufferSize maxResourceBufferSize',
    'Page.addScriptToEvaluateOnNewDocument': 'source worldName runImmediately',
    'Page.bringToFront': '',
    'Page.captureScreenshot': 'format quality optimizeForSpeed clip captureBeyondViewport',
    'Page.enable': '',
    'Page.getLayoutMetrics': '',
    'Page.getNavigationHistory': '',
    'Page.handleJavaScriptDialog': 'accept promptText',
    'Page.navigate': 'url',
    'Page.navigateToHistoryEntry': 'entryId',
    'Page.reload': '',
    'Page.setInterceptFileChooserDialog': 'enabled',
    'Page.setLifecycleEventsEnabled': 'enabled',
    'Runtime.addBinding': 'name executionContextName',
    'Runtime.enable': '',
    'Runtime.evaluate': 'expression uniqueContextId awaitPromise returnByValue',
    'Runtime.runIfWaitingForDebugger': '',
    'Target.setAutoAttach': 'autoAttach waitForDebuggerOnStart flatten',
  }).map(([method, names]) => [method, names.split(' ')]),
);

/** Parameters that the extension overrides. */
export const FORCED_PARAMS = new Map(
  Object.entries({
    'Fetch.enable': { patterns: [{}, { resourceType: 'Document', requestStage: 'Response' }] },
    // Shared and service workers also serve the user's own tabs.
    'Target.setAutoAttach': { filter: [{ type: 'iframe' }, { type: 'worker' }] },
  }),
);

export const EVENTS = new Set(
  `Fetch.authRequired Fetch.requestPaused Inspector.targetCrashed
  Network.loadingFailed Network.loadingFinished Network.requestWillBeSent Network.responseReceived
  Network.responseReceivedExtraInfo Network.webSocketCreated Network.webSocketFrameReceived
  Network.webSocketFrameSent Network.webSocketWillSendHandshakeRequest
  Page.downloadProgress Page.downloadWillBegin Page.fileChooserOpened Page.frameDetached
  Page.frameNavigated Page.frameRequestedNavigation Page.frameStartedLoading
  Page.frameStartedNavigating Page.frameStoppedLoading Page.javascriptDialogOpening
  Page.lifecycleEvent Page.navigatedWithinDocument Page.windowOpen
  Runtime.bindingCalled Runtime.consoleAPICalled Runtime.exceptionThrown
  Runtime.executionContextCreated Target.attachedToTarget Target.detachedFromTarget`.split(/\s+/),
);

/** @param {string} subject @returns {never} */
export function refuse(subject) {
  throw new Error(`the extension refuses ${subject}`);
}

/** @param {string} method @param {Record<string, unknown>} params */
export function checkCommand(method, params) {
  const allowedNames = METHODS.get(method) ?? refuse(method);
  const unknownName = Object.keys(params).find((name) => !allowedNames.includes(name));
  if (unknownName !== undefined) refuse(`${method} with ${unknownName}`);
  if ((params.worldName ?? params.executionContextName ?? WORLD) !== WORLD) refuse('that world');
}

/** @param {string} url */
export const isHttpUrl = (url) => /^https?:\/\//.test(url);

/**
 * Whether a response redirects to a non-HTTP URL. A redirect to this extension's page fails, but a
 * reload would then show it.
 * @param {{ request: { url: string }, responseHeaders?: { name: string, value: string }[] }} answer
 */
export const isNonHttpRedirect = ({ request, responseHeaders = [] }) =>
  responseHeaders.some(
    ({ name, value }) =>
      name.toLowerCase() === 'location' && !isHttpUrl(URL.parse(value, request.url)?.href ?? ''),
  );

/** Whether a frame may show `url`. Browser pages, extension pages and local files are not allowed. */
export const isAllowedFrameUrl = (/** @type {string} */ url) =>
  /^(https?:|about:(blank|srcdoc)|blob:(http|null)|data:|chrome-error:|:?$)/.test(url);
