//! Specs escape arbitrary text, and their formatting matches Prettier's for any flow.

use fastrand::Rng;
use qa::test_api::trace::*;

use super::builders::*;
use crate::support::Workspace;

const SPECIAL_STRINGS: [&str; 30] = [
    "'",
    "\"",
    "`",
    "\\",
    "$",
    "{",
    "}",
    "${1}",
    "\n",
    "\r",
    "\t",
    "\0",
    "\u{1b}[31m",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{202e}",
    "\u{feff}",
    "*/",
    "//",
    "/",
    "{{ 1 }}",
    "{% if %}",
    "');throw 1;//",
    "\\u0041",
    "é",
    "日本",
    "😀",
    " ",
    "word",
];

fn generate_special_text(rng: &mut Rng) -> String {
    (0..rng.usize(1..8)).map(|_| SPECIAL_STRINGS[rng.usize(..SPECIAL_STRINGS.len())]).collect()
}

/// Runs the steps against a mock page that only records the URLs passed to `goto`.
const RECORDING_TEMPLATE: &str = "import { test } from '@playwright/test';
import { secret } from '../support/secret';
test('notes', async () => {
  const noted = [];
  const page = { goto: (text) => noted.push(text) };
{% for line in declarations %}
{{ line }}
{% endfor %}
{% for step in steps %}
{{ step.code }}
{% endfor %}
  require('fs').writeFileSync('noted.json', JSON.stringify(noted));
});
";

#[test]
fn escapes_arbitrary_text_losslessly() {
    let mut rng = Rng::with_seed(1);
    let (mut steps, mut expected) = (Vec::new(), Vec::new());
    for _ in 0..400 {
        let [one, two, three] = [(); 3].map(|()| generate_special_text(&mut rng));
        expected.extend([one.clone(), format!("{one}{two}PIN{three}")]);
        steps.push(build_goto_step(&one));
        let [one, two, three] = [one, two, three].map(TextSegment::Literal);
        let url = Text(vec![one, two, TextSegment::Secret { secret: "SPEC_PIN".into() }, three]);
        steps.push(build_action_step(Action::Goto { url }));
    }
    let workspace = Workspace::new();
    workspace.write("templates/spec.ts.j2", RECORDING_TEMPLATE);
    let mut scenario = build_scenario(&generate_special_text(&mut rng), "http://127.0.0.1");
    scenario.emulation.locale = Some(SPECIAL_STRINGS.concat());
    store_run(
        &workspace,
        [(&scenario, build_passed_trace(&generate_special_text(&mut rng), [("", steps)]))],
    );
    workspace.run_playwright("out", &[], &[("SPEC_PIN", "PIN")]).assert_exit_code(0);
    assert_eq!(workspace.read_json("out/noted.json"), serde_json::json!(expected));
}

fn generate_text(rng: &mut Rng) -> Text {
    const WORDS: [&str; 8] = ["Add", "to", "cart", "Bob's", "\"new\"", "delivery", "日本語", "299"];
    let max_word_count = if rng.u8(..5) == 0 { 16 } else { 5 };
    let words: Vec<_> =
        (0..rng.usize(1..max_word_count)).map(|_| WORDS[rng.usize(..WORDS.len())]).collect();
    let mut text = Text::from(words.join(" "));
    text.0.extend((rng.u8(..8) == 0).then(|| TextSegment::Variable { variable: UNIQUE.into() }));
    text
}

fn generate_locator(rng: &mut Rng, max_part_count: usize) -> Locator {
    let mut parts = Vec::new();
    for _ in 0..rng.usize(1..=max_part_count) {
        let (text, exact) = (generate_text(rng), rng.bool());
        parts.push(match rng.u8(..4) {
            0 => LocatorPart::Label { text, exact },
            1 => LocatorPart::Role { role: "row".into(), name: None, exact },
            _ => LocatorPart::Role { role: "button".into(), name: Some(text), exact },
        });
        parts.extend(match rng.u8(..10) {
            0 | 1 => Some(LocatorPart::HasText { text: generate_text(rng) }),
            2 if max_part_count > 1 => Some(LocatorPart::Has { inner: generate_locator(rng, 1) }),
            3 => Some(LocatorPart::Nth { index: rng.i32(0..2) }),
            _ => None,
        });
    }
    Locator(parts)
}

fn generate_step(rng: &mut Rng) -> Step {
    let (on, text, negated) = (generate_locator(rng, 2), generate_text(rng), rng.bool());
    let (compare, pattern) = (ComparisonOperator::More, r"Total: ([\d.]+)".to_owned());
    match rng.u8(..15) {
        0 => build_click_step(on),
        1 => build_action_step(Action::Fill { on, value: text }),
        2 => build_action_step(Action::Type { on, value: text }),
        3 => build_action_step(Action::Select { on, options: vec![text; rng.usize(1..3)] }),
        4 => build_action_step(Action::Drag { on, to: generate_locator(rng, 1) }),
        5 => build_action_step(Action::ScrollUntil { on: None, until: on }),
        6 => build_action_step(Action::Remember {
            on,
            variable: "total".into(),
            value: false,
            pattern: Some(pattern),
        }),
        7 => Step::Action(RecordedAction {
            writes: vec![Endpoint { method: "PUT".into(), pattern: text }],
            ..build_click_action(on)
        }),
        8 => Step::Assertion(Assertion::Visible { on }),
        9 => Step::Assertion(Assertion::Text { on, text, text_match: TextMatch::Number, negated }),
        10 => Step::Assertion(Assertion::Value { on, value: text, negated }),
        11 => Step::Assertion(Assertion::Count { on, compare, count: 2 }),
        12 => Step::Assertion(Assertion::Number {
            on,
            pattern,
            decimal_comma: negated,
            compare,
            number: 2.5,
        }),
        13 => Step::Assertion(Assertion::DialogShown { text }),
        _ => Step::Assertion(Assertion::Url { pattern: text, negated }),
    }
}

#[test]
fn prettier_changes_nothing_in_random_flows() {
    let mut rng = Rng::with_seed(2);
    let scenario = build_scenario("Layout", "http://127.0.0.1");
    let goals = (0..20).map(|_| {
        let steps: Vec<_> = (0..30)
            .map(|_| (generate_text(&mut rng).to_string(), vec![generate_step(&mut rng)]))
            .collect();
        (&scenario, build_passed_trace(&generate_text(&mut rng).to_string(), steps))
    });
    let workspace = Workspace::new();
    store_run(&workspace, goals);
    assert_prettier_changes_nothing(&workspace);
}
