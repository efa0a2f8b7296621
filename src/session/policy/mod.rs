//! Every permission check of a session. `crate::guard` holds the rules; this module applies them.
//!
//! An action passes two checkpoints:
//!
//! 1. Before it starts, [`ActionAuthorizer`] checks its target and stores its permissions.
//! 2. While it runs, the browser asks [`PolicyEnforcer`] about each request and dialog, which are
//!    evaluated under those permissions.
//!
//! | Module | Decides |
//! | --- | --- |
//! | `authorizer` | the action limit, the rate limit, and which URLs may be opened |
//! | `press`, `interaction` | which controls may be pressed, and whether the press may write |
//! | `entry` | which values are secrets, and into which fields they may be entered |
//! | `sign_out` | when the app's session may be ended |
//! | `remote` | the additional limits on steps from a remote client |
//! | `requests`, `page_report` | which requests are sent |
//! | `dialogs` | which dialogs are accepted |
//!
//! `enforcer` holds the shared state, which only this module can modify, and `interceptor` connects
//! it to the browser. A denial is returned or logged; nothing here writes to the trace.
//! The page script enforces click and type guardrails.

mod authorizer;
mod dialogs;
mod enforcer;
mod entry;
mod interaction;
mod interceptor;
mod page_report;
mod permissions;
mod press;
mod remote;
mod requests;
mod sign_out;

pub use authorizer::ActionAuthorizer;
pub use enforcer::{PolicyEnforcer, RequestLog};
pub use entry::{GENERATED_PASSWORD_PREFIX, TypedSecret};
pub use permissions::{Authorization, ConfirmCallback};
pub use press::PressTarget;
pub use remote::{MODIFIERS, OpenDialog, RemoteClientPolicy};
