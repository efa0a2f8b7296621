//! Roaming fetches the pages that it has no time to render, except forbidden ones.

use axum::{Router, extract::Path, http::StatusCode, response::Html, routing::get};
use serde_json::{Value, json};

use crate::support::{Server, Workspace, findings::assert_findings};

/// The browser follows only the first dozen links of a list.
fn start_wiki() -> Server {
    let names = ('a'..='n').map(|letter| format!("topic{letter}"));
    let names = names.chain(["crash", "missing", "price", "photo", "secret"].map(String::from));
    let links: String =
        names.map(|name| format!("<li><a href='/wiki/{name}'>{name}</a>")).collect();
    let action_links = "<li><a href='/wiki/trash'>Delete all</a><li><a href='/wiki/bye'>Sign off</a>\
        <li><a href='/wiki/logout'>Leave</a><li><a href='/wiki/old?do=remove'>Old</a>";
    let home = Html(format!("<html lang=en><h1>Wiki</h1><ul>{links}{action_links}</ul>"));
    let page = async |Path(name): Path<String>| match &*name {
        "crash" => (StatusCode::INTERNAL_SERVER_ERROR, Html("<p>Sorry")),
        "missing" => (StatusCode::NOT_FOUND, Html("<p>Sorry")),
        "price" => (StatusCode::OK, Html("<p>Costs NaN")),
        "photo" => (StatusCode::OK, Html("<img src='/lost.png' alt='A lake'>")),
        _ => (StatusCode::OK, Html("<p>Words</p><script>let a = undefined</script>")),
    };
    Server::start(Router::new().route("/", get(home)).route("/wiki/{name}", get(page)))
}

/// Returns the findings, and each path that was requested.
fn run_roam(mut scenario: Value, exit_code: i32) -> (Value, Vec<String>) {
    let (server, workspace) = (start_wiki(), Workspace::new());
    (scenario["url"], scenario["explore"]) = (server.url().into(), "5m".into());
    workspace.write("wiki.yaml", scenario.to_string());
    workspace.run_qa(&["explore", "wiki.yaml", "--out", "out"]).assert_exit_code(exit_code);
    let findings = workspace.read_json("out/run.json")["findings"].take();
    (findings, server.requests().into_iter().map(|request| request.path).collect())
}

#[test]
fn finds_faults_on_unclicked_links() {
    let rules = ["Never visit /wiki/secret"];
    let (findings, paths) = run_roam(json!({ "disposable": true, "guardrails": rules }), 1);
    assert_findings(
        &findings,
        &[
            ("request", "server-error", &["GET /wiki/crash", "500"]),
            ("request", "link-broken", &["missing"]),
            ("value", "invalid-value-in-text", &["Costs NaN"]),
            ("request", "image-missing", &["/lost.png"]),
        ],
    );
    for forbidden in ["secret", "trash", "bye", "logout", "old"] {
        assert!(!paths.iter().any(|path| path.contains(forbidden)), "{forbidden} in {paths:?}");
    }
}

#[test]
fn skips_crawl_when_guard_must_evaluate_clicks() {
    let forbidding = json!({ "disposable": true, "guardrails": ["Do not click \"crash\""] });
    for scenario in [json!({}), forbidding] {
        let (_, paths) = run_roam(scenario, 0);
        assert!(paths.contains(&"/wiki/topica".into()) && !paths.contains(&"/wiki/price".into()));
    }
}
