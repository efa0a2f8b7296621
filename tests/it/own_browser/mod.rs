//! `--own-browser`, in a Chromium that has the extension. The guard's tests are in `guard`.

mod pairing;
mod rules;

use std::io::Write;

use axum::{
    http::{
        HeaderMap, StatusCode,
        header::{COOKIE, SET_COOKIE},
    },
    response::Html,
    routing::get,
};
use serde_json::{Value, json};

use crate::support::{
    OwnBrowser, QaProcess, Server, Workspace, build_fixture_router, create_http_client, wait_until,
};

const SESSION: &str = "s3ssion7f3a91d2b64e";
const TOKEN: &str = "t0ken5b8e27c1f90ad3";

/// Starts an app whose `/` requires an earlier visit to `/enrol`, and whose `/never` never
/// responds.
fn start_staging_app() -> Server {
    let enrol = (
        [(SET_COOKIE, format!("session={SESSION}; HttpOnly; SameSite=Strict"))],
        Html(format!("<script>localStorage.token = '{TOKEN}'</script>")),
    );
    let home = async |headers: HeaderMap| {
        if !headers.get(COOKIE).is_some_and(|cookie| cookie.to_str().unwrap().contains(SESSION)) {
            return Err(StatusCode::UNAUTHORIZED);
        }
        Ok(Html(format!(
            "<title>Staging</title><h1>Welcome back</h1><p>Session: {SESSION}</p><p id=token></p>
             <a href=/guard/done.html>Reports</a> <a href=/never>Archive</a>
             <script>token.textContent = 'Token: ' + localStorage.token</script>"
        )))
    };
    let router = build_fixture_router().route("/", get(home)).route("/enrol", get(enrol));
    Server::start(router.route("/never", get(std::future::pending::<()>)))
}

fn has_received_request(server: &Server, path: &str) -> bool {
    server.requests().iter().any(|request| request.path == path)
}

/// Starts `qa explore` on `scenario`, with the output directory `name`.
fn start_explore(workspace: &Workspace, name: &str, scenario: &Value) -> QaProcess {
    let file = format!("{name}.yaml");
    workspace.write(&file, scenario.to_string());
    QaProcess::start(workspace, &["explore", &file, "--out", name, "--offline", "--own-browser"])
}

#[test]
fn paired_run_uses_profile_cookie_and_writes_spec() {
    let (own, app) = (OwnBrowser::unpaired(), start_staging_app());
    let workspace = &own.workspace;
    let mut user_tab = own.chrome.open_tab(&format!("{}/enrol", app.url()));
    let goals = json!([
        { "name": "reports", "do": "Click \"Reports\"", "expect": "\"The far side\" is visible" },
        { "name": "asks", "ask": ["What is the Session?", "What is the Token?"] },
    ]);
    let qa = start_explore(
        workspace,
        "out",
        &json!({ "url": app.url(), "setup": "Sign in", "goals": goals }),
    );

    let code = qa.wait_for_output("Pairing code: ")[..7].to_owned();
    assert!(regex::Regex::new(r"^\d{3} \d{3}$").unwrap().is_match(&code), "{code}");
    own.wait_for_popup_text(&code);
    own.wait_for_badge("?");
    assert!(!has_received_request(&app, "/"));
    own.click_button("Allow");
    let output = qa.wait_for_exit().assert_exit_code(0);
    assert!(output.stderr.contains("the fence cannot cover"), "{}", output.stderr);

    let run = workspace.read_json("out/run.json");
    for answer in [0, 1].map(|index| run["goals"][1]["answers"][index]["answer"].to_string()) {
        assert!(answer.contains("[redacted]"), "{answer}");
    }
    for file in walkdir::WalkDir::new(workspace.path("out")).into_iter().flatten() {
        let text =
            String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default()).into_owned();
        assert!(!text.contains(SESSION) && !text.contains(TOKEN), "{file:?}");
    }

    own.wait_for_badge("");
    let kept = user_tab.evaluate("fetch('/').then((it) => [it.status, localStorage.token])");
    assert_eq!(kept, json!([200, TOKEN]));

    let unverified = workspace.run_qa(&["verify", "out", "--offline"]).assert_exit_code(2);
    assert!(unverified.stderr.contains("QA_STORAGE_STATE"), "{unverified:?}");
    let cookie = json!({ "name": "session", "value": SESSION, "url": app.url() });
    let state = workspace.write("state.json", json!({ "cookies": [cookie] }).to_string());
    let spec = run["goals"][0]["spec"].as_str().unwrap();
    workspace
        .run_playwright("out", &[spec], &[("QA_STORAGE_STATE", state.to_str().unwrap())])
        .assert_exit_code(0);
}

