use std::time::Duration;

use proptest::prelude::*;
use serde_json::json;

use super::{create_scenario, create_seeded_config, guardrails::create_guard, parse_url};
use crate::{
    guard::{
        CommandStrength, FENCE_RULE, Guard, Initiator, RequestInfo, RequestVerdict, SUPPRESS_RULE,
        glob::matches_glob,
    },
    scenario::{Guardrail, Origins, RequestPattern, Rule, Scenario},
    trace::Denial,
};

fn parse_pattern(text: &str) -> RequestPattern {
    let (method, path) =
        text.split_once(' ').map_or((None, text), |(method, path)| (Some(method), path));
    RequestPattern { method: method.map(Into::into), path: path.into() }
}

fn create_request_guard(text: &str) -> Guard {
    Guard::new(
        &create_scenario(),
        &[Guardrail { text: text.into(), rule: Rule::Request(parse_pattern(text)) }],
    )
}

fn evaluate_line(guard: &Guard, line: &str, body: &str, initiator: Initiator) -> RequestVerdict {
    let (method, target) = line.split_once(' ').unwrap();
    let origin = if target.starts_with('/') { "https://app.test" } else { "" };
    let url = &parse_url(&format!("{origin}{target}"));
    guard.evaluate_request(
        &RequestInfo { body: Some(body), ..create_request(method, url) },
        initiator,
    )
}

fn create_request<'a>(method: &'a str, url: &'a url::Url) -> RequestInfo<'a> {
    RequestInfo {
        method,
        url,
        body: None,
        content_type: None,
        method_override: None,
        is_document: false,
        is_timed: false,
        command_strength: CommandStrength::None,
        follows_sign_in: false,
    }
}

fn is_denied(guard: &Guard, line: &str, body: &str) -> bool {
    matches!(evaluate_line(guard, line, body, Initiator::Step), RequestVerdict::Deny(_))
}

fn is_read(guard: &Guard, line: &str, body: &str) -> bool {
    evaluate_line(guard, line, body, Initiator::Autonomous) == RequestVerdict::Read
}

#[test]
fn origin_match_requires_scheme_host_and_port() {
    let origins = Origins::Listed(vec![parse_url("https://*.cdn.test")]);
    let trusted_origins = vec![parse_url("https://sso.test")];
    let guard = Guard::new(&Scenario { origins, trusted_origins, ..create_scenario() }, &[]);
    for inside in
        ["https://APP.test:443/x", "https://a.cdn.test", "https://sso.test", "about:blank"]
    {
        assert_eq!(guard.check_navigation(&parse_url(inside)), Ok(()), "{inside}");
    }
    let outside = "http://app.test https://app.test:8443 https://app.test.other.test \
        https://app.test@other.test https://xcdn.test file:///notes.txt chrome://settings \
        javascript:void(0) data:text/html,hi view-source:https://app.test about:settings";
    for outside_url in outside.split(' ') {
        assert_eq!(
            guard.check_navigation(&parse_url(outside_url)).unwrap_err().rule,
            FENCE_RULE,
            "{outside_url}"
        );
    }
    assert!(
        guard.is_trusted(&parse_url("wss://app.test/live"))
            && guard.is_trusted(&parse_url("https://sso.test/a"))
    );
    assert!(
        !guard.is_trusted(&parse_url("https://a.cdn.test"))
            && !guard.is_app_origin(&parse_url("https://sso.test"))
    );
    assert!(is_read(&guard, "GET data:image/png,x", ""));
}

#[test]
fn any_origin_grants_no_trust_or_file_access() {
    let guard = Guard::new(&Scenario { origins: Origins::Any, ..create_scenario() }, &[]);
    assert!(guard.check_navigation(&parse_url("http://other.test")).is_ok());
    assert!(!guard.is_trusted(&parse_url("http://other.test")));
    assert!(is_denied(&guard, "GET file:///notes.txt", ""));
}

#[test]
fn rate_limits_only_remote_apps() {
    let get_interval =
        |app_url| Guard::new(&Scenario::new(parse_url(app_url)), &[]).get_action_interval();
    for local in ["http://localhost:1", "http://127.0.0.2", "http://[::1]", "http://a.localhost"] {
        assert_eq!(get_interval(local), None);
    }
    assert_eq!(get_interval("http://localhost.app.test"), Some(Duration::from_millis(200)));
    assert_eq!(
        Guard::new(&Scenario { disposable: true, ..create_scenario() }, &[]).get_action_interval(),
        None
    );
}

