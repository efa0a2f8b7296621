//! Assembles the scripts that are injected into every document.

use serde_json::{Value, json};

/// The isolated world that the page script runs in.
pub const WORLD: &str = "qa";
/// Exists in that world only, so a page cannot call it.
pub const BINDING: &str = "qaRefuse";

const PAGE_SCRIPT: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/roles.js"),
    include_str!("page/names.js"),
    include_str!("page/controls.js"),
    include_str!("page/styles.js"),
    include_str!("page/concealment.js"),
    include_str!("page/snapshot.js"),
    include_str!("page/query.js"),
    include_str!("page/locators.js"),
    include_str!("page/settle.js"),
    include_str!("page/guard.js"),
    include_str!("page/writes.js"),
    include_str!("page/actionability.js"),
    include_str!("page/layout.js"),
    include_str!("page/fetch.js"),
    include_str!("page/main.js"),
);
const HOOKS: &str = concat!(
    include_str!("hooks/causes.js"),
    include_str!("hooks/network.js"),
    include_str!("hooks/external.js"),
    include_str!("hooks/animations.js"),
    include_str!("hooks/writes.js"),
    include_str!("hooks.js"),
);

pub fn build_scripts(policy: &Value) -> [String; 2] {
    let channel = format!("{:x}", fastrand::u128(..));
    let mut settings = policy.clone();
    (settings["channel"], settings["binding"]) = (json!(channel), json!(BINDING));
    [
        format!(
            "globalThis.qa = (() => {{ 'use strict';\n{PAGE_SCRIPT}\nreturn initialize({settings}); }})();"
        ),
        format!("(() => {{ 'use strict';\n{HOOKS}\ninstallHooks('{channel}'); }})();"),
    ]
}
