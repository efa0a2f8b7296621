//! Renders actions as statements, with their waits registered beforehand.

use super::{
    js::{
        JsExpression, build_atom, build_call, build_object, build_string, {self},
    },
    scope::SpecScope,
};
use crate::trace::{
    Action, Assertion, ClickKind, ComparisonOperator, DRAG_STEPS, Dialog, Endpoint, Locator,
    PixelOffset, Precondition, RecordedAction, Step,
};

fn format_position(PixelOffset { x, y }: PixelOffset) -> (&'static str, JsExpression) {
    ("position", build_object([("x", build_atom(x)), ("y", build_atom(y))]))
}

fn to_value_or_array(mut items: Vec<JsExpression>) -> JsExpression {
    if items.len() == 1 { items.remove(0) } else { JsExpression::Array(items) }
}

/// A file name with this many digits is assumed to contain a date or a time.
const MIN_TIMESTAMP_DIGITS: usize = 6;

/// Returns a pattern for the file `name` if it has a timestamp, which differs on the next run.
fn build_timestamp_pattern(name: &str) -> Option<JsExpression> {
    let is_digit = |character: char| character.is_ascii_digit();
    (name.matches(is_digit).count() >= MIN_TIMESTAMP_DIGITS).then(|| {
        let mut words: Vec<String> = name.split(is_digit).map(js::escape_regex).collect();
        let last = words.pop().unwrap_or_default();
        let first = words.remove(0);
        words.retain(|word| !word.is_empty());
        js::build_regex(&format!("^{}$", [vec![first], words, vec![last]].concat().join(r"\d+")))
    })
}

/// Returns the last write of `act` and, if its writes succeeded, each other distinct one before it.
fn select_awaited_writes(act: &RecordedAction) -> Vec<&Endpoint> {
    let is_last_of_its_kind =
        |index: &usize| !act.writes[index + 1..].contains(&act.writes[*index]);
    let first = if act.writes_succeeded { 0 } else { act.writes.len().saturating_sub(1) };
    (first..act.writes.len()).filter(is_last_of_its_kind).map(|index| &act.writes[index]).collect()
}

impl SpecScope {
    /// Emits `act` with its waits. If `settles`, the next step waits for the page to settle, so no
    /// write or alert is awaited. In a bug's spec, either may be part of the bug.
    pub fn emit_recorded_action(&mut self, act: &RecordedAction, settles: bool) {
        self.wait_for_precondition(act);
        let dialogs: Vec<_> =
            act.dialogs.iter().filter(|dialog| !settles || dialog.kind != "alert").collect();
        dialogs.iter().for_each(|dialog| self.expect_dialog(dialog));
        for write in &act.writes {
            if self.suppressed_writes.may_block(write) {
                self.uses_let_through = true;
                let arguments =
                    [build_string(&write.method), self.render_url_pattern(&write.pattern)];
                self.emit_statement("", build_call("letThrough", arguments));
            }
        }
        let awaited_writes = if settles { Vec::new() } else { select_awaited_writes(act) };
        let mut responses = Vec::new();
        for awaited in awaited_writes {
            let times = act.writes.iter().filter(|write| *write == awaited).count();
            let mut arguments = vec![
                self.render_page(),
                build_string(&awaited.method),
                self.render_url_pattern(&awaited.pattern),
            ];
            arguments.extend((times > 1).then(|| build_atom(times)));
            let response = self.call_helper("responseTo", arguments);
            responses.push(self.declare_local("saved", response));
        }
        let opened = act.opens_tab.then(|| {
            let event = self.use_context().call_method("waitForEvent", [build_string("page")]);
            self.declare_local("opened", event)
        });
        let download = act.download.as_ref().map(|name| {
            let event = self.render_page().call_method("waitForEvent", [build_string("download")]);
            (self.declare_local("download", event), name)
        });

        self.emit_action(&act.action, download.is_some(), act.position);

        if !dialogs.is_empty() {
            self.emit_await(build_atom("dialogs").call_method("answered", []));
        }
        for response in responses {
            if act.writes_succeeded {
                let status = build_atom(format!("(await {response}).status()"));
                self.emit_statement(
                    "",
                    build_call("expect", [status]).call_method("toBeLessThan", [build_atom(400)]),
                );
                self.has_assertions = true;
            } else {
                self.emit_await(build_atom(response));
            }
        }
        if act.rerenders {
            self.emit_action(&Action::Settle, false, None);
        }
        if let Some((download, name)) = download {
            let actual = build_atom(format!("(await {download}).suggestedFilename()"));
            let check = match name.as_literal().and_then(build_timestamp_pattern) {
                Some(pattern) => build_call("expect", [actual]).call_method("toMatch", [pattern]),
                None => {
                    build_call("expect", [actual]).call_method("toBe", [self.render_text(name)])
                }
            };
            self.emit_statement("", check);
            self.has_assertions = true;
        }
        if let Some(opened) = opened {
            let tab = self.declare_tab(self.tabs.keys().last().map_or(1, |last| last + 1));
            self.emit_statement(&format!("{tab} = await "), build_atom(opened));
        }
    }

