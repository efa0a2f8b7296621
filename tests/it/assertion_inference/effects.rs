//! An app error fails the step that caused it, and a spec asserts the effects that the run saw.

use std::sync::{
    Arc,
    atomic::{AtomicU16, Ordering},
};

use axum::{http::StatusCode, routing::post};
use serde_json::{Value, json};

use crate::support::{Server, Workspace, build_fixture_router};

/// Serves the fixtures, and answers `POST /save` with the returned status.
fn start_server(initial_status: u16) -> (Server, Arc<AtomicU16>) {
    let status = Arc::new(AtomicU16::new(initial_status));
    let shared = status.clone();
    let respond = async move || StatusCode::from_u16(shared.load(Ordering::Relaxed)).unwrap();
    (Server::start(build_fixture_router().route("/save", post(respond))), status)
}

fn create_workspace(server: &Server, goals: Value) -> Workspace {
    let (workspace, url) = (Workspace::new(), format!("{}/pages/effects.html", server.url()));
    workspace.write("app.yaml", json!({ "url": url, "timeout": "1s", "goals": goals }).to_string());
    workspace
}

#[test]
fn marks_the_refused_step_as_failed() {
    let (server, _) = start_server(409);
    let cases = [
        ("before-an-action", json!(["Click Save", "Click Comment"]), "Click Save"),
        (
            "before-a-check",
            json!(["Click Save", "Verify that \"On the list\" is visible"]),
            "Click Save",
        ),
        ("at-the-end", json!(["Click Comment", "Click Save"]), "Click Save"),
        ("a-styled-checkbox", json!(["Check Digest", "Click Comment"]), "Check Digest"),
    ];
    let goals = cases.iter().map(|(name, steps, _)| json!({ "name": name, "do": steps }));
    let workspace = create_workspace(&server, goals.collect());
    workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(1);

    let run = workspace.read_json("qa-out/run.json");
    for (goal, (name, _, refused_step)) in run["goals"].as_array().unwrap().iter().zip(cases) {
        assert!(goal["reason"].as_str().unwrap().contains("status 409"), "{goal:#}");
        let trace = workspace.read_json(format!("qa-out/{}", goal["trace"].as_str().unwrap()));
        let last = trace["timeline"].as_array().unwrap().last().unwrap();
        assert_eq!(
            (&last["sentence"], &last["status"]),
            (&json!(refused_step), &json!("failed")),
            "{name}"
        );
        assert!(trace["screenshot"].is_string(), "{name}");
    }
}

#[test]
fn spec_asserts_only_repeatable_effects_and_rejects_an_error_status() {
    let (server, status) = start_server(200);
    let steps = ["Click Comment", "Click \"Next week\"", "Click Monday", "Click Save"];
    let workspace = create_workspace(&server, json!([{ "name": "Plan", "do": steps }]));
    workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(0);

    let spec = workspace.read("qa-out/tests/app/plan.spec.ts");
    assert!(
        spec.contains("Looks good") && !spec.contains("'now'") && !spec.contains("News"),
        "{spec}"
    );
    workspace.run_playwright("qa-out", &[], &[]).assert_exit_code(0);
    status.store(500, Ordering::Relaxed);
    let output = workspace.run_playwright("qa-out", &[], &[]).assert_exit_code(1);
    assert!(output.stdout.contains("toBeLessThan"), "{}", output.stdout);
}
