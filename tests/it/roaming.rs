//! Roaming finds and reproduces bugs, and reports no false positives.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use axum::{http::StatusCode, response::Html, routing::get};
use qa::test_api::lab::{Bug, ShopVariant, build_variant_router, load_products};
use serde_json::{Value, json};

use crate::support::{Lab, Server, Workspace, build_fixture_router, findings::assert_findings};

/// Long enough that a roam ends because its task queue is empty.
const ROAM_BUDGET: &str = "10m";

fn read_bugs(workspace: &Workspace) -> Vec<Value> {
    let findings = workspace.read_json("out/run.json")["findings"].as_array().unwrap().clone();
    findings.into_iter().filter(|finding| finding["severity"] == "bug").collect()
}

fn build_lab_scenario(lab: &Lab, disposable: bool) -> String {
    let scenario = json!({
        "name": "Shop", "url": lab.url(), "disposable": disposable, "explore": ROAM_BUDGET, "setup": "Sign in",
        "data": { "Email": "demo@local.test" }, "secrets": { "Password": "${LAB_PASSWORD:-demo123}" },
    });
    scenario.to_string()
}

#[test]
fn bug_specs_fail_until_fixed() {
    let is_fixed = Arc::new(AtomicBool::new(false));
    let answer = |status: StatusCode| {
        let is_fixed = is_fixed.clone();
        get(move || async move {
            let is_fixed = is_fixed.load(Ordering::Relaxed);
            (if is_fixed { StatusCode::OK } else { status }, Html(is_fixed.to_string()))
        })
    };
    let routes = build_fixture_router()
        .route("/fixed", answer(StatusCode::OK))
        .route("/terms", answer(StatusCode::NOT_FOUND));
    let server = Server::start(routes.route("/report", answer(StatusCode::INTERNAL_SERVER_ERROR)));
    let workspace = Workspace::new();
    let mut scenario = json!({
        "url": format!("{}/roaming/faults.html", server.url()), "explore": ROAM_BUDGET, "always": "The stock is at least 0",
    });
    workspace.write("faults.yaml", scenario.to_string());
    workspace.run_qa(&["explore", "faults.yaml", "--out", "out"]).assert_exit_code(1);

    let found = read_bugs(&workspace);
    let mut kinds: Vec<_> = found.iter().map(|bug| bug["kind"].as_str().unwrap()).collect();
    kinds.sort();
    assert_eq!(kinds, ["always", "control", "exception", "request", "request", "value"]);
    let exception = found.iter().find(|bug| bug["kind"] == "exception").unwrap();
    let steps = exception["steps"].as_array().unwrap();
    assert_eq!(steps[..steps.len() - 1], ["Open the app", "Click \"Tools\"", "Click \"Export\""]);

    let only_bugs = ["--grep", "@bug", "--workers", "3", "--reporter", "list"];
    let failing = workspace.run_playwright("out", &only_bugs, &[]).assert_exit_code(1);
    assert!(failing.stdout.contains("6 failed"), "{}", failing.stdout);
    scenario["accept"] = found.iter().map(|bug| bug["id"].clone()).collect();
    workspace.write("faults.yaml", scenario.to_string());
    workspace.run_qa(&["explore", "faults.yaml", "--out", "accepted"]).assert_exit_code(0);

    is_fixed.store(true, Ordering::Relaxed);
    workspace.run_playwright("out", &only_bugs, &[]).assert_exit_code(0);
}

#[test]
fn reports_only_skipped_form_validation() {
    let variant = ShopVariant { bug: Some(Bug::CheckoutValidatesOnlyName), redesign: false };
    let (lab, workspace) =
        (Lab::serve(build_variant_router(load_products(), variant)), Workspace::new());
    workspace.write("shop.yaml", build_lab_scenario(&lab, true));
    workspace.run_qa(&["explore", "shop.yaml", "--out", "out"]).assert_exit_code(1);
    let found = read_bugs(&workspace);
    assert_findings(
        &found.clone().into(),
        &[(
            "form",
            "empty-required-field-accepted",
            &["Delivery details", "with City and Address empty"],
        )],
    );

    let (spec, password) = ([found[0]["spec"].as_str().unwrap()], ("LAB_PASSWORD", "demo123"));
    workspace.run_playwright("out", &spec, &[password]).assert_exit_code(1);
    let clean = Lab::start();
    workspace
        .run_playwright("out", &spec, &[password, ("QA_BASE_URL", &clean.url())])
        .assert_exit_code(0);
}

#[test]
fn read_only_roam_sends_no_write_and_emits_passing_specs() {
    let (lab, workspace) = (Lab::start(), Workspace::new());
    workspace.write("shop.yaml", build_lab_scenario(&lab, false));
    workspace.run_qa(&["explore", "shop.yaml", "--out", "out"]).assert_exit_code(0);
    let writes: Vec<_> =
        lab.server.requests().into_iter().filter(|request| request.method != "GET").collect();
    assert!(writes.iter().all(|request| request.path == "/api/login"), "{writes:?}");
    let wrong: Vec<_> = writes.iter().filter(|request| !request.body.contains("demo123")).collect();
    assert!(wrong.len() == 1 && !wrong[0].body.contains("demo@local.test"), "{wrong:?}");
    assert!(
        workspace.read("out/report.md").contains("Save address"),
        "a held write is listed as not tested"
    );
    workspace
        .run_playwright("out", &["--workers", "3"], &[("LAB_PASSWORD", "demo123")])
        .assert_exit_code(0);
}
