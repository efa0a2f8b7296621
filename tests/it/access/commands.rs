//! `qa init`, `qa login` and `qa doctor`.

use std::{
    io::{BufRead, Write},
    os::unix::fs::PermissionsExt,
    process::{Child, Stdio},
};

use axum::{response::Redirect, routing::get};
use qa::test_api::scenario::Rule;

use super::*;
use crate::support::{Lab, find_browser, find_free_port, wait_until};

#[test]
fn init_drafts_a_scenario_that_signs_in_and_never_overwrites() {
    let (workspace, lab) = (Workspace::new(), Lab::start());
    workspace.run_qa(&["init", &lab.url()]).assert_exit_code(0);
    let draft = workspace.read("scenario.yaml");
    assert!(draft.contains("'Email': ${APP_USER"), "{draft}");
    assert!(lab.server.requests().iter().all(|request| request.method == "GET"));
    let unset = workspace.run_qa(&["explore", "scenario.yaml"]).assert_exit_code(2);
    assert!(unset.stderr.contains("APP_PASSWORD is not set"), "{}", unset.stderr);
    assert!(lab.server.requests().iter().all(|request| request.method == "GET"));
    let env =
        [("APP_USER", qa::test_api::lab::EMAIL), ("APP_PASSWORD", qa::test_api::lab::PASSWORD)];
    workspace.run_qa_with_env(&["explore", "scenario.yaml"], &env).assert_exit_code(0);

    workspace.write("scenario.yaml", "mine");
    workspace.run_qa(&["init", &lab.url()]).assert_exit_code(2);
    assert_eq!(workspace.read("scenario.yaml"), "mine");
    workspace
        .run_qa(&["init", &format!("http://127.0.0.1:{}", find_free_port()), "--out=no.yaml"])
        .assert_exit_code(3);
    assert!(!workspace.path("no.yaml").exists());
}

#[test]
fn init_lists_origins_and_risky_controls_and_keeps_page_text_as_text() {
    let cdn = Server::start(Router::new());
    let html = format!(
        r#"<meta charset=utf-8><title>It's ${{HOME}}: #1&#10;serve: ls</title>
        <script src="{}/app.js"></script><h1>Tom's [shop]: ${{HOME}} #2</h1>
        <button>Delete "Q3"</button><button>Delete invoice 7</button><button>Details</button>
        <button>Pay ${{HOME}}: it's #3</button><button>Send&#x1b;[2J</button>"#,
        cdn.url()
    );
    let app = Server::start(require_basic_auth(build_page_router(html)));
    let workspace = Workspace::new();
    workspace.run_qa(&["init", &app.url().replace("//", "//ada:open-sesame@")]).assert_exit_code(0);
    assert_eq!(cdn.connection_count(), 0);
    assert!(!workspace.read("scenario.yaml").contains("open-sesame"));

    let resolved = workspace.read("scenario.yaml").replace("${BASIC_AUTH_PASSWORD}", "open-sesame");
    let path = workspace.write("resolved.yaml", resolved);
    let draft = qa::test_api::runner::load::load_scenario(&path, &Default::default()).unwrap();
    assert_eq!((&*draft.name, &draft.serve), ("It's ${HOME}: #1 serve: ls", &None));
    assert_eq!(
        draft.origins,
        qa::test_api::scenario::Origins::Listed(vec![cdn.url().parse().unwrap()])
    );
    let rules: Vec<_> = draft.guardrails.into_iter().map(|guardrail| guardrail.rule).collect();
    assert_eq!(
        rules,
        ["Delete", "Pay ${HOME}: it's #3", "Send"].map(|label| Rule::Click(label.into()))
    );
    let env = [("BASIC_AUTH_PASSWORD", "open-sesame")];
    workspace.run_qa_with_env(&["explore", "scenario.yaml"], &env).assert_exit_code(0);
}

