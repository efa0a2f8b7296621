//! Roaming signs in, reports what it could not test, and avoids false positives.

use std::sync::atomic::Ordering;

use axum::{Router, response::Html, routing::get};
use serde_json::{Value, json};

use crate::support::{
    Server, Workspace,
    fault_toggle::{collect_strings, serve_fixtures},
    findings::{ExpectedFinding, assert_findings},
};

const PASSWORD_ENV: [(&str, &str); 1] = [("SHOP_PASSWORD", "demo123")];
const SIGN_IN_FORM: &str = "<h1>Sign in</h1><input placeholder=Email><input type=password placeholder=Password>
    <button onclick=\"nextSibling.textContent = 'Wrong password'\">Sign in</button><p role=alert></p>";

/// Returns a scenario that roams `url` until its queue is empty, with `overrides` merged in.
fn build_scenario(url: String, overrides: Value) -> Value {
    let mut scenario = json!({ "url": url, "explore": "5m", "disposable": true, "timeout": "1s" });
    scenario.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
    scenario
}

fn build_sign_in() -> Value {
    json!({
        "setup": "Sign in",
        "data": { "Email": "demo@local.test" },
        "secrets": { "Password": "${SHOP_PASSWORD}" },
    })
}

/// Runs `scenario`, asserts `exit_code`, and returns the workspace and the terminal output.
#[track_caller]
fn run_scenario(scenario: &Value, exit_code: i32) -> (Workspace, String) {
    let workspace = Workspace::new();
    workspace.write("app.yaml", scenario.to_string());
    let output = workspace.run_qa_with_env(&["explore", "app.yaml", "--out", "out"], &PASSWORD_ENV);
    let stdout = output.assert_exit_code(exit_code).stdout;
    (workspace, stdout)
}

fn get_bugs(workspace: &Workspace) -> Value {
    let findings = workspace.read_json("out/run.json")["findings"].as_array().unwrap().clone();
    findings.into_iter().filter(|finding| finding["severity"] == "bug").collect()
}

/// Asserts that the faulty `page` has exactly the bugs in `expected`, that their specs fail
/// until the page is fixed, and that the fixed page has no bug.
fn assert_bugs_until_fixed(page: &str, overrides: Value, expected: &[ExpectedFinding]) {
    let (server, is_faulty) = serve_fixtures(true);
    let scenario = build_scenario(format!("{}/{page}", server.url()), overrides);
    let (workspace, _) = run_scenario(&scenario, 1);
    let bugs = get_bugs(&workspace);
    assert_findings(&bugs, expected);
    let arguments = [collect_strings(&bugs, "spec"), vec!["--workers", "3"]].concat();
    let stdout =
        workspace.run_playwright("out", &arguments, &PASSWORD_ENV).assert_exit_code(1).stdout;
    assert!(stdout.contains(&format!("{} failed", expected.len())), "{stdout}");
    is_faulty.store(false, Ordering::SeqCst);
    workspace.run_playwright("out", &arguments, &PASSWORD_ENV).assert_exit_code(0);
    run_scenario(&scenario, 0);
}

fn serve_page(html: &'static str) -> Server {
    Server::start(Router::new().route("/", get(Html(html))))
}

#[test]
fn finds_name_only_checkout_behind_in_memory_sign_in() {
    assert_bugs_until_fixed(
        "shops/plain.html",
        build_sign_in(),
        &[(
            "form",
            "empty-required-field-accepted",
            &["Place order", "with City and Address empty"],
        )],
    );
}

#[test]
fn finds_name_only_checkout_in_hash_routed_shop() {
    assert_bugs_until_fixed(
        "shops/outlet.html",
        build_sign_in(),
        &[(
            "form",
            "empty-required-field-accepted",
            &["Shipping address", "with Street address and City empty"],
        )],
    );
}

#[test]
fn finds_name_only_checkout_that_answers_with_alerts() {
    assert_bugs_until_fixed(
        "roaming/checkouts/alerts.html",
        build_sign_in(),
        &[(
            "form",
            "empty-required-field-accepted",
            &["Your details", "with Street and ZIP code and City empty"],
        )],
    );
}

