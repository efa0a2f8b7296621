//! With no `expect`, a spec still fails when the app does not do what a step asked.

mod effects;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::{
    http::StatusCode,
    routing::{get, post},
};
use serde_json::json;

use crate::support::{Server, Workspace, build_fixture_router};

#[test]
fn spec_fails_on_lost_write_despite_optimistic_update() {
    let is_broken = Arc::new(AtomicBool::new(false));
    let switch = is_broken.clone();
    let answer = async move || match switch.load(Ordering::Relaxed) {
        true => StatusCode::CONFLICT,
        false => StatusCode::OK,
    };
    let server = Server::start(build_fixture_router().route("/do/{deed}", post(answer)));
    let goals = json!([
        { "name": "Delete", "do": "Open \"Rent reminder\" and delete it" },
        { "name": "Tag", "do": "Type \"urgent\" into Tag and press Enter" },
        { "name": "Tidy", "do": "Click Tidy" },
    ]);
    let (workspace, url) = (Workspace::new(), format!("{}/pages/optimistic.html", server.url()));
    workspace.write("app.yaml", json!({ "url": url, "goals": goals }).to_string());
    workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(0);
    assert!(workspace.read("qa-out/tests/app/tidy.spec.ts").contains("getByText('A'"));

    workspace.run_playwright("qa-out", &["--workers", "3"], &[]).assert_exit_code(0);
    is_broken.store(true, Ordering::Relaxed);
    let output = workspace.run_playwright("qa-out", &["--workers", "3"], &[]).assert_exit_code(1);
    assert!(output.stdout.contains("2 failed"), "{}", output.stdout);
}

#[test]
fn spec_waits_for_rows_to_be_replaced() {
    let slow = async || tokio::time::sleep(Duration::from_millis(600)).await;
    let server = Server::start(build_fixture_router().route("/slow", get(slow)));
    let goal = |name, step, parcel| {
        let expect = format!("\"Tracking parcel {parcel}\" is shown");
        json!({ "name": name, "do": ["Click Next", step], "expect": expect })
    };
    let goals = [
        goal("By its words", "Click Track for Turin", 21),
        goal("By its place", "Click the second Track button", 22),
    ];
    let (workspace, url) = (Workspace::new(), format!("{}/pages/redrawn.html", server.url()));
    workspace.write("app.yaml", json!({ "url": url, "goals": goals }).to_string());
    workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(0);
    workspace.run_playwright("qa-out", &["--workers", "2"], &[]).assert_exit_code(0);
    let spec = workspace.read("qa-out/tests/app/by-its-words.spec.ts");
    assert_eq!(spec.matches("settled()").count(), 1, "{spec}");
}