#[test]
fn init_reports_redirect_origin() {
    let provider = Server::start(build_page_router(""));
    let app = Server::start(Router::new().route("/", get(Redirect::to(&provider.url()))));
    let workspace = Workspace::new();
    workspace.run_qa(&["init", &app.url()]).assert_exit_code(0);
    assert!(
        workspace.read("scenario.yaml").contains(&format!("origins:\n  - '{}'", provider.url()))
    );
    workspace.run_qa(&["check", "scenario.yaml"]).assert_exit_code(0);
    assert_eq!(provider.connection_count(), 0);
}

/// `qa login`, in a browser that needs no display.
fn start_login(workspace: &Workspace, url: &str) -> Child {
    let script = format!("exec '{}' --headless \"$@\"", find_browser().display());
    let mut command = workspace.build_qa_command(&["login", url]);
    command.env("QA_BROWSER", workspace.write_script("browser", &script));
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn login_follows_sso_and_saves_private_storage_state() {
    // The provider's page simulates the user by submitting its own form.
    let form = "<form method=post></form><script>document.forms[0].submit()</script>";
    let app = Server::start(build_authenticated_app());
    let back = axum::routing::post(Redirect::to(&format!("{}/enter", app.url())));
    let provider = Server::start(build_page_router(form).route("/", back));
    let entry_server = Server::start(Router::new().route("/", get(Redirect::to(&provider.url()))));
    let workspace = create_workspace(&app.url(), WELCOME);

    let mut login = start_login(&workspace, &entry_server.url());
    wait_until("the sign-in", || app.requests().iter().any(|request| request.path == "/?in"));
    login.stdin.take().unwrap().write_all(b"\n").unwrap();
    assert!(login.wait().unwrap().success());

    let mode = workspace.path("sign-in.json").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    workspace
        .run_qa(&["explore", "app.yaml", "--storage-state", "sign-in.json"])
        .assert_exit_code(0);
    workspace.run_qa(&["verify", "qa-out", "--offline"]).assert_exit_code(0);
}

#[test]
fn login_overwrites_only_storage_state_after_sign_in() {
    let (workspace, app) =
        (Workspace::new(), Server::start(build_page_router("<h1>Stranger</h1>")));
    let earlier = r#"{ "cookies": [{ "name": "a", "value": "b" }] }"#;
    for (contents, code) in [("my notes", 2), (earlier, 3)] {
        workspace.write("sign-in.json", contents);
        let mut login = start_login(&workspace, &app.url());
        login.stdin.take().unwrap().write_all(b"\n").ok();
        assert_eq!(login.wait().unwrap().code(), Some(code));
        assert_eq!(workspace.read("sign-in.json"), contents);
    }
}

#[test]
fn login_leaves_basic_auth_challenge_to_user() {
    let (workspace, app) =
        (Workspace::new(), Server::start(require_basic_auth(build_page_router(""))));
    let mut login = start_login(&workspace, &app.url());
    let mut printed_line = String::new();
    std::io::BufReader::new(login.stderr.as_mut().unwrap()).read_line(&mut printed_line).unwrap();
    login.kill().unwrap();
    login.wait().unwrap();
    assert!(printed_line.starts_with("Sign in in the browser"), "{printed_line}");
}

#[test]
fn doctor_reports_dependencies_and_suggests_fixes() {
    let workspace = Workspace::new();
    let healthy = workspace.run_qa(&["doctor", "--fetch"]).assert_exit_code(0).stdout;
    assert_eq!(healthy.matches('✓').count(), 5, "{healthy}");

    let env = [("QA_BROWSER", "absent"), ("QA_EMBEDDER", "absent"), ("PATH", "")];
    let failure_output = workspace.run_qa_with_env(&["doctor"], &env).assert_exit_code(3).stdout;
    for suggestion in
        ["Correct or unset", "must hold model.onnx", "comes with Node.js", "npm install"]
    {
        assert!(failure_output.contains(suggestion), "{failure_output}");
    }
    assert!(!failure_output.contains('✓'), "{failure_output}");
}
