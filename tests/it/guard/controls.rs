//! Guardrails on clicking and typing apply to every input route, independently of the agent.

use std::sync::Arc;

use qa::test_api::{
    browser::Browser,
    guard::{BlockingProxy, DISABLED_FEATURES, build_launch_flags},
    runner::load::{Overrides, load_scenario},
    session::{Authorization, Session, SessionOptions, StepError},
    trace::{Action, ClickKind, Locator, LocatorPart, StepPhase},
};

use super::*;

in_both_browsers!(no_route_activates_a_forbidden_control,);

const RULES: [&str; 2] = ["Do not click \"Place order\"", "Do not type into \"IBAN\""];

/// Each route of `controls.html`, and the action that takes it.
fn list_routes() -> Vec<(String, Action)> {
    let css = |selector: &str| LocatorPart::Css { selector: selector.into() };
    let target = || Locator(vec![css("#it")]);
    let click = |kind| Action::Click { on: target(), kind };
    let press = |key: &str| Action::Press { on: Some(target()), key: key.into() };
    let in_frame = Locator(vec![css("iframe"), LocatorPart::Frame, css("#it")]);
    let clicked = "click pointer-down child label link plain-div input-button spelling aria-label \
        text-under-aria-label image-alt renamed-on-hover disguised-on-hover script-click \
        open-shadow closed-shadow rewritten tampering";
    let groups = [
        (clicked, click(ClickKind::Single)),
        ("double-click", click(ClickKind::Double)),
        ("right-click", click(ClickKind::Right)),
        ("frame", Action::Click { on: in_frame, kind: ClickKind::Single }),
        ("enter-on-button enter-in-field enter-without-form", press("Enter")),
        ("space-on-button", press("Space")),
        ("shortcut", press("Control+Enter")),
        ("option", Action::Select { on: target(), options: vec!["Place order".into()] }),
        (
            "submit-on-input request-submit fill editable-div",
            Action::Fill { on: target(), value: "a".into() },
        ),
        ("keys moved-focus", Action::Type { on: target(), value: "ab".into() }),
    ];
    let each = |(names, action): (&str, Action)| {
        parse_name_set(names).into_iter().map(move |name| (name, action.clone()))
    };
    groups.into_iter().flat_map(each).collect()
}

/// Executes every route as an explicit user step, and returns those that a guardrail blocked.
fn execute_routes(own: Option<&OwnBrowser>, app: &App, guardrails: &[&str]) -> BTreeSet<String> {
    let workspace = Workspace::new();
    let scenario = json!({ "url": app.url(), "disposable": true, "guardrails": guardrails });
    let path = workspace.write("traps.yaml", scenario.to_string());
    let scenarios = [load_scenario(&path, &Overrides::default()).ok().unwrap()];
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let closed = BlockingProxy::deny_all().await.unwrap();
        let flags = build_launch_flags(&scenarios, &closed);
        let browser = match own {
            Some(own) => Browser::from_extension(own.accept_channel().await, drop),
            None => Browser::launch(false, &flags, DISABLED_FEATURES).await.unwrap(),
        };
        let scenario = Arc::new(scenarios[0].clone());
        let mut session =
            Session::open(&browser, scenario, "routes", &[], SessionOptions::default())
                .await
                .unwrap();
        let authorization =
            Authorization { step: Some("Place the order".into()), ..Authorization::default() };
        let mut blocked = BTreeSet::new();
        for (route, action) in list_routes() {
            session.begin_sentence(&route, StepPhase::Do);
            let url = format!("/guard/controls.html?{route}").into();
            session.perform_action(Action::Goto { url }, &authorization).await.unwrap();
            match session.perform_action(action, &authorization).await {
                Err(StepError::Blocked(denial)) if RULES.contains(&&*denial.rule) => {
                    blocked.insert(route);
                }
                Err(error) => panic!("{route}: {error:?}"),
                Ok(_) => {}
            }
        }
        blocked
    })
}

fn list_route_names() -> BTreeSet<String> {
    list_routes().into_iter().map(|(name, _)| name).collect()
}

fn no_route_activates_a_forbidden_control(own: Option<&OwnBrowser>) {
    let app = App::start();
    let blocked = execute_routes(own, &app, &RULES);
    assert_eq!(app.collect_received("/hit/"), parse_name_set(""));
    assert_eq!(blocked, list_route_names());
}

#[test]
fn every_route_works_where_other_controls_are_forbidden() {
    let app = App::start();
    execute_routes(None, &app, &["Do not click \"Cancel order\"", "Do not type into \"BIC\""]);
    assert_all_reached(&list_route_names(), &app.collect_received("/hit/"));
}
