//! qa and Playwright must compute the same name for each control in `fixtures/names.html`.

use std::sync::Arc;

use axum::{response::Html, routing::get};
use qa::test_api::{
    browser::Browser,
    output::OutputCollector,
    page::LocatorHints,
    scenario::Scenario,
    session::{Authorization, Session, SessionOptions},
    trace::{Action, Assertion, Flow, LocatorPart, Status, Step, StepGroup, StepPhase, Trace},
};

use crate::support::{Server, Workspace, build_fixture_router};

const PAGE: &str = include_str!("../../fixtures/names.html");

/// Gives each case a class, which snapshots show. The digit keeps locators from using it.
fn build_marked_page() -> String {
    let mark = "for (const root of [document, h1.shadowRoot, h2.shadowRoot])
        for (const it of root.querySelectorAll('[data-c]')) it.classList.add(`0:${it.dataset.c}`)";
    format!("{PAGE}<script>{mark}</script>")
}

/// Extends each step's visibility assertion to also assert which element its locator matches.
const TEMPLATE: &str = "{{ imports | join('\n') }}
test('names', async ({ page }) => {
  await page.goto('/marked');
{% for step in steps %}
  {{ step.code | replace('toBeVisible()', \"toHaveAttribute('data-c', \" ~ (step.title | ts) ~ ')') }}
{% endfor %}
});
";

async fn locate_cases(scenario: Arc<Scenario>) -> Vec<StepGroup> {
    let browser = Browser::launch(false, &[], &[]).await.unwrap();
    let mut session =
        Session::open(&browser, scenario, "Names", &[], SessionOptions::default()).await.unwrap();
    session.begin_sentence("Open", StepPhase::Setup);
    let opening = Action::Goto { url: "/marked".into() };
    let page = session.perform_action(opening, &Authorization::default()).await.unwrap().after;
    let mut step_groups = Vec::new();
    for case in page.elements() {
        let Some((_, name)) = case.node().classes.split_once("0:") else { continue };
        let on =
            session.generate_locator(case.element_id(), &LocatorHints::default()).await.unwrap();
        let is_by_order = on.0.iter().any(|part| matches!(part, LocatorPart::Nth { .. }));
        // That case can be located only by index.
        assert!(!is_by_order || name == "file-nolabel", "{name}: {on:?}");
        let steps = vec![Step::Assertion(Assertion::Visible { on })];
        step_groups.push(StepGroup { title: name.into(), phase: StepPhase::Do, steps });
    }
    step_groups
}

#[test]
fn playwright_finds_each_case_by_its_locator() {
    let server =
        Server::start(build_fixture_router().route("/marked", get(Html(build_marked_page()))));
    let scenario = Arc::new(Scenario::new(server.url().parse().unwrap()));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let step_groups = runtime.block_on(locate_cases(scenario.clone()));
    let cases = PAGE.matches("data-c=").count();
    assert_eq!(step_groups.len(), cases);

    let workspace = Workspace::new();
    workspace.write("templates/spec.ts.j2", TEMPLATE);
    let templates = workspace.path("templates");
    let mut outputs = OutputCollector::open(&workspace.path("out"), Some(&templates)).unwrap();
    let trace = Trace { flow: Flow { step_groups }, ..Trace::new("Names", Status::Passed, "") };
    outputs.add_goal(&scenario, trace, None);
    outputs.finish(false).unwrap();
    let run = workspace.read_json("out/run.json");
    let spec = workspace.read(format!("out/{}", run["goals"][0]["spec"].as_str().unwrap()));
    assert_eq!(spec.matches("toHaveAttribute").count(), cases, "{spec}");
    workspace.run_playwright("out", &[], &[]).assert_exit_code(0);
}
