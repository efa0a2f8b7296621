//! The spec file of one goal, feature or bug.

use anyhow::bail;
use serde::Serialize;
use serde_json::json;

use super::{
    ProjectSettings, Templates,
    js::{self, build_atom, build_object, build_string},
    rules::build_guard_rules,
    scope::SpecScope,
    suppressed_writes::SuppressedWrites,
};
use crate::{
    guard::escape_for_terminal,
    scenario::RequestPattern,
    text::truncate::{take_chars, truncate_bytes},
    trace::{Action, Step, StepGroup, StepPhase, Trace},
};

/// The maximum length of a comment, in characters. The report has the full text.
const MAX_COMMENT_LENGTH: usize = 200;

/// The input for rendering one spec.
pub struct SpecPlan<'a> {
    pub path: &'a str,
    pub trace: &'a Trace,
    /// A goal's own guardrails on requests.
    pub forbidden: &'a [RequestPattern],
    pub bug: Option<SpecBug<'a>>,
}

/// The bug that makes a flow's last step fail.
pub struct SpecBug<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub expected: &'a str,
    pub actual: &'a str,
    pub accepted: bool,
}

pub struct Spec {
    pub code: String,
    pub uses_secrets: bool,
    pub uses_helpers: bool,
    pub uses_content: bool,
    pub uses_guard: bool,
}

#[derive(Serialize)]
struct StepView {
    title: String,
    phase: StepPhase,
    code: String,
    /// Its code returns whether the test continues.
    may_end: bool,
}

pub fn render_spec(
    templates: &Templates,
    scenario: &str,
    settings: &ProjectSettings,
    SpecPlan { trace, forbidden, bug, .. }: &SpecPlan,
) -> anyhow::Result<Spec> {
    let mut scope = SpecScope::default();
    scope.suppressed_writes = SuppressedWrites::new(&trace.suppressed_writes);
    let step_groups = trace.flow.step_groups.iter().filter(|group| !group.steps.is_empty());
    let mut steps: Vec<StepView> =
        step_groups.map(|group| render_step(&mut scope, group, bug.is_some())).collect();
    remove_unused_tabs(&mut scope, &mut steps);
    let rules = build_guard_rules(&mut scope, settings, forbidden);
    if let Some(variable) = scope.undefined_variables.first() {
        bail!("the flow uses {{{{{variable}}}}} before any step remembers it");
    }

    let uses_guard = !rules.is_empty();
    let options =
        build_object([("serviceWorkers", build_string("block")), ("rules", build_object(rules))]);
    let mut playwright = Vec::new();
    playwright.extend(scope.has_assertions.then_some("expect"));
    playwright.extend((!uses_guard).then_some("test"));
    playwright.extend((!scope.tabs.is_empty()).then_some("type Page"));
    let guard = [scope.uses_let_through.then_some("letThrough"), uses_guard.then_some("test")];
    let guard = guard.into_iter().flatten().collect();
    let modules = [
        (playwright, "@playwright/test"),
        (scope.content_helpers.iter().copied().collect(), "../support/content"),
        (guard, "../support/guard"),
        (scope.helpers.iter().copied().collect(), "../support/helpers"),
        (Vec::from_iter(scope.uses_secrets().then_some("secret")), "../support/secret"),
    ];
    let imports = modules.iter().filter(|(names, _)| !names.is_empty());
    let fixtures = if scope.uses_context { &["page", "context"][..] } else { &["page"] };
    let expected = bug.as_ref().and_then(|bug| bug.expected.lines().next());
    let name =
        format_title(expected.map_or(&trace.name, |line| line.trim_end_matches('.')), "test");
    let tags = [bug.is_some().then_some("@bug"), trace.flow.has_writes().then_some("@writes")];
    let tags: Vec<&str> = tags.into_iter().flatten().collect();
    let context = json!({
        "opening": format_test_header(&name, &tags, fixtures),
        "bug": bug.as_ref().map(|bug| json!({
            "id": format_comment(bug.id),
            "title": format_comment(bug.title),
            "actual": format_comment(bug.actual),
            "accepted": bug.accepted,
        })),
        "name": name,
        "scenario": scenario,
        "writes": trace.flow.has_writes(),
        "imports": imports.map(|(names, from)| format_import(names, from)).collect::<Vec<_>>(),
        "options": uses_guard.then(|| build_atom("test").call_method("use", [options]).format_statement("", 0)),
        "fixtures": fixtures.join(", "),
        "declarations": scope.declarations,
        "asserts": scope.has_assertions,
        "steps": steps,
    });
    Ok(Spec {
        code: templates.render("spec.ts.j2", &context)?,
        uses_secrets: scope.uses_secrets(),
        uses_helpers: !scope.helpers.is_empty(),
        uses_content: !scope.content_helpers.is_empty(),
        uses_guard,
    })
}