#[test]
fn does_not_report_ad_blocked_requests_as_app_errors() {
    let page = "<h1>Desk</h1><script src=/banner.js></script><script>banner()</script>";
    let (own, app) =
        (OwnBrowser::paired(), Server::start(build_fixture_router().route("/", get(Html(page)))));
    let rules = json!({ "rule_resources": [{ "id": "ads", "enabled": true, "path": "ads.json" }] });
    let manifest = json!({
        "manifest_version": 3, "name": "blocker", "version": "1",
        "permissions": ["declarativeNetRequest"], "declarative_net_request": rules,
    });
    let ads =
        json!([{ "id": 1, "action": { "type": "block" }, "condition": { "urlFilter": "banner" } }]);
    own.workspace.write("blocker/manifest.json", manifest.to_string());
    own.workspace.write("blocker/ads.json", ads.to_string());
    own.chrome
        .connect_browser()
        .call("Extensions.loadUnpacked", json!({ "path": own.workspace.path("blocker") }));
    let mut user_tab = own.chrome.open_tab(&format!("{}/guard/done.html", app.url()));
    wait_until("the blocker", || user_tab.evaluate("fetch('/banner.js').catch(() => 0)") == 0);

    let goals = ["Check that \"Offers\" is visible"];
    let scenario = json!({ "url": app.url(), "timeout": "300ms", "goals": goals });
    start_explore(&own.workspace, "out", &scenario).wait_for_exit().assert_exit_code(1);
    let run = own.workspace.read_json("out/run.json");
    assert_eq!((&run["goals"][0]["status"], &run["findings"]), (&json!("blocked"), &json!([])));
    assert!(
        run["goals"][0]["reason"].to_string().contains("An extension in your browser"),
        "{run}"
    );
}

#[test]
fn stop_aborts_run_and_persists_until_resume() {
    let (own, app) = (OwnBrowser::paired(), start_staging_app());
    own.chrome.open_tab(&format!("{}/enrol", app.url()));
    let scenario = json!({ "url": app.url(), "goals": ["Click \"Archive\"", "Click \"Reports\""] });
    let qa = start_explore(&own.workspace, "out", &scenario);
    wait_until("the step", || has_received_request(&app, "/never"));
    own.wait_for_badge("ON");
    assert!(own.wait_for_popup_text("qa explore, in 1 tab").contains(&app.url()));
    own.click_button("Stop");

    let output = qa.wait_for_exit();
    assert!(output.code != 0 && output.stderr.contains("Stop was pressed"), "{output:?}");
    assert_eq!(own.workspace.read_json("out/run.json")["goals"][0]["status"], "error");
    assert!(!has_received_request(&app, "/guard/done.html"));
    let home = format!("{}/", app.url());
    wait_until("its tab to close", || own.chrome.list_tabs().iter().all(|[_, url]| *url != home));
    own.wait_for_badge("OFF");
    assert_eq!(own.evaluate_in_popup("chrome.declarativeNetRequest.getSessionRules()"), json!([]));

    let pair = || own.workspace.run_qa(&["extension", "--pair"]);
    assert!(pair().assert_exit_code(3).stderr.contains("Resume"));
    own.click_button("Resume");
    own.wait_for_popup_text("Ready");
    pair().assert_exit_code(0);
}

#[test]
fn front_ends_run_concurrently_in_separate_tabs() {
    let (own, app) = (OwnBrowser::paired(), start_staging_app());
    let (workspace, url) = (&own.workspace, app.url());
    own.chrome.open_tab(&format!("{url}/enrol"));
    let send_line = |qa: &mut QaProcess, line: &str| {
        writeln!(qa.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    };

    let unfenced = workspace.run_qa(&["mcp", "--own-browser"]).assert_exit_code(2);
    assert!(unfenced.stderr.contains("--url"), "{unfenced:?}");
    let mut mcp =
        QaProcess::start(workspace, &["mcp", "--url", &url, "--offline", "--own-browser"]);
    let mut chat = QaProcess::start(workspace, &["chat", &url, "--offline", "--own-browser"]);
    let client = json!({ "name": "test", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let visit = json!({ "name": "browser_navigate", "arguments": { "url": url } });
    for message in [
        json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": visit }),
    ] {
        send_line(&mut mcp, &message.to_string());
    }
    send_line(&mut chat, "Check that \"Welcome back\" is visible");
    mcp.wait_for_output("Welcome back");
    let console =
        QaProcess::start(workspace, &["console", "--port", "0", "--offline", "--own-browser"]);
    let console_url = console.wait_for_output("The console is at ");
    let form_body = format!("address={url}/guard/done.html&task=Reload&keep_open=on");
    let post = create_http_client()
        .post(format!("{}/runs", console_url.trim().trim_end_matches('/')))
        .body(form_body);
    let sent = post.header("content-type", "application/x-www-form-urlencoded").send().unwrap();
    assert!(sent.status().is_success(), "{:?}", sent.text());
    own.wait_for_popup_text("qa console, in 1 tab");
    own.wait_for_popup_text("qa mcp, in 1 tab");
    own.wait_for_popup_text("qa chat, in 1 tab");

    start_explore(workspace, "out", &json!({ "url": url, "goals": ["Click \"Reports\""] }))
        .wait_for_exit()
        .assert_exit_code(0);
    // The tabs are closed even if the qa process is killed.
    drop(mcp);
    let home = format!("{url}/");
    let open = || own.chrome.list_tabs().iter().filter(|[_, url]| *url == home).count();
    wait_until("its tab to close", || open() == 1);
    send_line(&mut chat, "Click \"Reports\". Check that \"The far side\" is visible");
    chat.wait_for_exit().assert_exit_code(0);
}
