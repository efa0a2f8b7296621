//! What a spec has declared and imported so far, and the expressions that depend on it.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    js::{self, JsExpression, build_atom, build_call, build_object, build_string},
    names::VariableNames,
    suppressed_writes::SuppressedWrites,
};
use crate::trace::{Locator, LocatorPart, Text, TextSegment, UNIQUE};

/// The indentation of a statement in the test, and in one of its steps.
const TEST_INDENT: usize = 2;
const STEP_INDENT: usize = 4;

#[derive(Default)]
pub struct SpecScope {
    /// Names imported from `support/helpers.ts`.
    pub helpers: BTreeSet<&'static str>,
    /// Names imported from `support/content.ts`.
    pub content_helpers: BTreeSet<&'static str>,
    pub declarations: Vec<String>,
    /// Variables that were used before any step assigned them.
    pub undefined_variables: Vec<String>,
    pub uses_context: bool,
    pub uses_let_through: bool,
    pub suppressed_writes: SuppressedWrites,
    pub has_assertions: bool,
    /// The names of tabs after the first.
    pub tabs: BTreeMap<usize, String>,
    pub closed_tabs: BTreeSet<usize>,
    pub current_tab: usize,
    secrets: BTreeMap<String, String>,
    variables: BTreeMap<String, String>,
    unique_token: Option<String>,
    names: VariableNames,
    locals: Vec<String>,
    statements: Vec<String>,
}

impl SpecScope {
    pub fn uses_secrets(&self) -> bool {
        !self.secrets.is_empty()
    }

    pub fn emit_statement(&mut self, prefix: &str, expression: JsExpression) {
        self.statements.push(expression.format_statement(prefix, STEP_INDENT));
    }

    pub fn emit_await(&mut self, expression: JsExpression) {
        self.emit_statement("await ", expression);
    }

    /// Declares the constant `name`, scoped to the current step.
    pub fn declare_local(&mut self, name: &str, value: JsExpression) -> String {
        let name = self.names.allocate_name(name);
        self.emit_statement(&format!("const {name} = "), value);
        self.locals.push(name.clone());
        name
    }

    /// Ends a step and returns its code.
    pub fn end_step(&mut self) -> String {
        self.locals.drain(..).for_each(|name| self.names.release(&name));
        std::mem::take(&mut self.statements).join("\n")
    }

    pub fn call_helper(
        &mut self,
        name: &'static str,
        arguments: impl Into<Vec<JsExpression>>,
    ) -> JsExpression {
        self.helpers.insert(name);
        build_call(name, arguments)
    }

    pub fn call_content_helper(
        &mut self,
        name: &'static str,
        arguments: impl Into<Vec<JsExpression>>,
    ) -> JsExpression {
        self.content_helpers.insert(name);
        build_call(name, arguments)
    }

    pub fn declare_text_history(&mut self) -> JsExpression {
        if !self.content_helpers.contains("recordShownText") {
            let recorder = self.call_content_helper("recordShownText", [build_atom("page")]);
            self.declarations
                .push(recorder.format_statement("const textHistory = await ", TEST_INDENT));
        }
        build_atom("textHistory")
    }

    pub fn use_context(&mut self) -> JsExpression {
        self.uses_context = true;
        build_atom("context")
    }

    pub fn declare_dialog_watcher(&mut self) -> JsExpression {
        if !self.helpers.contains("watchDialogs") {
            let context = self.use_context();
            let watch = self.call_helper("watchDialogs", [context]);
            self.declarations.push(watch.format_statement("const dialogs = ", TEST_INDENT));
        }
        build_atom("dialogs")
    }

    pub fn declare_page_watcher(&mut self) -> JsExpression {
        if !self.helpers.contains("watchPage") {
            let watch = self.call_helper("watchPage", [build_atom("page")]);
            self.declarations.push(watch.format_statement("const watch = ", TEST_INDENT));
        }
        build_atom("watch")
    }

    /// Renders the variable of the current tab.
    pub fn render_page(&self) -> JsExpression {
        build_atom(self.tabs.get(&self.current_tab).map_or("page", String::as_str))
    }

    /// Declares tab `index`, makes it current, and returns its name.
    pub fn declare_tab(&mut self, index: usize) -> String {
        let name = self.declare_variable(&format!("tab{}", index + 1), "Page");
        self.tabs.insert(index, name.clone());
        self.current_tab = index;
        name
    }

    /// Returns the identifier that stores `variable`, declaring it on first use.
    pub fn get_or_declare_variable(&mut self, variable: &str) -> String {
        if !self.variables.contains_key(variable) {
            let name = self.declare_variable(variable, "string");
            self.variables.insert(variable.into(), name);
        }
        self.variables[variable].clone()
    }

    fn declare_variable(&mut self, name: &str, type_name: &str) -> String {
        let name = self.names.allocate_name(name);
        self.declarations
            .push(build_atom(format!("{name}: {type_name}")).format_statement("let ", TEST_INDENT));
        name
    }

    fn declare_constant(&mut self, name: &str, value: JsExpression) -> String {
        let name = self.names.allocate_name(name);
        self.declarations.push(value.format_statement(&format!("const {name} = "), TEST_INDENT));
        name
    }

