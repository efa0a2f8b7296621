//! Handwritten flows, rendered as specs and run in real Playwright.

mod access;
mod actions;
mod bugs;
mod builders;
mod checks;
mod report;
mod text;
mod verify;

use std::time::Duration;

use axum::{http::header, routing::get};

use self::builders::*;
use crate::support::{Server, Workspace, build_fixture_router};

fn assert_passes_static_checks(workspace: &Workspace) {
    workspace.run_tsc("out").assert_exit_code(0);
    workspace.run_eslint("out").assert_exit_code(0);
    assert_prettier_changes_nothing(workspace);
}

#[test]
fn every_action_and_assertion_passes_in_playwright() {
    let file = get(([(header::CONTENT_DISPOSITION, "attachment")], "data"));
    let server = Server::start(build_fixture_router().route("/report.bin", file));
    let workspace = Workspace::new();
    workspace.write("a.txt", "1");
    workspace.write("old/a.txt", "123");
    let mut scenario = build_scenario("Everything", &server.url());
    scenario.path = Some(workspace.path("scenario.yaml"));
    let traces =
        actions::build_all_traces().into_iter().chain([checks::build_assertion_trace(true)]);
    store_run(&workspace, traces.map(|trace| (&scenario, trace)));
    assert_passes_static_checks(&workspace);

    let pin = [("SPEC_PIN", "4711")];
    let output = workspace.run_playwright("out", &[], &pin).assert_exit_code(0);
    assert!(output.stdout.contains("6 passed"), "{}", output.stdout);

    // The specs also run in another Playwright project, without the generated config.
    std::fs::create_dir(workspace.path("theirs")).unwrap();
    std::fs::rename(workspace.path("out/tests"), workspace.path("theirs/e2e")).unwrap();
    workspace.write("theirs/package.json", r#"{ "type": "module" }"#);
    let launch = "launchOptions: { executablePath: process.env.QA_BROWSER }";
    let config = format!("export default {{ use: {{ baseURL: '{}', {launch} }} }};", server.url());
    workspace.write("theirs/playwright.config.ts", config);
    let output =
        workspace.run_playwright("theirs", &["--grep", "@writes|files"], &pin).assert_exit_code(0);
    assert!(output.stdout.contains("2 passed"), "{}", output.stdout);

    let saved = server.requests().into_iter().filter(|request| request.method == "PUT");
    let notes: Vec<String> = saved.map(|request| request.body).collect();
    let form = regex::Regex::new("^A-1042 old [a-z0-9]{8} 4711$").unwrap();
    assert!(notes.len() == 2 && notes[0] != notes[1], "{notes:?}");
    assert!(notes.iter().all(|note| form.is_match(note)), "{notes:?}");
}

/// Asserts that each step after the first fails an assertion. A single test avoids one browser
/// launch per step.
const REFUTING_TEMPLATE: &str = "{{ imports | join('\n') }}
test('refutes', async ({ {{ fixtures }} }) => {
{{ declarations | join('\n') }}
{{ steps[0].code }}
{% for step in steps[1:] %}
  await expect.soft(async () => { {{ step.code }} }, {{ step.title | ts }}).rejects.toThrow(/Expected/);
{% endfor %}
  console.log('refuted {{ steps | length - 1 }}');
});
";

#[test]
fn every_false_assertion_fails() {
    let server = Server::with_fixtures();
    let workspace = Workspace::new();
    workspace.write("templates/spec.ts.j2", REFUTING_TEMPLATE);
    let mut scenario = build_scenario("Refuted", &server.url());
    scenario.timeout = Duration::from_millis(200);
    let trace = checks::build_assertion_trace(false);
    let count = trace.flow.step_groups.len() - 1;
    store_run(&workspace, [(&scenario, trace)]);
    // Only assertions get a short timeout.
    let config = workspace.read("out/playwright.config.ts");
    workspace.write("out/playwright.config.ts", config.replace("2 * timeout, ", "20_000, "));
    let output = workspace.run_playwright("out", &[], &[]).assert_exit_code(0);
    assert!(output.stdout.contains(&format!("refuted {count}\n")), "{}", output.stdout);
}
