//! The MCP front end: Playwright MCP's tools and qa's own, for a model in a chat window or an editor.
//!
//! | Module | Responsibility |
//! | --- | --- |
//! | `transports`, `server` | implement the protocol, and enqueue each call for its client |
//! | `worker` | runs one client's calls in order, and suspends an action while its dialog is open |
//! | `tools`, `dispatcher`, `reply` | parse a call, route it to its tool, and format the reply |
//! | `*_tools` | the tool implementations, as functions of a `Client` |
//! | `client`, `action_recorder` | hold one client's state; perform and record an action |
//! | `outline`, `view` | a page as lines, refs, diffs and the token budget |

mod action_recorder;
pub mod backend;
mod client;
mod dispatcher;
mod input_tools;
mod navigation_tools;
mod outline;
mod pointer_tools;
mod read_tools;
mod reply;
mod server;
mod server_state;
mod test_tools;
mod tools;
mod transports;
mod view;
mod worker;

pub use transports::{HttpOptions, serve_mcp};
