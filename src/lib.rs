//! Exploratory QA in Chromium. `docs/architecture.md` describes the components.

mod agent;
mod atomic_file;
mod baseline;
mod browser;
mod cli;
mod codegen;
mod console;
mod failure;
mod guard;
mod history;
mod http_access;
mod interaction;
mod lab;
mod logging;
mod mcp;
mod ml;
mod output;
mod page;
mod report;
mod roam;
mod runner;
mod scenario;
mod semantics;
mod session;
#[doc(hidden)]
pub mod test_api;
mod text;
mod tls;
mod trace;

pub use cli::main;
