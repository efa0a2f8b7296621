//! Fixture pages whose faults can be toggled, and an assertion that bug specs follow the toggle.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use axum::routing::{get, put};
use serde_json::Value;

use super::{Server, Workspace, build_fixture_router};

/// Serves the fixtures, and returns the server and the flag that enables their faults.
pub fn serve_fixtures(is_faulty: bool) -> (Server, Arc<AtomicBool>) {
    let (router, switch) = build_router(is_faulty);
    (Server::start(router), switch)
}

/// Returns the routes of [`serve_fixtures`], for a test that adds its own.
pub fn build_router(is_faulty: bool) -> (axum::Router, Arc<AtomicBool>) {
    let switch = Arc::new(AtomicBool::new(is_faulty));
    let read = switch.clone();
    let script = move || {
        let source = format!("const faulty = {};", read.load(Ordering::SeqCst));
        async { ([("content-type", "text/javascript")], source) }
    };
    (build_fixture_router().route("/faulty.js", get(script)).route("/data", put("")), switch)
}

pub fn collect_strings<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    let mut texts: Vec<_> =
        list.as_array().unwrap().iter().filter_map(|item| item[key].as_str()).collect();
    texts.sort();
    texts
}

/// Asserts that each bug's spec fails in Playwright, and passes once the faults are disabled.
pub fn assert_specs_fail_until_fixed(workspace: &Workspace, run: &Value, switch: &AtomicBool) {
    let specs = collect_strings(&run["findings"], "spec");
    let faulty = workspace.run_playwright("out", &specs, &[]).assert_exit_code(1);
    assert!(faulty.stdout.contains(&format!("{} failed", specs.len())), "{}", faulty.stdout);
    switch.store(false, Ordering::SeqCst);
    workspace.run_playwright("out", &specs, &[]).assert_exit_code(0);
}