/// Renders only the statements of `flow`, for a diff of two flows.
pub fn render_statements(flow: &crate::trace::Flow) -> String {
    let mut scope = SpecScope::default();
    let code: Vec<_> =
        flow.step_groups.iter().map(|group| render_step(&mut scope, group, false).code).collect();
    code.iter().flat_map(|step_code| step_code.lines()).map(|line| format!("{line}\n")).collect()
}

fn render_step(scope: &mut SpecScope, group: &StepGroup, is_bug: bool) -> StepView {
    for (index, step) in group.steps.iter().enumerate() {
        let settles = matches!(group.steps.get(index + 1), Some(Step::Action(next)) if next.action == Action::Settle);
        match step {
            Step::Action(act) => {
                scope.emit_recorded_action(act, settles && (is_bug || !act.writes_succeeded))
            }
            Step::Assertion(check) => scope.emit_assertion(check),
        }
    }
    let may_end = matches!(group.steps.last(), Some(Step::Action(act)) if matches!(act.action, Action::EndUnless { .. }));
    StepView {
        title: format_title(&group.title, "step"),
        phase: group.phase,
        code: scope.end_step(),
        may_end,
    }
}

/// Removes unused tab variables. A flow may end by opening a tab, and linters reject a variable
/// that is never read.
fn remove_unused_tabs(scope: &mut SpecScope, steps: &mut [StepView]) {
    scope.tabs.retain(|_, name| {
        let is_used =
            steps.iter().map(|step| step.code.matches(&**name).count()).sum::<usize>() > 1;
        if !is_used {
            scope.declarations.retain(|line| !line.trim().starts_with(&format!("let {name}:")));
            let assignment = format!("{name} = ");
            steps.iter_mut().for_each(|step| step.code = step.code.replace(&assignment, ""));
        }
        is_used
    });
}

/// Formats `text` as a one-line title. Linters reject a title whose first word is `function`,
/// so such a title is quoted.
fn format_title(text: &str, function: &str) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character == '\u{feff}');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    match words.as_slice() {
        [] => "Untitled".into(),
        [first, ..] if first.eq_ignore_ascii_case(function) => format!("“{}”", words.join(" ")),
        _ => words.join(" "),
    }
}

/// Formats `text` for the rest of a `//` line.
fn format_comment(text: &str) -> String {
    let text = escape_for_terminal(text);
    let is_space = |character: char| {
        character.is_whitespace() || "\u{180e}\u{200b}\u{feff}".contains(character)
    };
    let line = text.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    truncate_bytes(&line, take_chars(&line, MAX_COMMENT_LENGTH).len())
}

/// Formats the `test` call up to its body. A long call has its `tags` in the title, as Prettier
/// would otherwise indent the body.
fn format_test_header(name: &str, tags: &[&str], fixtures: &[&str]) -> String {
    let line =
        |heading: &str| format!("test({heading}, async ({{ {} }}) => {{", fixtures.join(", "));
    let tag = match tags {
        [tag] => js::quote_string(tag),
        _ => format!("['{}']", tags.join("', '")),
    };
    let tagged = line(&format!("{}, {{ tag: {tag} }}", js::quote_string(name)));
    if !tags.is_empty() && js::fits_on_line(&tagged) {
        return tagged;
    }
    let title = js::quote_string(&[&[name], tags].concat().join(" "));
    if js::fits_on_line(&line(&title)) {
        return line(&title);
    }
    format!("test({title}, async ({{\n  {},\n}}) => {{", fixtures.join(",\n  "))
}

fn format_import(names: &[&str], from: &str) -> String {
    let from = js::quote_string(from);
    let line = format!("import {{ {} }} from {from};", names.join(", "));
    if js::fits_on_line(&line) {
        return line;
    }
    format!("import {{\n  {},\n}} from {from};", names.join(",\n  "))
}
