//! Helpers that build flows and store them as a run.

use qa::test_api::{
    output::{OutputCollector, WrittenFiles},
    scenario::Scenario,
    trace::*,
};

use crate::support::Workspace;

pub fn build_locator(part: LocatorPart) -> Locator {
    Locator(vec![part])
}

pub fn build_role_part(role: &str, name: &str) -> LocatorPart {
    LocatorPart::Role { role: role.into(), name: Some(name.into()), exact: true }
}

pub fn build_role_locator(role: &str) -> Locator {
    build_locator(LocatorPart::Role { role: role.into(), name: None, exact: false })
}

pub fn build_button_locator(name: &str) -> Locator {
    build_locator(build_role_part("button", name))
}

pub fn build_label_locator(text: &str) -> Locator {
    build_locator(LocatorPart::Label { text: text.into(), exact: false })
}

pub fn build_text_locator(text: &str) -> Locator {
    build_locator(LocatorPart::Text { text: text.into(), exact: true })
}

pub fn build_css_locator(selector: &str) -> Locator {
    build_locator(LocatorPart::Css { selector: selector.into() })
}

pub fn build_secret_text(variable: &str) -> Text {
    Text(vec![TextSegment::Secret { secret: variable.into() }])
}

pub fn build_action_step(action: Action) -> Step {
    Step::Action(action.into())
}

pub fn build_goto_step(url: &str) -> Step {
    build_action_step(Action::Goto { url: url.into() })
}

pub fn build_click_action(on: Locator) -> RecordedAction {
    Action::Click { on, kind: ClickKind::Single }.into()
}

pub fn build_click_step(on: Locator) -> Step {
    Step::Action(build_click_action(on))
}

pub fn expect_text(on: Locator, text: impl Into<Text>) -> Step {
    Step::Assertion(Assertion::Text {
        on,
        text: text.into(),
        text_match: TextMatch::Exact,
        negated: false,
    })
}

pub fn build_endpoint(method: &str, pattern: &str) -> Endpoint {
    Endpoint { method: method.into(), pattern: pattern.into() }
}

pub fn build_passed_trace<T: Into<String>>(
    name: &str,
    steps: impl IntoIterator<Item = (T, Vec<Step>)>,
) -> Trace {
    let build_group =
        |(title, steps): (T, _)| StepGroup { title: title.into(), phase: StepPhase::Do, steps };
    let flow = Flow { step_groups: steps.into_iter().map(build_group).collect() };
    Trace { flow, ..Trace::new(name, Status::Passed, "") }
}

pub fn build_scenario(name: &str, url: &str) -> Scenario {
    Scenario { name: name.into(), ..Scenario::new(url.parse().unwrap()) }
}

/// Writes the run to `out`, with the workspace's `templates` if it has some.
pub fn store_run<'a>(
    workspace: &Workspace,
    goals: impl IntoIterator<Item = (&'a Scenario, Trace)>,
) -> WrittenFiles {
    let templates = Some(workspace.path("templates")).filter(|directory| directory.exists());
    let mut outputs = OutputCollector::open(&workspace.path("out"), templates.as_deref()).unwrap();
    goals.into_iter().for_each(|(scenario, trace)| outputs.add_goal(scenario, trace, None));
    outputs.finish(false).unwrap()
}

#[track_caller]
pub fn assert_prettier_changes_nothing(workspace: &Workspace) {
    let output = std::process::Command::new("node")
        .arg(crate::support::get_repository_path("node_modules/prettier/bin/prettier.cjs"))
        .args(["--check", "**/*.ts", "package.json"])
        .current_dir(workspace.path("out"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