#[test]
fn finds_name_only_step_of_checkout_wizard() {
    assert_bugs_until_fixed(
        "roaming/checkouts/wizard.html",
        build_sign_in(),
        &[("form", "empty-required-field-accepted", &["Delivery", "with Phone and Address empty"])],
    );
}

#[test]
fn finds_name_only_checkout_among_ungrouped_fields() {
    assert_bugs_until_fixed(
        "roaming/checkouts/flat.html",
        build_sign_in(),
        &[(
            "form",
            "empty-required-field-accepted",
            &["Pay now", "with Shipping address and Card number empty"],
        )],
    );
}

#[test]
fn replays_reload_in_specs_and_baseline_behind_in_memory_sign_in() {
    let (server, is_faulty) = serve_fixtures(true);
    let url = format!("{}/roaming/notes.html", server.url());
    let (workspace, _) = run_scenario(&build_scenario(url, build_sign_in()), 1);
    assert!(!collect_strings(&workspace.read_json("out/run.json")["features"], "spec").is_empty());
    assert_findings(&get_bugs(&workspace), &[("delete", "deleted-record-restored-on-reload", &[])]);
    let stdout = workspace.run_playwright("out", &[], &PASSWORD_ENV).assert_exit_code(1).stdout;
    assert!(stdout.contains("1 failed"), "{stdout}");
    is_faulty.store(false, Ordering::SeqCst);
    workspace.run_playwright("out", &[], &PASSWORD_ENV).assert_exit_code(0);
    let arguments = ["explore", "app.yaml", "--out", "later", "--baseline", "out"];
    workspace.run_qa_with_env(&arguments, &PASSWORD_ENV).assert_exit_code(0);
    let comparison = &workspace.read_json("later/run.json")["scenarios"][0]["coverage"]["baseline"];
    assert_eq!(comparison["fixed"][0][0], get_bugs(&workspace)[0]["id"]);
    assert_eq!(comparison["skipped"], 0);
}

#[test]
fn distinguishes_faults_from_explained_content() {
    assert_bugs_until_fixed(
        "roaming/explained.html",
        json!({}),
        &[
            ("blank-page", "page-left-blank", &["Weekly report"]),
            ("spinner", "loading-never-finishes", &["/roaming/explained.html"]),
            ("delete", "deleted-record-still-listed", &[]),
            ("value", "invalid-value-in-text", &["Next visit: Invalid Date"]),
            ("total", "total-differs-from-lines", &["The total", "/roaming/explained.html"]),
        ],
    );
}

#[test]
fn takes_card_and_not_its_footer_for_row() {
    let (server, is_faulty) = serve_fixtures(false);
    let build =
        |layout| build_scenario(format!("{}/roaming/cards.html?{layout}", server.url()), json!({}));
    for layout in ["utility", "footer", "list"] {
        run_scenario(&build(layout), 0);
    }
    is_faulty.store(true, Ordering::SeqCst);
    let (workspace, _) = run_scenario(&build("footer"), 1);
    assert_eq!(
        collect_strings(&get_bugs(&workspace), "expected"),
        ["\"Apollo\" stays when \"Borealis\" is deleted"]
    );
}

#[test]
fn negative_assertion_holds_on_form_whose_url_matches_record_pattern() {
    let (server, is_faulty) = serve_fixtures(true);
    let url = format!("{}/roaming/records.html", server.url());
    let (workspace, _) = run_scenario(&build_scenario(url, json!({})), 1);
    let bugs = get_bugs(&workspace);
    assert_findings(
        &bugs,
        &[("form", "empty-required-field-accepted", &["New record", "with Owner empty"])],
    );
    workspace.run_playwright("out", &collect_strings(&bugs, "spec"), &[]).assert_exit_code(1);
    is_faulty.store(false, Ordering::SeqCst);
    workspace.run_playwright("out", &collect_strings(&bugs, "spec"), &[]).assert_exit_code(0);
}