    fn wait_for_precondition(&mut self, act: &RecordedAction) {
        match (act.precondition, Step::Action(act.clone()).get_target()) {
            (Some(Precondition::NetworkIdle), _) => self.emit_action(&Action::Settle, false, None),
            (Some(Precondition::DomContentLoaded), _) => {
                self.emit_await(
                    self.render_page()
                        .call_method("waitForLoadState", [build_string("domcontentloaded")]),
                );
            }
            (Some(Precondition::SingleMatch), Some(on)) => {
                self.emit_assertion(&Assertion::Count {
                    on: on.clone(),
                    compare: ComparisonOperator::Equal,
                    count: 1,
                });
            }
            _ => {}
        }
    }

    fn expect_dialog(&mut self, dialog: &Dialog) {
        let mut arguments = vec![build_string(&dialog.kind), self.render_text(&dialog.message)];
        arguments.extend(
            dialog.reply.iter().filter(|_| dialog.accepted).map(|text| self.render_text(text)),
        );
        let answer = self
            .declare_dialog_watcher()
            .call_method(if dialog.accepted { "accept" } else { "dismiss" }, arguments);
        self.emit_statement("", answer);
    }

    fn format_click(
        &mut self,
        on: &Locator,
        kind: ClickKind,
        keys: &[String],
        position: Option<PixelOffset>,
    ) -> JsExpression {
        let modifiers = || JsExpression::Array(keys.iter().map(|key| build_string(key)).collect());
        let mut options = Vec::from_iter((!keys.is_empty()).then(|| ("modifiers", modifiers())));
        options.extend((kind == ClickKind::Right).then(|| ("button", build_string("right"))));
        options.extend(position.map(format_position));
        let method = if kind == ClickKind::Double { "dblclick" } else { "click" };
        self.render_locator(on).call_method(
            method,
            Vec::from_iter((!options.is_empty()).then(|| build_object(options))),
        )
    }

