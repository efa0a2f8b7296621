//! `--cdp-endpoint`, to a Chromium that the test starts.

use super::{build_page_router, create_workspace};
use crate::support::{Chrome, Server, find_browser, wait_until};

#[test]
fn enforces_guard_over_cdp_without_affecting_existing_tab() {
    let busy = "<script>document.cookie = 'own=1';
        setInterval(() => fetch('/beat', { method: 'POST' }), 100)</script>";
    let (own, foreign) =
        (Server::start(build_page_router(busy)), Server::start(build_page_router("")));
    let app = Server::start(build_page_router(format!(
        r#"<h1>Welcome</h1><img src="{0}/pixel"><a href="{0}">Partner</a>
           <button onclick="fetch('/wipe')">Wipe</button>"#,
        foreign.url()
    )));
    let lines = r#"guardrails: Do not click "Wipe"
goals: [expect: '"Welcome" is visible', Click Wipe, Click Partner]"#;
    let workspace = create_workspace(&app.url(), lines);
    let chrome = Chrome::start(&find_browser(), &workspace, &[&own.url()]);
    wait_until("its own tab", || own.requests().iter().any(|request| request.path == "/beat"));
    let tabs = chrome.list_tabs();

    let output = workspace
        .run_qa(&["explore", "app.yaml", "--cdp-endpoint", &chrome.endpoint])
        .assert_exit_code(1);
    assert!(output.stdout.contains("1 passed, 2 blocked"), "{}", output.stdout);
    assert!(output.stderr.contains("the fence cannot cover"), "{}", output.stderr);
    assert_eq!(foreign.connection_count(), 0);
    for request in app.requests() {
        assert!(request.path != "/wipe" && !request.headers.contains_key("cookie"), "{request:?}");
    }

    wait_until("qa's tabs to close", || chrome.list_tabs() == tabs);
    let heartbeat_count = own.requests().len();
    wait_until("its own tab to go on", || own.requests().len() > heartbeat_count);
    assert_eq!(own.requests().iter().filter(|request| request.path == "/").count(), 1);

    let endpoint = format!("{}/?token=private", chrome.endpoint);
    drop(chrome);
    let output =
        workspace.run_qa(&["explore", "app.yaml", "--cdp-endpoint", &endpoint]).assert_exit_code(3);
    assert!(output.stdout.contains("cannot reach a browser"), "{}", output.stdout);
    super::assert_written_nowhere(&workspace, &["token=private"]);
}
