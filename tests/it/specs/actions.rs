//! Flows with every action, for `fixtures/spec-actions.html`.

use qa::test_api::trace::*;

use super::builders::*;

fn expect_output(text: impl Into<Text>) -> Step {
    expect_text(build_role_locator("status"), text)
}

fn build_open_step() -> (&'static str, Vec<Step>) {
    ("Open the page", vec![build_goto_step("/spec-actions.html")])
}

fn expect_url(pattern: &str) -> Step {
    Step::Assertion(Assertion::Url { pattern: pattern.into(), negated: false })
}

fn build_variable_segment(name: &str) -> TextSegment {
    TextSegment::Variable { variable: name.into() }
}

pub fn build_all_traces() -> Vec<Trace> {
    vec![
        build_pointer_trace(),
        build_fields_trace(),
        build_dialogs_trace(),
        build_tabs_trace(),
        build_values_trace(),
    ]
}

fn build_pointer_trace() -> Trace {
    let press = |kind| build_action_step(Action::Click { on: build_button_locator("Press"), kind });
    let logo = build_locator(LocatorPart::AltText { text: "Logo".into(), exact: true });
    let buy = |row: LocatorPart| {
        build_click_step(
            build_role_locator("listitem").then(row).then(build_role_part("button", "Buy")),
        )
    };
    let milk = build_css_locator("li")
        .then(LocatorPart::HasText { text: "Milk".into() })
        .then(LocatorPart::Visible);
    let in_stock = build_role_locator("listitem")
        .then(LocatorPart::HasNot { inner: build_text_locator("sold out") });
    let frame = build_locator(LocatorPart::Title { text: "Payment".into(), exact: false })
        .then(LocatorPart::Frame);
    let scroll = |on, until| build_action_step(Action::ScrollUntil { on, until });
    build_passed_trace(
        "Test the pointer",
        [
            build_open_step(),
            ("Click", vec![press(ClickKind::Single), expect_output("clicked")]),
            ("Double-click", vec![press(ClickKind::Double), expect_output("double")]),
            ("Right-click", vec![press(ClickKind::Right), expect_output("right")]),
            (
                "Hover",
                vec![build_action_step(Action::Hover { on: logo }), expect_output("hovered")],
            ),
            (
                "Drag",
                vec![
                    build_action_step(Action::Drag {
                        on: build_text_locator("Card"),
                        to: build_text_locator("Bin"),
                    }),
                    expect_output("dropped"),
                ],
            ),
            (
                "By content",
                vec![
                    buy(LocatorPart::Has { inner: build_text_locator("sold out") }),
                    expect_output("coffee"),
                ],
            ),
            ("The first", vec![buy(LocatorPart::Nth { index: 0 }), expect_output("tea")]),
            ("The last", vec![buy(LocatorPart::Nth { index: -1 }), expect_output("milk")]),
            (
                "In a frame",
                vec![
                    build_click_step(frame.then(build_role_part("button", "Inside"))),
                    expect_output("framed"),
                ],
            ),
            ("The visible one", vec![expect_text(milk, "Milk Buy")]),
            (
                "The second in stock",
                vec![expect_text(in_stock.then(LocatorPart::Nth { index: 1 }), "Milk Buy")],
            ),
            (
                "Step down the box",
                vec![scroll(Some(build_css_locator("#box")), build_text_locator("Last row"))],
            ),
            ("Scroll the page", vec![scroll(None, build_text_locator("The end"))]),
            (
                "Start again",
                vec![
                    build_goto_step("/spec-actions.html?again"),
                    expect_text(build_css_locator("#end"), "More"),
                ],
            ),
            (
                "Scroll to the end",
                vec![
                    build_action_step(Action::ScrollIntoView { on: build_css_locator("#end") }),
                    expect_text(build_css_locator("#end"), "The end"),
                ],
            ),
        ],
    )
}

