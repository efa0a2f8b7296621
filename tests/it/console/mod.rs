//! `qa console`, driven by real Playwright. The specs beside this file start it themselves.

use crate::support::{
    OwnBrowser, QaProcess, Server, Workspace, create_http_client, get_repository_path, wait_until,
};

fn assert_spec_passes(spec: &str) {
    let workspace = Workspace::new();
    for name in [spec, "fixtures.ts", "playwright.config.ts"] {
        workspace.write(name, workspace.read(get_repository_path("tests/it/console").join(name)));
    }
    workspace.write("package.json", "{}");
    workspace.run_playwright(".", &[], &[("QA_BIN", env!("CARGO_BIN_EXE_qa"))]).assert_exit_code(0);
}

#[test]
fn runs_are_watched_queued_and_scheduled() {
    assert_spec_passes("live.spec.ts");
}

#[test]
fn history_is_persisted_and_access_controlled() {
    assert_spec_passes("history.spec.ts");
}

#[test]
fn uses_user_browser_only_when_requested() {
    let (own, app) = (OwnBrowser::paired(), Server::with_fixtures());
    let (workspace, page) = (&own.workspace, format!("{}/guard/done.html", app.url()));
    own.chrome.open_tab(&page).evaluate("document.cookie = 'who=me'");
    let visits = || {
        let visits =
            app.requests().into_iter().filter(|request| request.path.ends_with("done.html"));
        visits.skip(1).map(|request| request.headers.contains_key("cookie")).collect::<Vec<_>>()
    };
    let task = "What is the title?";
    workspace.run_qa(&["chat", &page, task]).assert_exit_code(0);

    let console = QaProcess::start(workspace, &["console", "--port", "0", "--own-browser"]);
    let url = console.wait_for_output("The console is at ").trim().to_owned();
    let post = |path: &str, fields: &[(&str, &str)]| {
        let form =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let call = create_http_client().post(format!("{url}{path}")).body(form);
        let call = call.header("content-type", "application/x-www-form-urlencoded");
        call.send().unwrap().error_for_status().unwrap();
    };
    post("runs/1/", &[("do", "again")]);
    post("runs", &[("address", &page), ("task", task)]);
    wait_until("both to pass", || {
        workspace.run_qa(&["history", "passed"]).stdout.contains("3 of 3")
    });
    assert_eq!(visits(), [false, false, true]);
}
