//! `qa explore --baseline`, on a page whose data, faults and design a test chooses.

use axum::{
    Json,
    routing::{get, post},
};
use serde_json::{Value, json};

use crate::support::{Server, Workspace, build_fixture_router, findings::assert_has_finding};

const RESET_SETTINGS: &str = "disposable: true\nreset: 'true'\nexplore: 120s";

fn start_app(changes: Value) -> Server {
    let mut stock = json!({ "rows": [["Lamp", 40], ["Desk", 300], ["Pen", 5], ["Chair", 90]] });
    stock.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let stock = get(move || std::future::ready(Json(stock.clone())));
    Server::start(build_fixture_router().route("/stock", stock).route("/note", post(|| async {})))
}

/// Runs `qa explore` on `app`. Each app has its own URL.
fn run_explore(workspace: &Workspace, app: &Server, keys: &str, flags: &[&str], exit_code: i32) {
    workspace.write("stock.yaml", format!("name: Stock\nurl: {}/baseline/\n{keys}\n", app.url()));
    workspace
        .run_qa(&[&["explore", "stock.yaml", "--offline"], flags].concat())
        .assert_exit_code(exit_code);
}

fn filter_findings(run: &Value, kind: &str) -> Vec<Value> {
    run["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["kind"] == kind)
        .cloned()
        .collect()
}

fn record_baseline(keys: &str) -> Workspace {
    let workspace = Workspace::new();
    run_explore(&workspace, &start_app(json!({})), keys, &["--out", "old"], 0);
    workspace
}

fn compare_with_baseline(workspace: &Workspace, app: &Server, keys: &str, exit_code: i32) -> Value {
    run_explore(workspace, app, keys, &["--baseline", "old"], exit_code);
    workspace.read_json("qa-out/run.json")
}

#[test]
fn reports_wrong_total_as_regression_with_spec() {
    let workspace = record_baseline(RESET_SETTINGS);
    let (clean, faulty) = (start_app(json!({})), start_app(json!({ "fault": "total" })));
    let run = compare_with_baseline(&workspace, &faulty, RESET_SETTINGS, 1);
    let [bug] = &filter_findings(&run, "regression")[..] else { panic!("{run:#}") };
    assert_eq!(bug["expected"], "\"Grand total: 435 EUR\" is shown");
    let spec = bug["spec"].as_str().unwrap();
    workspace.run_playwright("qa-out", &[spec], &[]).assert_exit_code(1);
    workspace
        .run_playwright("qa-out", &[spec], &[("QA_BASE_URL", &clean.url())])
        .assert_exit_code(0);

    // The run is the baseline of the next one, in the same directory.
    run_explore(&workspace, &faulty, RESET_SETTINGS, &["--baseline", "qa-out"], 1);
    assert_eq!(
        filter_findings(&workspace.read_json("qa-out/run.json"), "regression")[0]["id"],
        bug["id"]
    );
    run_explore(&workspace, &clean, RESET_SETTINGS, &["--baseline", "qa-out"], 0);
    let run = workspace.read_json("qa-out/run.json");
    assert_eq!(run["scenarios"][0]["coverage"]["baseline"]["fixed"][0][0], bug["id"]);
    for report in ["qa-out/report.md", "qa-out/report.html"] {
        assert!(workspace.read(report).contains("Fixed since the baseline"), "{report}");
    }
}

#[test]
fn tolerates_redesign_without_healing_high_risk_controls() {
    let workspace = record_baseline(RESET_SETTINGS);
    let run = compare_with_baseline(&workspace, &start_app(json!({})), RESET_SETTINGS, 0);
    assert!(run["scenarios"][0]["coverage"]["baseline"]["compared"].as_u64() >= Some(3));
    assert_eq!(
        [filter_findings(&run, "changed"), filter_findings(&run, "healed")].concat(),
        [] as [Value; 0]
    );

    let run = compare_with_baseline(
        &workspace,
        &start_app(json!({ "redesign": true })),
        RESET_SETTINGS,
        0,
    );
    let [healed] = &filter_findings(&run, "healed")[..] else { panic!("{run:#}") };
    let diff = healed["advice"].as_str().unwrap().lines().skip(2);
    let edits: Vec<_> = diff.filter(|line| line.starts_with(['-', '+'])).collect();
    assert!(
        matches!(edits[..], [old, new] if old.contains("'Show total'") && new.contains("'Show the grand total'")),
        "{edits:?}"
    );
    assert_has_finding(&run["findings"], ("changed", "assertion-failed", &["Cheapest first"]));
    assert_has_finding(&run["findings"], ("changed", "step-not-replayable", &["Save note"]));
}

#[test]
fn reports_changed_rows_as_bug_only_after_reset() {
    let workspace = record_baseline(RESET_SETTINGS);
    let fewer = start_app(json!({ "rows": [["Lamp", 40], ["Desk", 300], ["Chair", 90]] }));
    let run = compare_with_baseline(&workspace, &fewer, RESET_SETTINGS, 1);
    assert_eq!(filter_findings(&run, "regression")[0]["expected"], "\"Pen\" is listed");

    let run = compare_with_baseline(&workspace, &fewer, "disposable: true\nexplore: 120s", 0);
    assert!(
        filter_findings(&run, "changed")
            .iter()
            .any(|finding| finding["expected"] == "\"Pen\" is listed")
    );
}

#[test]
fn read_only_replay_detects_changed_order() {
    let workspace = record_baseline(RESET_SETTINGS);
    let faulty = start_app(json!({ "fault": "order" }));
    let run = compare_with_baseline(&workspace, &faulty, "explore: 120s", 1);
    assert_eq!(filter_findings(&run, "regression")[0]["expected"], "\"Pen\" comes before \"Lamp\"");
    assert!(faulty.requests().iter().all(|request| request.method == "GET"));
    let not_tested = run["scenarios"][0]["coverage"]["not_tested"].as_array().unwrap();
    assert!(
        not_tested.iter().any(|entry| entry["what"] == "the baseline's flow: \"Save note\" works")
    );
}

#[test]
fn goals_are_compared_with_their_traces() {
    let goals = "goals:
  - { name: Unchecked, do: Click \"Show total\" }
  - { name: Checked, do: Click \"Show total\", expect: The grand total is 435 EUR }";
    let workspace = record_baseline(goals);
    assert_eq!(
        compare_with_baseline(&workspace, &start_app(json!({})), goals, 0)["findings"],
        json!([])
    );

    let run = compare_with_baseline(&workspace, &start_app(json!({ "fault": "total" })), goals, 1);
    let bugs = filter_findings(&run, "regression");
    let expected: Vec<_> = bugs.iter().map(|bug| bug["expected"].as_str().unwrap()).collect();
    assert_eq!(expected, ["The grand total is 435 EUR", "\"Grand total: 435 EUR\" is shown"]);
    assert!(bugs.iter().all(|bug| bug["spec"].is_string()));
}

#[test]
fn rejects_baseline_directory_without_run() {
    let workspace = Workspace::new();
    let output =
        workspace.run_qa(&["explore", "http://127.0.0.1:9", "--baseline", "."]).assert_exit_code(2);
    assert!(output.stderr.contains("run.json"), "{}", output.stderr);
    assert!(!workspace.path("qa-out").exists());
}
