// `qa extension` writes settings.js.

/** The version of the messages between qa and the extension. */
export const PROTOCOL: number;
/** The port on 127.0.0.1 that qa listens on. */
export const PORT: number;
/** Shared only with the qa that wrote this directory. It only authorizes a pairing request. */
export const SECRET: string;
