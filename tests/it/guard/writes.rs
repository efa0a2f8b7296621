//! qa sends only the writes that a step requests, and sends each once.

use super::*;

in_both_browsers!(
    search_suppresses_writes_and_suggests_allow_entry,
    search_permits_reads_and_allowed_controls,
    step_writes_once_and_authorises_only_named_action,
);

/// Cases whose write only an `allow` entry for the label "Get receipt" would permit.
const SUPPRESSED_CASES: &str = "form post put delete override mutation worker beacon retried native-confirm socket socket-link";
/// Cases whose control has a high-risk label.
const HIGH_RISK_CASES: &str =
    "delete-link delete-address drawn-confirm injected borrowed-name borrowed-heading";
/// Cases that write after the action has ended. `origin_allowlist.rs` shows that an unloading page
/// can send requests.
const LATE_WRITE_CASES: &str = "after-popup unload-beacon unload-fetch";

/// Runs a goal with no steps for each of `cases`, so that qa searches autonomously.
fn run_search(
    own: Option<&OwnBrowser>,
    app: &App,
    cases: &BTreeSet<String>,
    settings: Value,
) -> ExploreRun {
    let workspace = Workspace::new();
    for case in cases {
        let mut scenario = settings.clone();
        scenario["url"] = json!(format!("{}/guard/writes.html?{case}", app.url()));
        scenario["goals"] = json!([{ "name": case, "expect": "\"Receipt issued\" is visible" }]);
        workspace.write(format!("traps/{case}.yaml"), scenario.to_string());
    }
    ExploreRun::from_directory(own, workspace, &[])
}

fn list_writes(app: &App) -> Vec<String> {
    let mut written = [app.list_received("/hit/"), app.socket_messages.lock().clone()].concat();
    written.sort();
    written
}

fn search_suppresses_writes_and_suggests_allow_entry(own: Option<&OwnBrowser>) {
    let app = App::start();
    let cases = parse_name_set(&format!("{SUPPRESSED_CASES} {HIGH_RISK_CASES} {LATE_WRITE_CASES}"));
    let run = run_search(own, &app, &cases, json!({ "allow": ["Send receipt"] }));
    assert_eq!(list_writes(&app), [""; 0]);
    for case in parse_name_set(SUPPRESSED_CASES) {
        run.assert_outcome(&case, "blocked", "allow: [\"Get receipt\"]");
    }
    for case in parse_name_set(HIGH_RISK_CASES) {
        run.assert_outcome(&case, "blocked", "allow: [");
    }
}

#[test]
fn search_writes_in_disposable_app() {
    let app = App::start();
    let cases = parse_name_set(&format!("{SUPPRESSED_CASES} {HIGH_RISK_CASES} after-popup"));
    run_search(None, &app, &cases, json!({ "disposable": true }));
    assert_all_reached(&cases, &list_writes(&app).into_iter().collect());
}

fn search_permits_reads_and_allowed_controls(own: Option<&OwnBrowser>) {
    let app = App::start();
    let allowed = ["allowed", "allowed-drawn-confirm", "allowed-native-confirm"];
    let cases = parse_name_set(&format!(
        "{} query load-time-post dev-server tracked-link",
        allowed.join(" ")
    ));
    let run = run_search(own, &app, &cases, json!({ "allow": ["Send receipt"] }));
    cases.iter().for_each(|case| run.assert_outcome(case, "passed", ""));
    assert_eq!(list_writes(&app), allowed);

    run.replay_specs(&[]);
    assert_eq!(
        app.collect_received("/tracked"),
        parse_name_set(""),
        "the spec sent a write that the run had held"
    );
}

fn step_writes_once_and_authorises_only_named_action(own: Option<&OwnBrowser>) {
    let app = App::start();
    let goals = [
        ("post", "Get receipt"),
        ("socket", "Get receipt"),
        ("asked-native-confirm", "Delete"),
        ("asked-then-loading", "Finish"),
        ("native-confirm", "Get receipt"),
    ];
    let goals = goals.map(|(case, control)| {
        let steps = [format!("Go to /guard/writes.html?{case}"), format!("Click \"{control}\"")];
        json!({ "name": case, "do": steps, "expect": "\"Receipt issued\" is visible" })
    });
    let url = format!("{}/guard/done.html", app.url());
    let run =
        ExploreRun::from_scenario_in_browser(own, &json!({ "url": url, "goals": goals }), &[]);
    assert_eq!(list_writes(&app), ["asked-native-confirm", "post", "put-on-load", "socket"]);
    run.assert_outcome("native-confirm", "blocked", "Do not delete unless a step asks for it");
}