    fn emit_action(&mut self, action: &Action, downloads: bool, position: Option<PixelOffset>) {
        let expression = match action {
            Action::Goto { url } if downloads => {
                let navigation = self.render_page().call_method("goto", [self.render_text(url)]);
                build_call("expect", [navigation])
                    .call_method("rejects.toThrow", [build_string("Download is starting")])
            }
            Action::Goto { url } => self.render_page().call_method("goto", [self.render_text(url)]),
            Action::Back => self.render_page().call_method("goBack", []),
            Action::Forward => self.render_page().call_method("goForward", []),
            Action::Reload => self.render_page().call_method("reload", []),
            Action::Watch => self.declare_page_watcher().call_method("start", []),
            Action::Settle => self.declare_page_watcher().call_method("settled", []),
            Action::Click { on, kind } => self.format_click(on, *kind, &[], position),
            Action::ClickHolding { on, kind, keys } => self.format_click(on, *kind, keys, position),
            Action::Hover { on } => self.render_locator(on).call_method("hover", []),
            Action::Fill { on, value } => {
                self.render_locator(on).call_method("fill", [self.render_text(value)])
            }
            Action::Type { on, value } => {
                let field = self.render_locator(on);
                let field = build_atom(self.declare_local("field", field));
                self.emit_await(field.clone().call_method("clear", []));
                field.call_method("pressSequentially", [self.render_text(value)])
            }
            Action::Select { on, options } => {
                let labels =
                    options.iter().map(|label| build_object([("label", self.render_text(label))]));
                let labels = to_value_or_array(labels.collect());
                self.render_locator(on).call_method("selectOption", [labels])
            }
            Action::SetChecked { on, checked } => {
                let options = position.map(|position| build_object([format_position(position)]));
                self.render_locator(on).call_method(
                    if *checked { "check" } else { "uncheck" },
                    Vec::from_iter(options),
                )
            }
            Action::Press { on: Some(on), key } => {
                self.render_locator(on).call_method("press", [build_string(key)])
            }
            Action::Press { on: None, key } => {
                self.render_page().call_method("keyboard.press", [build_string(key)])
            }
            Action::Upload { on, files, chooser } => {
                let files =
                    files.iter().map(|file| self.call_helper("upload", [build_string(file)]));
                let (files, control) =
                    (to_value_or_array(files.collect()), self.render_locator(on));
                if *chooser {
                    let event = self
                        .render_page()
                        .call_method("waitForEvent", [build_string("filechooser")]);
                    let chooser = self.declare_local("chooser", event);
                    self.emit_await(control.call_method("click", []));
                    build_atom(format!("(await {chooser})")).call_method("setFiles", [files])
                } else {
                    control.call_method("setInputFiles", [files])
                }
            }
            Action::Drag { on, to } => self.render_locator(on).call_method(
                "dragTo",
                [self.render_locator(to), build_object([("steps", build_atom(DRAG_STEPS))])],
            ),
            Action::ScrollUntil { on, until } => {
                let locators: Vec<JsExpression> = [until]
                    .into_iter()
                    .chain(on)
                    .map(|locator| self.render_locator(locator))
                    .collect();
                self.call_helper("scrollUntil", locators)
            }
            Action::ScrollIntoView { on } => {
                self.render_locator(on).call_method("scrollIntoViewIfNeeded", [])
            }
            Action::EndUnless { on } => {
                let is_visible = self.render_locator(on).call_method("isVisible", []);
                return self.emit_statement("return await ", is_visible);
            }
            Action::Resize { width, height } => {
                let size =
                    build_object([("width", build_atom(width)), ("height", build_atom(height))]);
                self.render_page().call_method("setViewportSize", [size])
            }
            Action::NewTab { index } => {
                let (opened, tab) =
                    (self.use_context().call_method("newPage", []), self.declare_tab(*index));
                return self.emit_statement(&format!("{tab} = await "), opened);
            }
            Action::SwitchTab { index } => self.switch_tab(*index),
            Action::CloseTab { then } => {
                self.emit_await(self.render_page().call_method("close", []));
                self.closed_tabs.insert(self.current_tab);
                self.switch_tab(*then)
            }
            Action::Remember { on, variable, value, pattern } => {
                let mut arguments = vec![self.render_locator(on)];
                arguments.extend(pattern.as_deref().map(js::build_regex));
                let read =
                    self.call_helper(if *value { "readValue" } else { "readText" }, arguments);
                let name = self.get_or_declare_variable(variable);
                return self.emit_statement(&format!("{name} = await "), read);
            }
        };
        self.emit_await(expression);
    }

    fn switch_tab(&mut self, index: usize) -> JsExpression {
        if index > 0 && !self.tabs.contains_key(&index) {
            // The page opened this tab by itself, so no action waited for it.
            let position = index - self.closed_tabs.range(..index).count();
            let pages = self.use_context().call_method("pages", []);
            let count = build_atom("expect").call_method(
                "poll",
                [JsExpression::Thunk(Box::new(build_atom("context.pages().length")))],
            );
            self.emit_await(count.call_method("toBeGreaterThan", [build_atom(position)]));
            self.has_assertions = true;
            let tab = self.declare_tab(index);
            self.emit_statement(
                &format!("{tab} = "),
                build_atom(format!("{}[{position}]", pages.format_inline())),
            );
        }
        self.current_tab = index;
        self.render_page().call_method("bringToFront", [])
    }
}
