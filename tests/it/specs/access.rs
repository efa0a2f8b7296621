//! The emitted config and guard: which requests a spec sends, and with which credentials.

use axum::{
    extract::{RawQuery, Request},
    http::{StatusCode, header},
    middleware::{Next, from_fn},
    response::{IntoResponse, Redirect},
    routing::get,
};
use qa::test_api::{scenario::*, trace::*};

use super::builders::*;
use crate::support::{Server, Workspace, build_fixture_router};

fn build_app() -> axum::Router {
    let redirect = async |RawQuery(to): RawQuery| Redirect::temporary(&to.unwrap());
    build_fixture_router().route("/to", get(redirect))
}

fn build_visit_trace(other: &Server, expected_text: &str) -> Trace {
    let page = build_goto_step(&format!("/spec-requests.html?other={}", other.url()));
    let save = RecordedAction {
        writes: vec![build_endpoint("POST", "/api/save")],
        ..build_click_action(build_button_locator("Save"))
    };
    build_passed_trace(
        "Visit",
        [
            ("Open", vec![page, expect_text(build_css_locator("#seen"), expected_text)]),
            ("Save", vec![Step::Action(save)]),
        ],
    )
}

/// Returns the requests from `fixtures/spec-requests.html` that reached `server`.
fn list_received_requests(server: &Server) -> Vec<String> {
    let requests = server.requests().into_iter();
    let is_relevant =
        |path: &str| !["/spec-", "/to?", "/favicon"].iter().any(|prefix| path.starts_with(prefix));
    let requests = requests.filter(|request| is_relevant(&request.path));
    let mut lines: Vec<_> = requests
        .map(|request| {
            format!("{} {} {}", request.method, request.path, request.body).trim().to_owned()
        })
        .collect();
    lines.sort();
    lines
}

fn build_request_guardrail(method: Option<&str>, path: &str) -> Guardrail {
    let pattern = RequestPattern { method: method.map(String::from), path: path.into() };
    Guardrail { text: String::new(), rule: Rule::Request(pattern) }
}

fn build_secret(variable: &str, value: &str) -> Secret {
    Secret { label: String::new(), variable: variable.into(), value: value.into(), inline: false }
}

#[test]
fn spec_applies_fence_guardrails_device_and_credentials() {
    let signed_in = from_fn(async |request: Request, next: Next| {
        match request.headers().get(header::AUTHORIZATION) {
            Some(given) if given == "Basic YWRhOm9wZW4tc2VzYW1l" => next.run(request).await,
            _ => (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Basic")]).into_response(),
        }
    });
    let [open, guarded, proxy] = [(); 3].map(|()| Server::start(build_app()));
    let private = Server::start(build_app().layer(signed_in));
    let [reached, fenced, listed] = [(); 3].map(|()| Server::with_fixtures());
    let desktop = "desktop 1280 en-US Europe/Paris";
    let at = |name, server: &Server| {
        let mut scenario = build_scenario(name, &server.url());
        scenario.emulation.timezone = Some("Europe/Paris".into());
        scenario
    };

    let unguarded = Scenario { origins: Origins::Any, ..at("Open", &open) };

    let mut strict = at("Guarded", &guarded);
    strict.guardrails = vec![
        build_request_guardrail(Some("DELETE"), &format!("{}/api/*", guarded.url())),
        build_request_guardrail(None, "/admin/*"),
        build_request_guardrail(None, "/api?do=wipe"),
    ];
    strict.emulation.device = Some("iPhone 15".into());
    strict.emulation.locale = Some("de-DE".into());
    let mut holding = build_visit_trace(&fenced, "iPhone 393 de-DE Europe/Paris");
    holding.suppressed_writes =
        ["/api/track", "/api/save", "/graphql"].map(|path| build_endpoint("POST", path)).into();

    let workspace = Workspace::new();
    let cookie = serde_json::json!({ "name": "session", "value": "saved", "url": private.url() });
    let state = serde_json::json!({ "cookies": [cookie], "origins": [] });
    let state = workspace.write("state.json", state.to_string());
    let mut member = at("Private", &private);
    member.origins = Origins::Listed(vec![listed.url().parse().unwrap()]);
    member.emulation.viewport = Some((800, 600));
    member.access.storage_state = Some(state.clone());
    member.access.basic_auth = Some(("ada".into(), build_secret("SPEC_BASIC", "open-sesame")));
    member.access.headers = vec![("X-Token".into(), build_secret("SPEC_TOKEN", "token-1234"))];

    // This app is reachable only through the proxy.
    let mut company = at("Proxied", &proxy);
    company.url = "http://app.test".parse().unwrap();
    company.access.proxy = Some(proxy.url().parse().unwrap());

    let goals = [
        (&unguarded, build_visit_trace(&reached, desktop)),
        (&strict, holding),
        (&member, build_visit_trace(&listed, "desktop 800 en-US Europe/Paris")),
        (&company, build_visit_trace(&fenced, desktop)),
    ];
    store_run(&workspace, goals);
    let env = [
        ("SPEC_BASIC", "open-sesame"),
        ("SPEC_TOKEN", "token-1234"),
        ("QA_STORAGE_STATE", state.to_str().unwrap()),
        ("QA_PROXY", &proxy.url()),
    ];
    workspace.run_playwright("out", &[], &env).assert_exit_code(0);

    assert_eq!(list_received_requests(&reached), ["GET /direct", "GET /redirected", "GET /socket"]);
    assert_eq!(list_received_requests(&open).len(), 11, "{:#?}", list_received_requests(&open));
    assert_eq!(fenced.connection_count(), 0);
    let query = r#"POST /graphql {"query":"query { me }"}"#;
    assert_eq!(
        list_received_requests(&guarded),
        ["GET /api/items/7", "POST /api/save asked", query]
    );

    let save = private.requests().into_iter().rfind(|request| request.body == "asked").unwrap();
    assert_eq!(save.headers["x-token"], "token-1234");
    assert_eq!(save.headers["cookie"], "session=saved");
    assert_eq!(list_received_requests(&listed), list_received_requests(&reached));
    for request in listed.requests() {
        let has = |name| request.headers.contains_key(name);
        assert!(!has("x-token") && !has("authorization"), "{request:?}");
    }

    assert!(list_received_requests(&proxy).contains(&"POST http://app.test/api/save asked".into()));

    let config = workspace.read("out/playwright.config.ts");
    assert_eq!(config.matches("trace: 'off'").count(), 2, "{config}");
    assert!(!config.contains("open-sesame") && !config.contains("token-1234"));
    let listing = workspace
        .run_playwright("out", &["--list", "--project=open-*"], &env)
        .assert_exit_code(0)
        .stdout;
    for browser in ["chromium", "edge", "firefox", "webkit"] {
        assert!(listing.contains(&format!("[open-{browser}]")), "{listing}");
    }
    super::assert_passes_static_checks(&workspace);
}
