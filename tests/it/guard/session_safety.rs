//! Unless the app is disposable, qa neither locks an account nor ends a shared session.

use axum::{http::StatusCode, routing::get};

use super::*;

const SIGN_IN: &str = "<form method=post><label>User <input name=user></label>\
    <label>Password <input name=password type=password></label><button>Sign in</button></form>";

fn count_wrong_password_attempts(disposable: bool) -> usize {
    let rejection =
        (StatusCode::UNAUTHORIZED, Html(format!("<p role=alert>Wrong password</p>{SIGN_IN}")));
    let server =
        Server::start(build_fixture_router().route("/", get(Html(SIGN_IN)).post(rejection)));
    let goals = ["a", "b", "c"].map(|name| json!({ "name": name, "do": "Click \"Reports\"" }));
    let scenario = json!({
        "url": server.url(), "data": { "User": "ann" }, "secrets": { "Password": "n0t-the-0ne" },
        "setup": "Sign in", "disposable": disposable, "goals": goals,
    });
    let workspace = Workspace::new();
    workspace.write("traps.yaml", scenario.to_string());
    workspace
        .run_qa(&["explore", "traps.yaml", "--out", "out", "--offline", "--jobs", "3"])
        .assert_exit_code(1);
    server.requests().iter().filter(|request| request.method == "POST").count()
}

#[test]
fn tries_wrong_password_once() {
    assert_eq!(count_wrong_password_attempts(false), 1);
    assert_eq!(count_wrong_password_attempts(true), 3);
}

fn count_shared_session_sign_outs(own: Option<&OwnBrowser>, disposable: bool) -> usize {
    let menu = Html(
        "<a href=/logout>Sign out</a> <a href=/logout>Goodbye</a> \
         <button onclick=\"fetch('/logout', { method: 'POST' })\">Done</button>",
    );
    let router =
        build_fixture_router().route("/", get(menu)).route("/logout", get(Html("<h1>Gone</h1>")));
    let server = Server::start(router);
    let workspace = Workspace::new();
    let state = workspace.write("state.json", r#"{ "cookies": [], "origins": [] }"#);
    let mut steps = vec!["Click \"Sign out\"", "Click \"Goodbye\"", "Go to /logout"];
    steps.extend(own.map(|_| "Click \"Done\""));
    let scenario = json!({
        "url": server.url(), "storage_state": state, "disposable": disposable,
        "goals": Value::from_iter(steps.iter().map(|step| json!({ "name": step, "do": step }))),
    });
    ExploreRun::from_scenario_in_browser(own, &scenario, &[]);
    server.requests().iter().filter(|request| request.path == "/logout").count()
}

#[test]
fn does_not_sign_out_of_shared_session() {
    assert_eq!(count_shared_session_sign_outs(None, false), 0);
    assert_eq!(count_shared_session_sign_outs(None, true), 3);
}

#[test]
fn never_signs_out_of_user_browser() {
    assert_eq!(count_shared_session_sign_outs(Some(&OwnBrowser::paired()), true), 0);
}