    /// Returns the identifier of the secret `variable`. Secrets are read at the start of the
    /// test, so that a missing one fails before any request to the app.
    fn get_or_declare_secret(&mut self, variable: &str) -> String {
        if !self.secrets.contains_key(variable) {
            let name =
                self.declare_constant(variable, build_call("secret", [build_string(variable)]));
            self.secrets.insert(variable.into(), name);
        }
        self.secrets[variable].clone()
    }

    fn resolve_variable(&mut self, variable: &str) -> String {
        if let Some(name) = self.variables.get(variable) {
            return name.clone();
        }
        if variable != UNIQUE {
            self.undefined_variables.push(variable.into());
        }
        let name = self.unique_token.take().unwrap_or_else(|| {
            let token = self.call_helper("uniqueToken", []);
            self.declare_constant(UNIQUE, token)
        });
        self.unique_token.insert(name).clone()
    }

    pub fn render_text(&mut self, text: &Text) -> JsExpression {
        match (text.as_literal(), text.0.as_slice()) {
            (Some(literal), _) => build_string(literal),
            (_, [TextSegment::Secret { secret }]) => build_atom(self.get_or_declare_secret(secret)),
            (_, [TextSegment::Variable { variable }]) => {
                build_atom(self.resolve_variable(variable))
            }
            _ => build_atom(self.render_template_literal(text)),
        }
    }

    fn render_template_literal(&mut self, text: &Text) -> String {
        // Adjacent literals are escaped together, since `$` and `{` could otherwise form `${`.
        let (mut code, mut literal) = (String::new(), String::new());
        for piece in &text.0 {
            let name = match piece {
                TextSegment::Literal(text) => {
                    literal += text;
                    continue;
                }
                TextSegment::Secret { secret } => self.get_or_declare_secret(secret),
                TextSegment::Variable { variable } => self.resolve_variable(variable),
            };
            code +=
                &format!("{}${{{name}}}", js::escape_template_text(&std::mem::take(&mut literal)));
        }
        format!("`{code}{}`", js::escape_template_text(&literal))
    }

    /// Renders the URL `pattern` as a regular expression.
    pub fn render_url_pattern(&mut self, pattern: &Text) -> JsExpression {
        self.helpers.insert("address");
        build_atom(format!("address{}", self.render_template_literal(pattern)))
    }

    pub fn render_locator(&mut self, locator: &Locator) -> JsExpression {
        let root = |chain: JsExpression| chain.call_method("locator", [build_string(":root")]);
        let (mut chain, mut at_element) = (self.render_page(), false);
        for part in &locator.0 {
            let (method, arguments) = self.render_locator_part(part);
            let searches = method == "locator" || method.starts_with("getBy");
            if !searches && !at_element {
                chain = root(chain);
            }
            chain = chain.call_method(method, arguments);
            at_element = *part != LocatorPart::Frame;
        }
        if at_element { chain } else { root(chain) }
    }

    fn render_locator_part(&mut self, part: &LocatorPart) -> (&'static str, Vec<JsExpression>) {
        let exact_option = |exact: bool| exact.then(|| ("exact", build_atom(true)));
        let filter = |key: &str, value| ("filter", vec![build_object([(key, value)])]);
        let mut by_text = |method, text, exact: &bool| {
            let options = exact_option(*exact).map(|field| build_object([field]));
            (method, std::iter::once(self.render_text(text)).chain(options).collect())
        };
        match part {
            LocatorPart::Label { text, exact } => by_text("getByLabel", text, exact),
            LocatorPart::Placeholder { text, exact } => by_text("getByPlaceholder", text, exact),
            LocatorPart::Text { text, exact } => by_text("getByText", text, exact),
            LocatorPart::Title { text, exact } => by_text("getByTitle", text, exact),
            LocatorPart::AltText { text, exact } => by_text("getByAltText", text, exact),
            LocatorPart::TestId { id } => by_text("getByTestId", id, &false),
            LocatorPart::Css { selector } => by_text("locator", selector, &false),
            LocatorPart::OwnText { text } => {
                let [open, close] = ["text=\"", "\""].map(Text::from);
                let selector = match text.as_literal() {
                    Some(literal) => format!("text=\"{literal}\"").into(),
                    None => Text([open.0, text.0.clone(), close.0].concat()),
                };
                by_text("locator", &selector, &false)
            }
            LocatorPart::Role { role, name: None, .. } => ("getByRole", vec![build_string(role)]),
            LocatorPart::Role { role, name: Some(name), exact } => {
                let options =
                    [("name", self.render_text(name))].into_iter().chain(exact_option(*exact));
                ("getByRole", vec![build_string(role), build_object(options)])
            }
            LocatorPart::HasText { text } => filter("hasText", self.render_text(text)),
            LocatorPart::Has { inner } => filter("has", self.render_locator(inner)),
            LocatorPart::HasNot { inner } => filter("hasNot", self.render_locator(inner)),
            LocatorPart::Visible => filter("visible", build_atom(true)),
            LocatorPart::Nth { index: 0 } => ("first", Vec::new()),
            LocatorPart::Nth { index: -1 } => ("last", Vec::new()),
            LocatorPart::Nth { index } => ("nth", vec![build_atom(index)]),
            LocatorPart::Frame => ("contentFrame", Vec::new()),
        }
    }
}