#[test]
fn reports_untested_app_as_inconclusive_with_cause() {
    for (html, cause) in [
        ("<div id=root></div>", "blank_page"),
        ("<h1>Application error</h1><a href=/>Try again</a>", "error_page"),
        ("<h1>Planner</h1><p>Loading…</p>", "endless_loading"),
        ("<h1>Planner</h1><div id=root></div><script src=/missing.js></script>", "scripts_failed"),
        (SIGN_IN_FORM, "sign_in_required"),
    ] {
        let server = serve_page(html);
        let (workspace, stdout) =
            run_scenario(&build_scenario(server.url(), json!({ "timeout": "300ms" })), 1);
        let run = workspace.read_json("out/run.json");
        let result = &run["scenarios"][0]["coverage"]["inconclusive"];
        assert_eq!(result["cause"], cause, "{html}");
        assert_eq!(run["summary"]["passed"], false);
        assert!(stdout.contains(result["message"].as_str().unwrap()), "{stdout}");
        assert!(workspace.read("out/junit.xml").contains("type=\"inconclusive\""));
        for report in ["out/report.md", "out/report.html"] {
            let text = workspace.read(report);
            assert!(
                text.contains("the app was not tested") && !text.contains("no bug found"),
                "{text}"
            );
        }
        assert!(
            workspace
                .run_qa(&["report", "out"])
                .assert_exit_code(1)
                .stdout
                .contains("roaming inconclusive")
        );
    }
}

#[test]
fn reports_refused_credentials_as_inconclusive() {
    let server = serve_page(SIGN_IN_FORM);
    let (workspace, _) = run_scenario(&build_scenario(server.url(), build_sign_in()), 3);
    let coverage = &workspace.read_json("out/run.json")["scenarios"][0]["coverage"];
    assert_eq!(coverage["inconclusive"]["cause"], "sign_in_refused");
    assert!(workspace.run_qa(&["history"]).stdout.contains("inconclusive"));
}

#[test]
fn summarizes_untested_areas_and_unanswered_questions() {
    let server = serve_page(
        "<h1>Feedback</h1><form method=post><label>Topic <input name=topic></label><button>Save</button></form>",
    );
    let overrides = json!({
        "disposable": false,
        "areas": ["Feedback validation", "Invoices"],
        "goals": [{ "name": "Read", "expect": "\"Feedback\" is visible", "ask": "What is the discount?" }],
    });
    let (workspace, stdout) = run_scenario(&build_scenario(server.url(), overrides), 0);
    assert!(stdout.contains("not answered: What is the discount?"), "{stdout}");
    let summary = &workspace.read_json("out/run.json")["summary"];
    assert_eq!(
        summary["unanswered"],
        json!([{ "goal": "Read", "question": "What is the discount?" }])
    );
    let reasons = &summary["inconclusive"];
    assert!(reasons[0].as_str().unwrap().ends_with("blocked by the guard"), "{reasons}");
    assert_eq!(reasons[1], "Invoices is inconclusive: not reached");
    for report in ["out/report.md", "out/report.html"] {
        assert!(workspace.read(report).contains("1 question not answered, 2 areas inconclusive"));
    }
    let junit = workspace.read("out/junit.xml");
    assert!(
        junit.contains("Read: What is the discount?")
            && junit.contains("Inconclusive: not reached")
    );
}

#[test]
fn reports_area_with_pending_candidates_as_inconclusive() {
    let server = serve_page(
        "<h1>Toolbox</h1><p id=log></p><script>for (let index = 0; index < 600; index++) {
            const name = [...String(index)].map((digit) => 'bcdfghjklm'[digit]).join('');
            document.write(`<button onclick=\"log.textContent = '${name}'\">Tool ${name}</button>`);
        }</script>",
    );
    let scenario = build_scenario(server.url(), json!({ "explore": "8s", "areas": ["Toolbox"] }));
    let (workspace, _) = run_scenario(&scenario, 0);
    let area = &workspace.read_json("out/run.json")["scenarios"][0]["coverage"]["areas"][0];
    assert!(area["inconclusive"].as_str().unwrap().contains("left untried"), "{area}");
}
