//! Diagnostic logs, which `QA_LOG` enables.

use axum::{Router, response::Html, routing::get};

use crate::support::{ProcessOutput, Server, Workspace};

const PASSWORD: &str = "plum-Otter-4821";
/// Echoes the password in its heading and in its URL.
const PAGE: &str = r#"<h1>Locked</h1><label>Code <input type="password"></label>
<button onclick="const { value } = document.querySelector('input');
  document.querySelector('h1').textContent = 'Welcome ' + value;
  history.pushState(null, '', '/home/' + value)">Open</button>"#;

/// Runs a goal that types `PASSWORD` into a password field. The scenario declares no secret.
fn run_goal(env: &[(&str, &str)]) -> ProcessOutput {
    let server = Server::start(Router::new().route("/", get(Html(PAGE))));
    let workspace = Workspace::new();
    let goal = serde_json::json!({
        "name": "Unlock",
        "do": [format!("Type \"{PASSWORD}\" into Code"), "Click \"Open\""],
        "expect": "\"Welcome\" is visible",
    });
    workspace.write("app.yaml", format!("url: {}\ngoals: [{goal}]\n", server.url()));
    workspace.run_qa_with_env(&["explore", "app.yaml", "--offline"], env).assert_exit_code(0)
}

#[test]
fn logs_decisions_without_the_password() {
    let ProcessOutput { stdout, stderr, .. } = run_goal(&[("QA_LOG", "debug")]);
    let is_click = |line: &str| line.contains("sentence ended") && line.contains("Click");
    assert!(stderr.lines().any(is_click), "{stderr}");
    assert!(!stderr.contains(PASSWORD), "{stderr}");
    assert!(!stdout.contains("DEBUG"), "{stdout}");
}

#[test]
fn logs_nothing_without_a_filter() {
    let ProcessOutput { stderr, .. } = run_goal(&[("QA_LOG", "")]);
    assert!(!stderr.contains("DEBUG"), "{stderr}");
}

#[test]
fn rejects_invalid_filter() {
    let output = Workspace::new().run_qa_with_env(&["schema"], &[("QA_LOG", "verbose")]);
    let ProcessOutput { stderr, .. } = output.assert_exit_code(2);
    assert!(stderr.contains("QA_LOG is invalid: `verbose` is not a level"), "{stderr}");
}
