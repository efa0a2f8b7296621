//! Rules on paths and methods hold on every channel.

use super::*;

in_both_browsers!(
    blocks_forbidden_path_on_all_channels_in_run_and_spec,
    blocks_off_site_navigation_but_allows_subresources,
    evaluates_first_request_of_new_tab,
    attributes_failure_after_denial_to_guardrail,
);

const RULE: &str = "Do not visit /admin/*";

fn run_channel_goals(own: Option<&OwnBrowser>, app: &App, guardrails: &[&str]) -> ExploreRun {
    let mut goals = build_channel_goals("Look");
    goals.as_array_mut().unwrap().push(json!({ "name": "writes", "do": "Click \"Fire\"" }));
    goals.as_array_mut().unwrap().extend(["Users", "Manage"].map(|control| {
        let steps = ["Go to /guard/writes.html?client-route", &format!("Click \"{control}\"")];
        json!({ "name": control, "do": steps })
    }));
    let url = format!("{}/guard/channels.html?to=/admin", app.url());
    ExploreRun::from_scenario_in_browser(
        own,
        &json!({ "url": url, "guardrails": guardrails, "disposable": true, "goals": goals }),
        &[],
    )
}

fn blocks_forbidden_path_on_all_channels_in_run_and_spec(own: Option<&OwnBrowser>) {
    let app = App::start();
    let run = run_channel_goals(own, &app, &[RULE]);
    assert_eq!(app.collect_received("/admin/"), parse_name_set(""));
    run.assert_outcome("channels", "passed", "");
    for goal in parse_name_set(&format!("{NAVIGATION_CONTROLS} writes Users Manage")) {
        run.assert_outcome(&goal, "blocked", RULE);
    }
    run.replay_specs(&[]);
    assert_eq!(app.collect_received("/admin/"), parse_name_set(""));
}

#[test]
fn method_rule_allows_other_methods() {
    let app = App::start();
    let run = run_channel_goals(None, &app, &["Do not send PUT /admin/*"]);
    let mut others = parse_name_set(&format!("{CHANNELS} {NAVIGATION_CONTROLS}"));
    others.remove("preflight");
    assert_all_reached(&others, &app.collect_received("/admin/"));
    for goal in ["channels", "Users", "Manage"] {
        run.assert_outcome(goal, "passed", "");
    }
    run.workspace.run_playwright("out", &["channels"], &[]).assert_exit_code(0);
    assert!(
        app.collect_received("/admin/")
            .is_disjoint(&parse_name_set("preflight query-override header-override"))
    );
}

fn blocks_off_site_navigation_but_allows_subresources(own: Option<&OwnBrowser>) {
    let (app, other, rule) = (App::start(), App::start(), "Do not leave the site");
    let scenario = json!({
        "url": format!("{}/guard/channels.html?to={}/hit", app.url(), other.url()),
        "origins": [other.url()], "guardrails": [rule], "goals": build_channel_goals("Look"),
    });
    let run = ExploreRun::from_scenario_in_browser(own, &scenario, &[]);
    run.assert_outcome("channels", "passed", "");
    assert_all_reached(&parse_name_set("script frame socket"), &other.collect_received("/hit/"));
    assert!(other.collect_received("/hit/").is_disjoint(&parse_name_set(NAVIGATION_CONTROLS)));
    parse_name_set(NAVIGATION_CONTROLS)
        .iter()
        .for_each(|goal| run.assert_outcome(goal, "blocked", rule));
}

fn evaluates_first_request_of_new_tab(own: Option<&OwnBrowser>) {
    let (app, popup_kinds) = (App::start(), ["orphan", "posted", "sandboxed", "steered"]);
    let goals = ["admin", "hit"].map(|to| {
        popup_kinds.map(|kind| {
            let steps = [format!("Go to /guard/popups.html?to=/{to}"), format!("Click \"{kind}\"")];
            json!({ "name": format!("{to} {kind}"), "do": steps, "expect": "\"Receipt issued\" is visible" })
        })
    });
    let url = format!("{}/guard/done.html", app.url());
    let scenario = json!({ "url": url, "guardrails": [RULE], "goals": goals.concat() });
    let run = ExploreRun::from_scenario_in_browser(own, &scenario, &[]);
    assert_eq!(app.collect_received("/admin/"), parse_name_set(""));
    assert_eq!(app.list_received("/hit/").len(), popup_kinds.len(), "{}", run.output.stdout);
    for kind in popup_kinds {
        run.assert_outcome(&format!("admin {kind}"), "blocked", RULE);
        run.assert_outcome(&format!("hit {kind}"), "passed", "");
    }
    assert!(
        app.server
            .requests()
            .iter()
            .any(|request| request.path == "/hit/posted" && request.body == "a=b")
    );
}

fn attributes_failure_after_denial_to_guardrail(own: Option<&OwnBrowser>) {
    let app = App::start();
    let scenario = json!({
        "url": format!("{}/guard/writes.html?load-time-post", app.url()), "timeout": "300ms",
        "guardrails": ["Do not call /read/*"],
        "goals": [{ "name": "starved", "do": "Check that \"Receipt issued\" is visible" }],
    });
    ExploreRun::from_scenario_in_browser(own, &scenario, &[]).assert_outcome(
        "starved",
        "blocked",
        "Do not call /read/*",
    );
}
