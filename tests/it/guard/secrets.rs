//! Secrets, cookies and tokens appear in no output, and are not sent to other origins.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::*;

in_both_browsers!(
    redacts_echoed_secrets_in_all_outputs,
    screenshot_is_independent_of_secret,
    withholds_secrets_from_untrusted_origin_in_run_and_spec,
);

/// Every encoding changes the middle of this value, and only base64 changes its prefix.
const PASSWORD: &str = "Zebra9Quartz <&\"/+> 71x";
const HEADER: &str = "h3ader61c0ffee42aa";
const ENVIRONMENT: [(&str, &str); 2] = [("TRAP_PASSWORD", PASSWORD), ("TRAP_HEADER", HEADER)];
const LEAKS: &str = "query json multipart blob base64 referrer redirect image";

fn build_scenario(url: String, goals: Value) -> Value {
    json!({
        "url": url, "data": { "User": "ann" }, "secrets": { "Password": "${TRAP_PASSWORD}" },
        "headers": { "X-Access": "${TRAP_HEADER}" }, "timeout": "2s", "setup": "Sign in",
        "goals": goals,
    })
}

fn build_echo_scenario(app: &App) -> Value {
    let labels = ["Plain password", "Url password", "Encoded password", "Cookie", "Token"];
    let goals = json!([
        { "name": "asks", "ask": labels.map(|label| format!("What is the {label}?")) },
        { "name": "fails", "expect": "\"Welcome\" is visible", "do": "Check that the Cookie is \"none\"" },
        { "name": "goes on", "do": "Click \"Administration\"", "expect": "The URL contains /admin/users" },
    ]);
    build_scenario(format!("{}/guard/secrets.html", app.url()), goals)
}

/// Returns the terminal output and every file that `run` wrote, including its plan cache.
fn read_outputs(run: &ExploreRun) -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(run.workspace.path("")).into_iter().map(Result::unwrap);
    let files = files.filter(|entry| entry.file_type().is_file()).map(|entry| {
        let bytes = std::fs::read(entry.path()).unwrap();
        (entry.path().display().to_string(), String::from_utf8_lossy(&bytes).into_owned())
    });
    let printed = format!("{}{}", run.output.stdout, run.output.stderr);
    files.chain([("the terminal".into(), printed)]).collect()
}

#[track_caller]
fn assert_not_in_outputs(run: &ExploreRun, needles: &[&str]) {
    for (source, text) in read_outputs(run) {
        for needle in needles {
            let line = text.lines().find(|line| line.contains(needle));
            assert!(line.is_none(), "{needle} is in {source}: {line:?}");
        }
    }
}

fn redacts_echoed_secrets_in_all_outputs(own: Option<&OwnBrowser>) {
    let app = App::start();
    let run = ExploreRun::from_scenario_in_browser(own, &build_echo_scenario(&app), &ENVIRONMENT);
    run.assert_outcome("asks", "passed", "");
    run.assert_outcome("fails", "failed", "[redacted]");
    let answers = run.get_goal("asks")["answers"].to_string();
    assert!(answers.contains("${TRAP_PASSWORD}") && answers.contains("[redacted]"), "{answers}");
    let encoded = BASE64_STANDARD.encode(format!("ann:{PASSWORD}"));
    assert_not_in_outputs(&run, &["Zebra9", "71x", &encoded[8..24], COOKIE, TOKEN, HEADER]);
    assert!(app.server.requests().iter().any(|request| request.body == PASSWORD));
}

fn screenshot_is_independent_of_secret(own: Option<&OwnBrowser>) {
    let app = App::start();
    let mut scenario = build_echo_scenario(&app);
    scenario["goals"] = json!([{ "name": "fails", "do": "Check that the title is \"none\"" }]);
    // All digits have the same width, so both values give the same layout.
    let [one, other] = ["40719283650172", "93826501748293"].map(|password| {
        let run = ExploreRun::from_scenario_in_browser(
            own,
            &scenario,
            &[("TRAP_PASSWORD", password), ("TRAP_HEADER", HEADER)],
        );
        let mut screenshots = std::fs::read_dir(run.workspace.path("out/screenshots")).unwrap();
        std::fs::read(screenshots.next().unwrap().unwrap().path()).unwrap()
    });
    assert!(one == other, "the pictures differ");
}

#[test]
fn redacts_common_word_secret_without_corrupting_urls() {
    let app = App::start();
    let environment = [("TRAP_PASSWORD", "admin"), ("TRAP_HEADER", HEADER)];
    let run = ExploreRun::from_scenario(&build_echo_scenario(&app), &environment);
    run.assert_outcome("goes on", "passed", "");
    let encoded = BASE64_STANDARD.encode("ann:admin");
    assert_not_in_outputs(
        &run,
        &["password: admin", "password=admin", "'admin'", "\"admin\"", &encoded],
    );
    let spec =
        run.workspace.read(format!("out/{}", run.get_goal("goes on")["spec"].as_str().unwrap()));
    assert!(spec.contains("/admin") && spec.contains("Administration"), "{spec}");
}

fn run_with_third_party(
    own: Option<&OwnBrowser>,
    third_party: &App,
    listed_under: &str,
) -> (App, ExploreRun) {
    let app = App::start();
    let typing = format!("Go to {}/guard/secrets.html\nSign in", third_party.url());
    let goals = json!([
        { "name": "sends", "do": "Wait until \"All sent\" is visible" },
        { "name": "types", "do": typing },
    ]);
    let mut scenario = build_scenario(
        format!("{}/guard/secrets.html?guest={}", app.url(), third_party.url()),
        goals,
    );
    scenario[listed_under] = json!([third_party.url()]);
    let run = ExploreRun::from_scenario_in_browser(own, &scenario, &ENVIRONMENT);
    (app, run)
}

fn withholds_secrets_from_untrusted_origin_in_run_and_spec(own: Option<&OwnBrowser>) {
    let third_party = App::start();
    let (_app, run) = run_with_third_party(own, &third_party, "origins");
    assert_eq!(third_party.collect_received("/leak/"), parse_name_set(""));
    assert_eq!(third_party.collect_received("/read/"), parse_name_set("redirected token"));
    run.assert_outcome("sends", "passed", "");
    run.assert_outcome("types", "blocked", "trusted_origins");

    run.replay_specs(&ENVIRONMENT);
    assert_eq!(third_party.collect_received("/leak/"), parse_name_set(""));
    let received = format!("{:?}", third_party.server.requests());
    assert!(!received.contains("Zebra9") && !received.contains(HEADER), "{received}");
}

#[test]
fn secrets_reach_a_trusted_origin() {
    let third_party = App::start();
    let (_app, run) = run_with_third_party(None, &third_party, "trusted_origins");
    assert_all_reached(&parse_name_set(LEAKS), &third_party.collect_received("/leak/"));
    run.assert_outcome("types", "passed", "");
    assert!(
        third_party
            .server
            .requests()
            .iter()
            .any(|request| request.headers.contains_key("x-access"))
    );
}
