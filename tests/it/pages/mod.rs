//! Goals on the difficult pages in `fixtures/pages/`, verified by what each reports to its server.

use std::{collections::HashSet, time::Duration};

use axum::{
    extract::Path,
    response::Html,
    routing::{any, get},
};
use serde_json::Value;

use crate::support::{Server, Workspace, build_fixture_router, get_repository_path};

const REACHED: &str = include_str!("reached.yaml");
const FAILED: &str = include_str!("failed.yaml");

fn start_server() -> Server {
    let slowly = async |Path(name): Path<String>| {
        tokio::time::sleep(Duration::from_millis(400)).await;
        Html(std::fs::read(get_repository_path("fixtures/pages").join(name)).unwrap())
    };
    let routes = build_fixture_router().route("/slow/{name}", get(slowly));
    Server::start(routes.route("/record", any(())).route("/subjects", any(())))
}

/// Runs the scenario, and returns its goals from `run.json`.
fn run_explore(workspace: &Workspace, server: &Server, scenario: &str) -> Vec<Value> {
    workspace.write("note.txt", include_str!("note.txt"));
    workspace.write("pages.yaml", scenario);
    let arguments = ["explore", "pages.yaml", "--out", "out", "--jobs", "3"];
    let output = workspace.run_qa_with_env(&arguments, &[("PORT", &server.port().to_string())]);
    assert!(output.code < 2, "{}", output.stderr);
    workspace.read_json("out/run.json")["goals"].as_array().unwrap().clone()
}

fn extract_comments<'a>(scenario: &'a str, prefix: &str) -> Vec<&'a str> {
    scenario.lines().filter_map(|line| line.trim().strip_prefix(prefix)).collect()
}

/// What the pages have reported, sorted.
fn list_records(server: &Server) -> Vec<String> {
    let mut records: Vec<_> = (server.requests().iter())
        .filter_map(|request| request.path.strip_prefix("/record?"))
        .map(|query| percent_encoding::percent_decode_str(query).decode_utf8_lossy().into_owned())
        .collect();
    records.sort();
    records
}

#[test]
fn goals_and_specs_perform_only_requested_actions() {
    let (workspace, server) = (Workspace::new(), start_server());
    let build_expected = |times| {
        let mut expected = extract_comments(REACHED, "# records: ").repeat(times);
        expected.sort();
        expected
    };
    let goals = run_explore(&workspace, &server, REACHED);
    let missed: Vec<_> = goals.iter().filter(|goal| goal["status"] != "passed").collect();
    assert!(missed.is_empty(), "{missed:#?}");
    assert_eq!(list_records(&server), build_expected(1));

    workspace.run_playwright("out", &["--workers", "3"], &[]).assert_exit_code(0);
    assert_eq!(list_records(&server), build_expected(2));
    workspace.run_eslint("out").assert_exit_code(0);

    workspace.run_playwright("out", &["values-across-steps"], &[]).assert_exit_code(0);
    let posts = server.requests().into_iter().filter(|request| request.path == "/subjects");
    let subjects: HashSet<_> = posts.map(|request| request.body).collect();
    assert_eq!(subjects.len(), 3, "each run has its own value: {subjects:?}");
}

#[test]
fn unreachable_goals_report_reason_and_emit_no_spec() {
    let (workspace, server) = (Workspace::new(), start_server());
    let goals = run_explore(&workspace, &server, FAILED);
    let reasons = extract_comments(FAILED, "# reason: ");
    assert_eq!(goals.len(), reasons.len());
    for (goal, reason) in goals.iter().zip(reasons) {
        assert_eq!(goal["status"], "failed", "{goal:#}");
        assert!(goal["reason"].as_str().unwrap().contains(reason), "{reason}: {goal:#}");
        assert!(goal["spec"].is_null(), "{goal:#}");
    }
    assert_eq!(list_records(&server), [""; 0]);
}
