// Serves one paired qa process. It emulates the browser-level commands, which extensions cannot
// send, and forwards the rest to that process's tabs.

import { OriginAllowlist } from './fence.js';
import { refuse } from './rules.js';
import { Context } from './tabs.js';

/** A closed tab keeps its window open for this time, for the next goal's tab. */
const CLOSE_DELAY_MS = 400;

export class Relay {
  /** @type {Map<string, Context>} */
  #contexts = new Map();
  #hasEnded = false;
  #link;
  #command;

  /** @param {import('./link.js').Link} link @param {string} command Such as `qa explore`. */
  constructor(link, command) {
    this.#link = link;
    this.#command = command;
  }

  getSummary() {
    const fences = [...this.#contexts.values()].map(({ fence }) => fence.origins ?? ['any site']);
    const origins = [...new Set(fences.flat())];
    return {
      command: this.#command,
      tabs: this.#listTabs().filter((tab) => !tab.isClosing).length,
      origins,
    };
  }

  /** Resolves once the connection has ended and its tabs are closed. @param {Promise<any>} firstMessage */
  async serve(firstMessage) {
    for (
      let request = await firstMessage;
      request && !this.#hasEnded;
      request = await this.#link.receive()
    ) {
      const { id, sessionId, method, params = {} } = request;
      this.#executeCommand(sessionId, method, params).then(
        (result = {}) => this.#send({ id, result }),
        (error) => this.#send({ id, error: { message: getErrorMessage(error) } }),
      );
    }
    await this.end();
  }

  /** @param {string} [reason] */
  async end(reason) {
    if (reason) this.#send({ ended: reason });
    this.#hasEnded = true;
    this.#link.close();
    await Promise.all([...this.#contexts.values()].map((context) => context.close()));
  }

  /** @param {object} message */
  #send(message) {
    if (!this.#hasEnded) this.#link.send(message);
  }

  #listTabs() {
    return [...this.#contexts.values()].flatMap((context) => context.tabs);
  }

  /** @param {(tab: import('./tab.js').Tab) => boolean} predicate */
  #findTab(predicate) {
    return this.#listTabs().find(predicate) ?? refuse('a tab that this qa did not open');
  }

  /** Opens a tab in `context`. All tabs of one qa process share a window. @param {Context} context */
  async #openTab(context) {
    const { targetId } = await context.openTab(this.#listTabs().findLast((tab) => !tab.opener));
    return { targetId };
  }

  /** @param {string | undefined} session @param {string} method @param {any} params */
  async #executeCommand(session, method, params) {
    if (session)
      return this.#findTab((tab) => tab.sessions.has(session)).executeCommand(
        session,
        method,
        params,
      );
    const getContext = () => this.#contexts.get(params.browserContextId) ?? refuse('that context');
    const getTarget = () => this.#findTab((tab) => tab.targetId === params.targetId);
    switch (method) {
      case 'Target.createBrowserContext': {
        const newContext = new Context(new OriginAllowlist(params), (message) =>
          this.#send(message),
        );
        this.#contexts.set(newContext.id, newContext);
        return { browserContextId: newContext.id };
      }
      case 'Target.disposeBrowserContext':
        await getContext().close(CLOSE_DELAY_MS);
        return void this.#contexts.delete(params.browserContextId);
      case 'Target.createTarget':
        if (params.url !== 'about:blank') refuse('that URL');
        return this.#openTab(getContext());
      case 'Target.closeTarget':
        return getTarget().close();
      case 'Target.getTargetInfo':
        return { targetInfo: await getTarget().getTargetInfo() };
      default:
        refuse(method);
    }
  }
}

/** Returns the text of an error. The debugger's errors are JSON. @param {Error} error */
function getErrorMessage({ message }) {
  try {
    return String(JSON.parse(message).message);
  } catch {
    return message;
  }
}