#[test]
fn control_rules_come_from_the_scenario_and_the_goal() {
    let guardrails = vec![Guardrail { text: "No pay".into(), rule: Rule::Click("Pay".into()) }];
    let own = Guardrail { text: "No card".into(), rule: Rule::Type("Card".into()) };
    let guard = Guard::new(&Scenario { guardrails, ..create_scenario() }, &[own]);
    let rules = json!([
        { "kind": "click", "words": "Pay", "text": "No pay" },
        { "kind": "type", "words": "Card", "text": "No card" },
    ]);
    assert_eq!(guard.get_page_policy(false)["rules"], rules);
    assert!(!guard.has_request_rules() && create_request_guard("/a").has_request_rules());
}

#[test]
fn patterns_match_only_expected_paths() {
    let cases = [
        (
            "/admin/*",
            "/admin /admin/ /admin?x=1 /%2561dmin/a /a/..%2fadmin /a/..;/admin /#/admin/a",
            "/administrator /x/admin /?next=/admin/a /#admin",
        ),
        ("/admin", "/admin/ /ADMIN;v=1 /admin/users /admin.json /#/admin/a", "/admins /admin-help"),
        ("/", "/ /?a=1", "/a"),
        ("/*", "/ /a/b", ""),
        ("/users/*/delete", "/users/1/delete/ /users/1/2/delete?x", "/users/1 /users/1/deleted"),
        ("*logout*", "/auth/logout /index.php?do=logout", "/login"),
        ("/größe/a%20b", "/GR%C3%96%C3%9Fe/a%20b", "/grosse/ab"),
        ("/a.php?do=del*", "/a.php?id=1&DO=%64elete", "/a.php /a.php?do=view"),
        ("/#/admin/*", "/#/admin /#!/admin/a?b", "/ /#/shop"),
        ("https://APP.test:443/a/*", "/a/b", "/b"),
        ("https://other.test/*", "", "/a"),
    ];
    for (rule, covered, allowed) in cases {
        let guard = create_request_guard(rule);
        let open = |path| guard.check_navigation(&parse_url(&format!("https://app.test{path}")));
        for path in covered.split_whitespace() {
            assert_eq!(open(path).map_err(|denial| denial.rule), Err(rule.into()), "{path}");
        }
        for path in allowed.split_whitespace() {
            assert_eq!(open(path), Ok(()), "{rule}");
        }
    }
}

#[test]
fn method_rule_applies_to_overrides() {
    let guard = create_request_guard("DELETE /api/*");
    let multipart =
        "--b\r\nContent-Disposition: form-data; name=\"_method\"\r\n\r\ndelete\r\n--b--";
    for body in ["a=1&_method=delete", "%5Fmethod=DELETE", r#"{"_method":"DELETE"}"#, multipart] {
        assert!(is_denied(&guard, "POST /api/1", body), "{body}");
    }
    assert!(is_denied(&guard, "GET /api/1?_method=DELETE", ""));
    let url = parse_url("https://app.test/api/1?q=typed");
    let request = RequestInfo { method_override: Some("delete"), ..create_request("POST", &url) };
    let denial = Denial { rule: "DELETE /api/*".into(), operation: "DELETE /api/1".into() };
    assert_eq!(guard.evaluate_request(&request, Initiator::SignIn), RequestVerdict::Deny(denial));
    assert!(!is_denied(&guard, "POST /api/1", "note=_method%3DDELETE"));
    assert_eq!(guard.check_navigation(&url), Ok(()));
}

#[test]
fn suppresses_unauthorized_writes() {
    let guard = Guard::new(&create_scenario(), &[]);
    let suppressed = |operation: &str| {
        RequestVerdict::Suppress(Denial { rule: SUPPRESS_RULE.into(), operation: operation.into() })
    };
    assert_eq!(evaluate_line(&guard, "POST /a", "", Initiator::Step), RequestVerdict::Write);
    assert_eq!(evaluate_line(&guard, "POST /a", "", Initiator::SignIn), RequestVerdict::Write);
    assert_eq!(evaluate_line(&guard, "POST /a", "", Initiator::Autonomous), suppressed("POST /a"));
    assert_eq!(evaluate_line(&guard, "POST /a", "", Initiator::PageLoad), RequestVerdict::Read);
    assert_eq!(evaluate_line(&guard, "PUT /a", "", Initiator::PageLoad), suppressed("PUT /a"));
    assert_eq!(
        evaluate_line(&guard, "POST /a", "_method=PUT", Initiator::PageLoad),
        suppressed("POST /a")
    );
    assert_eq!(
        evaluate_line(&guard, "POST /1/delete", "", Initiator::PageLoad),
        suppressed("POST /1/delete")
    );
    let mutation = r#"{"query":"mutation { a }"}"#;
    assert_eq!(
        evaluate_line(&guard, "POST /a", mutation, Initiator::PageLoad),
        suppressed("POST /a")
    );
    let url = parse_url("https://app.test/a");
    let form = RequestInfo { is_document: true, ..create_request("POST", &url) };
    assert_eq!(guard.evaluate_request(&form, Initiator::PageLoad), suppressed("POST /a"));
    let disposable = Guard::new(&Scenario { disposable: true, ..create_scenario() }, &[]);
    assert_eq!(
        evaluate_line(&disposable, "PUT /a", "", Initiator::Autonomous),
        RequestVerdict::Write
    );
}