fn build_fields_trace() -> Trace {
    let code = build_locator(LocatorPart::Placeholder { text: "Code".into(), exact: true });
    let sizes = build_locator(LocatorPart::Title { text: "Sizes".into(), exact: true });
    let choose = |labels: &[&str]| {
        let options: Vec<Text> = labels.iter().map(Text::from).collect();
        let select = Action::Select { on: sizes.clone(), options: options.clone() };
        vec![
            build_action_step(select),
            Step::Assertion(Assertion::Selected { on: sizes.clone(), options }),
        ]
    };
    let set = |name, checked: bool| {
        let is_set = Assertion::State {
            on: build_label_locator(name),
            state: AssertedState::Checked,
            negated: !checked,
        };
        vec![
            build_action_step(Action::SetChecked { on: build_label_locator(name), checked }),
            Step::Assertion(is_set),
        ]
    };
    let press = |on, key: &str| build_action_step(Action::Press { on, key: key.into() });
    let upload = |on, files: &[&str], chooser| {
        build_action_step(Action::Upload {
            on,
            files: files.iter().map(|file| file.to_string()).collect(),
            chooser,
        })
    };
    let input = build_locator(LocatorPart::TestId { id: "files".into() });
    let download = |link, name: &str| {
        Step::Action(RecordedAction {
            download: Some(name.into()),
            ..build_click_action(build_locator(build_role_part("link", link)))
        })
    };
    let report = RecordedAction::from(Action::Goto { url: "/report.bin".into() });
    build_passed_trace(
        "Fields and files",
        [
            build_open_step(),
            (
                "Type",
                vec![
                    build_action_step(Action::Type { on: code, value: "new".into() }),
                    expect_output("keys new"),
                ],
            ),
            ("Select one by its label", choose(&["Small"])),
            ("Select two", choose(&["Medium", "Large"])),
            ("Check", set("Gift", true)),
            ("Uncheck", set("Newsletter", false)),
            (
                "Press in a field",
                vec![press(Some(build_label_locator("Note")), "Enter"), expect_output("entered")],
            ),
            ("Press anywhere", vec![press(None, "Escape"), expect_output("escaped")]),
            (
                "Upload two files of one name",
                vec![
                    upload(input, &["a.txt", "old/a.txt"], false),
                    expect_output("got a.txt:1 a.txt:3"),
                ],
            ),
            (
                "Choose",
                vec![
                    upload(build_button_locator("Choose"), &["a.txt"], true),
                    expect_output("chose a.txt:1"),
                ],
            ),
            ("Download", vec![download("Notes", "notes.txt")]),
            ("Download a dated file", vec![download("Export", "export-1700000000000.txt")]),
            (
                "Open a file",
                vec![Step::Action(RecordedAction {
                    download: Some("report.bin".into()),
                    ..report
                })],
            ),
        ],
    )
}

fn build_dialogs_trace() -> Trace {
    let dialog = |kind: &str, message: &str, accepted, reply: Option<&str>| Dialog {
        kind: kind.into(),
        message: message.into(),
        accepted,
        reply: reply.map(Text::from),
    };
    let answer = |name, dialogs| {
        Step::Action(RecordedAction { dialogs, ..build_click_action(build_button_locator(name)) })
    };
    let remove = |accepted| {
        let question = dialog("confirm", "Remove 12 items?", accepted, None);
        answer("Remove", vec![dialog("alert", "Careful", true, None), question])
    };
    let rename = answer("Rename", vec![dialog("prompt", "Name?", true, Some("Ada"))]);
    build_passed_trace(
        "Dialogs",
        [
            build_open_step(),
            ("Accept", vec![remove(true), expect_output("removed")]),
            ("Dismiss", vec![remove(false), expect_output("kept")]),
            ("Reply", vec![rename, expect_output("named Ada")]),
        ],
    )
}

fn build_tabs_trace() -> Trace {
    let (here, there) = (|| expect_url("/spec-actions.html"), || expect_url("/spec-checks.html"));
    let new_tab = RecordedAction {
        opens_tab: true,
        ..build_click_action(build_locator(build_role_part("link", "New tab")))
    };
    let switch = |index| build_action_step(Action::SwitchTab { index });
    build_passed_trace(
        "History and tabs",
        [
            build_open_step(),
            (
                "Reload",
                vec![
                    build_click_step(build_button_locator("Press")),
                    build_action_step(Action::Reload),
                    expect_output("ready"),
                ],
            ),
            (
                "Follow a link",
                vec![build_click_step(build_locator(build_role_part("link", "Checks"))), there()],
            ),
            ("Go back", vec![build_action_step(Action::Back), here()]),
            (
                "Go forward",
                vec![build_action_step(Action::Forward), there(), build_action_step(Action::Back)],
            ),
            ("Open a tab", vec![Step::Action(new_tab), there()]),
            ("Switch", vec![switch(0), here(), switch(1), there()]),
            ("Close it", vec![build_action_step(Action::CloseTab { then: 0 }), here()]),
            (
                "Find a tab that came late",
                vec![
                    build_click_step(build_button_locator("Later")),
                    switch(2),
                    expect_url("/spec-checks.html?later"),
                ],
            ),
        ],
    )
}

fn build_values_trace() -> Trace {
    let remember = |on, variable: &str, value, pattern: Option<&str>| {
        let (variable, pattern) = (variable.into(), pattern.map(String::from));
        build_action_step(Action::Remember { on, variable, value, pattern })
    };
    let code = build_locator(LocatorPart::Placeholder { text: "Code".into(), exact: true });
    let space = || TextSegment::Literal(" ".into());
    let note = [
        build_variable_segment("order number"),
        build_variable_segment("page"),
        build_variable_segment(UNIQUE),
    ];
    let note =
        note.into_iter().flat_map(|piece| [piece, space()]).chain(build_secret_text("SPEC_PIN").0);
    let save = RecordedAction {
        writes: vec![build_endpoint("PUT", "/api/notes/*")],
        ..build_click_action(build_button_locator("Save"))
    };
    build_passed_trace(
        "A note with remembered, unique and secret values is saved before the spec ends",
        [
            build_open_step(),
            (
                "Remember text",
                vec![remember(
                    build_css_locator("#order"),
                    "order number",
                    false,
                    Some(r"(A\-\d+) is"),
                )],
            ),
            ("Remember a value", vec![remember(code, "page", true, None)]),
            (
                "Fill",
                vec![build_action_step(Action::Fill {
                    on: build_label_locator("Note"),
                    value: Text(note.collect()),
                })],
            ),
            ("Save", vec![Step::Action(save)]),
        ],
    )
}
