//! The specs of bugs, on `fixtures/spec-watch.html` with its faults and without.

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
use qa::test_api::{output::OutputCollector, trace::*};

use super::{assert_passes_static_checks, builders::*};
use crate::support::{Server, Workspace, build_fixture_router};

pub fn build_bug(id: &str, action: RecordedAction, check: Assertion) -> Finding {
    let open =
        vec![build_goto_step("/spec-watch.html"), expect_text(build_css_locator("h1"), "Ready")];
    let provoke = vec![
        build_action_step(Action::Watch),
        Step::Action(action),
        build_action_step(Action::Settle),
    ];
    let steps = [("Open", open), ("Provoke", provoke), ("Judge", vec![Step::Assertion(check)])];
    Finding {
        id: id.into(),
        kind: id.into(),
        code: id.into(),
        severity: Severity::Bug,
        title: format!("{id} is wrong"),
        expected: format!("{id} is right"),
        actual: "It went\u{2028}wrong */\ntest('x', () => {});".into(),
        suggestion: String::new(),
        seen_once: false,
        accepted: false,
        trace: build_passed_trace(id, steps),
        screenshot_jpeg: None,
    }
}

fn build_bugs() -> Vec<Finding> {
    let (order, item) =
        (build_endpoint("POST", "/api/orders"), build_endpoint("GET", "/api/items/*"));
    let twice = RecordedAction {
        writes: vec![order.clone(); 2],
        ..build_click_action(build_button_locator("Order"))
    };
    let terms =
        RecordedAction { opens_tab: true, ..build_click_action(build_role_locator("link")) };
    let sorted =
        Assertion::Before { on: build_text_locator("Apple"), other: build_text_locator("Pear") };
    let thrown = Assertion::NoException { text: "no total".into() };
    vec![
        build_bug("total", build_click_action(build_button_locator("Total")), thrown),
        build_bug(
            "load",
            build_click_action(build_button_locator("Load")),
            Assertion::NoFailure { to: item.clone() },
        ),
        build_bug("terms", terms, Assertion::NoFailure { to: item }),
        build_bug("help", build_click_action(build_button_locator("Help")), Assertion::Reacted),
        build_bug("order", twice, Assertion::SentAtMost { to: order, times: 1 }),
        Finding {
            accepted: true,
            ..build_bug("sort", build_click_action(build_button_locator("Sort")), sorted)
        },
    ]
}

fn start_server(is_fixed: Arc<AtomicBool>) -> Server {
    let answer = async move || if is_fixed.load(Ordering::SeqCst) { "yes" } else { "no" };
    let router =
        build_fixture_router().route("/is-fixed", get(answer)).route("/api/orders", post("{}"));
    let router = router.route("/api/items/0", get(StatusCode::INTERNAL_SERVER_ERROR));
    Server::start(router.route("/api/items/1", get("{}")))
}

fn store_findings(workspace: &Workspace, server: &Server, findings: Vec<Finding>) {
    let mut scenario = build_scenario("Faults", &server.url());
    (scenario.timeout, scenario.disposable) = (Duration::from_secs(2), true);
    let mut outputs = OutputCollector::open(&workspace.path("out"), None).unwrap();
    outputs.add_roam_result(&scenario, RoamResult { findings, ..RoamResult::default() });
    outputs.finish(false).unwrap();
}

fn read_verdicts(workspace: &Workspace) -> Vec<String> {
    let run = workspace.read_json("out/run.json");
    let findings = run["findings"].as_array().unwrap().iter();
    findings.map(|finding| finding["verified"][0]["verdict"].as_str().unwrap().into()).collect()
}

#[test]
fn bug_spec_fails_at_last_step_until_fixed() {
    let is_fixed = Arc::new(AtomicBool::new(false));
    let (server, workspace) = (start_server(is_fixed.clone()), Workspace::new());
    store_findings(&workspace, &server, build_bugs());
    assert_passes_static_checks(&workspace);
    let spec = workspace.read("out/tests/faults/bug-order-is-wrong.spec.ts");
    assert!(spec.contains("test('order is right', { tag: ['@bug', '@writes'] }"), "{spec}");

    let stdout = workspace.run_qa(&["verify", "out"]).assert_exit_code(1).stdout;
    assert_eq!(read_verdicts(&workspace), ["reproduces"; 6], "{stdout}");
    assert_eq!(stdout.matches("At the step: Judge").count(), 6, "{stdout}");

    is_fixed.store(true, Ordering::SeqCst);
    let stdout = workspace.run_qa(&["verify", "out"]).assert_exit_code(0).stdout;
    assert_eq!(read_verdicts(&workspace), ["fixed"; 6], "{stdout}");
}

#[test]
fn accepted_bug_fails_only_if_spec_stops_early() {
    let (server, workspace) = (start_server(Arc::default()), Workspace::new());
    let mut accepted = Finding { accepted: true, ..build_bugs().remove(0) };
    store_findings(&workspace, &server, vec![accepted.clone()]);
    workspace.run_playwright("out", &["--grep", "@bug"], &[]).assert_exit_code(0);
    workspace.run_qa(&["verify", "out"]).assert_exit_code(0);
    assert!(workspace.run_qa(&["report", "out"]).assert_exit_code(0).stdout.contains("reproduces"));

    accepted.trace.flow.step_groups[0]
        .steps
        .push(expect_text(build_css_locator("h1"), "Another page"));
    store_findings(&workspace, &server, vec![accepted]);
    workspace.run_qa(&["verify", "out"]).assert_exit_code(1);
    assert_eq!(read_verdicts(&workspace), ["failed"]);
}