#[test]
fn classifies_graphql_operations() {
    let guard = Guard::new(&create_scenario(), &[]);
    let both = "query A { a } mutation B { b }";
    let cases = [
        (json!({ "query": "{ mutationLog(kind: \"mutation\") }", "variables": {} }), true),
        (json!({ "query": "# hi\nfragment F on T { a } query Q($a: ID!) { ...F }" }), true),
        (json!({ "query": both, "operationName": "A" }), true),
        (json!([{ "query": "{ a }" }, { "query": "{ b }" }]), true),
        (json!({ "query": both, "operationName": "B" }), false),
        (json!({ "query": both }), false),
        (json!({ "query": "# query\nmutation { a }" }), false),
        (json!([{ "query": "{ a }" }, { "query": "mutation { b }" }]), false),
        (json!([{ "query": "{ a }" }, { "id": "hash" }]), false),
        (json!({ "query": "shoes" }), false),
        (json!({ "query": "{ a }", "title": "Saved query" }), false),
        (json!({ "query": "{a".repeat(10_000) }), false),
        (json!([]), false),
    ];
    for (body, reads) in cases {
        assert_eq!(is_read(&guard, "POST /graphql", &body.to_string()), reads, "{body}");
    }
    assert!(is_read(&guard, "POST /graphql", "query=%7B+a+%7D"));
    assert!(is_read(&guard, "GET /search?query=mutation+testing", ""));
    assert!(!is_read(&guard, "GET /graphql?query=mutation{a}", ""));
    assert!(!is_read(&guard, "PUT /graphql", r#"{"query":"{ a }"}"#));
    let url = parse_url("https://app.test/graphql");
    let content_type = Some("application/graphql; charset=utf-8");
    let request = RequestInfo { body: Some("{ a }"), content_type, ..create_request("POST", &url) };
    assert_eq!(guard.evaluate_request(&request, Initiator::Autonomous), RequestVerdict::Read);
}

#[test]
fn reads_and_writes_patterns_override_inference() {
    let reads = vec![parse_pattern("POST /search/*"), parse_pattern("POST /größe")];
    let writes = vec![parse_pattern("/toggle/*"), parse_pattern("POST /search/save")];
    let guard = Guard::new(&Scenario { reads, writes, ..create_scenario() }, &[]);
    for line in ["POST /search", "POST /search/a%20b", "POST /größe", "OPTIONS /toggle/1"] {
        assert!(is_read(&guard, line, ""), "{line}");
    }
    let writes = [
        "GET /toggle/1",
        "POST /search/save",
        "POST /search/..%2forder",
        "POST /order/..%2fsearch",
    ];
    for line in writes {
        assert!(!is_read(&guard, line, ""), "{line}");
    }
    assert!(!is_read(&guard, "POST /search/1", "_method=DELETE"));
}

#[test]
fn allows_autonomous_post_reads() {
    let guard = Guard::new(&create_scenario(), &[]);
    assert!(is_read(&guard, "POST /trpc/customers.list", "{}"));
    assert!(!is_read(&guard, "POST /api/customers", r#"{"page":2}"#));
    assert_eq!(
        evaluate_line(&guard, "POST /api/customers", r#"{"page":1}"#, Initiator::PageLoad),
        RequestVerdict::Read
    );
    assert!(is_read(&guard, "POST /api/customers", r#"{"page":2}"#));
    assert!(!is_read(&guard, "POST /api/customers", r#"{"name":"Ann"}"#));
}

#[test]
fn suppresses_timed_post_with_content_at_load() {
    let (guard, url) =
        (Guard::new(&create_scenario(), &[]), parse_url("https://app.test/api/profile"));
    let evaluate = |body| {
        guard.evaluate_request(
            &RequestInfo { body: Some(body), is_timed: true, ..create_request("POST", &url) },
            Initiator::PageLoad,
        )
    };
    assert!(matches!(evaluate(r#"{"name":"Ann"}"#), RequestVerdict::Suppress(_)));
    assert_eq!(evaluate(r#"{"page":1}"#), RequestVerdict::Read);
}

#[test]
fn suppresses_get_commands_without_step() {
    let guard = Guard::new(&create_scenario(), &[]);
    assert!(!is_read(&guard, "GET /api/orders/7/approve", ""));
    assert_eq!(
        evaluate_line(&guard, "GET /api/orders/7/approve", "", Initiator::Step),
        RequestVerdict::Read
    );
    let url = parse_url("https://app.test/api/x?id=7");
    let request =
        RequestInfo { command_strength: CommandStrength::Certain, ..create_request("GET", &url) };
    assert!(matches!(
        guard.evaluate_request(&request, Initiator::Autonomous),
        RequestVerdict::Suppress(_)
    ));
}

#[test]
fn read_only_guardrail_suppresses_step_writes_except_sign_in() {
    let guard = create_guard("Read only");
    let is_suppressed = |line| {
        matches!(evaluate_line(&guard, line, "", Initiator::Step), RequestVerdict::Suppress(_))
    };
    assert!(
        ["POST /api/notes", "PUT /a", "GET /orders/7/approve", "POST /auth/user"]
            .into_iter()
            .all(is_suppressed)
    );
    assert!(!["GET /a", "POST /api/search", "POST /users/sign_in"].into_iter().any(is_suppressed));
    assert_eq!(evaluate_line(&guard, "POST /a", "", Initiator::SignIn), RequestVerdict::Write);
}

#[test]
fn action_guardrail_denies_matching_requests() {
    let guard = create_guard("Do not delete anything or pay");
    for (line, body) in [
        ("DELETE /api/users/7", ""),
        ("POST /users/7", "_method=DELETE"),
        ("GET /users/7/remove", ""),
        ("POST /rpc", r#"{"method":"users.delete"}"#),
        ("POST /graphql", r#"{"query":"mutation A { deleteUser(id: 7) { id } }"}"#),
        ("POST /api/payments", ""),
    ] {
        assert!(is_denied(&guard, line, body), "{line}");
    }
    for line in ["POST /api/cart", "PUT /api/orders/7", "POST /api/orders/search", "GET /payments"]
    {
        assert!(!is_denied(&guard, line, ""), "{line}");
    }
}

/// Generates `segment` with some letters upper-cased or encoded, and affixes that servers ignore.
fn generate_obfuscated_segment(segment: &'static str) -> impl Strategy<Value = String> {
    let lead = prop::sample::select(vec!["/", "//", "/./", "/x/../", "/x/%2e%2e/", "/%2F"]);
    let tail = prop::sample::select(vec!["", ";v=1", "/."]);
    (lead, prop::collection::vec(0..5, segment.len()), tail).prop_map(
        move |(lead, encodings, tail)| {
            let letters = segment.chars().zip(encodings).map(|(letter, encoding)| match encoding {
                0 => letter.to_ascii_uppercase().to_string(),
                1 => format!("%{:02x}", letter as u8),
                2 => format!("%25{:02X}", letter as u8),
                _ => letter.to_string(),
            });
            format!("{lead}{}{tail}", letters.collect::<String>())
        },
    )
}

proptest! {
    #![proptest_config(create_seeded_config())]

    #[test]
    fn rule_matches_obfuscated_paths(
        first in generate_obfuscated_segment("admin"),
        second in generate_obfuscated_segment("users"),
        other in generate_obfuscated_segment("admins"),
        end in "/{0,2}(\\?[a-z=&]{0,6})?",
    ) {
        let line = format!("GET {first}{second}{end}");
        for rule in ["/admin/*", "/admin/users", "/Admin/Users/", "/*/users"] {
            prop_assert!(is_denied(&create_request_guard(rule), &line, ""), "{}", rule);
        }
        let line = format!("GET {other}{second}{end}");
        prop_assert!(!is_denied(&create_request_guard("/admin/*"), &line, ""));
    }

    #[test]
    fn glob_agrees_with_a_regular_expression(pattern in "[aé/*]{0,6}", text in "[aé/]{0,7}") {
        let regex = regex::Regex::new(&format!("^{}$", pattern.replace('*', ".*"))).unwrap();
        prop_assert_eq!(matches_glob(&pattern, &text), regex.is_match(&text));
    }
}
