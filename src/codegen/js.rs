//! TypeScript expressions with escaped literals, formatted as Prettier would.

use std::fmt::Write;

use console::measure_text_width as width;

const MAX_LINE_WIDTH: usize = 100;

pub fn fits_on_line(line: &str) -> bool {
    width(line) <= MAX_LINE_WIDTH
}

#[derive(Debug, Clone)]
pub enum JsExpression {
    /// Code that is never broken over lines.
    Atom(String),
    Array(Vec<JsExpression>),
    Object(Vec<(String, JsExpression)>),
    /// `() => body`
    Thunk(Box<JsExpression>),
    /// A receiver, which is empty for a plain function call, and its chained calls.
    Chain(String, Vec<JsCall>),
}

#[derive(Debug, Clone)]
pub struct JsCall {
    callee: String,
    arguments: Vec<JsExpression>,
}

pub fn build_atom(code: impl ToString) -> JsExpression {
    JsExpression::Atom(code.to_string())
}

pub fn build_string(text: &str) -> JsExpression {
    JsExpression::Atom(quote_string(text))
}

pub fn build_object<K: ToString>(
    fields: impl IntoIterator<Item = (K, JsExpression)>,
) -> JsExpression {
    JsExpression::Object(fields.into_iter().map(|(key, value)| (key.to_string(), value)).collect())
}

pub fn build_call(function: &str, arguments: impl Into<Vec<JsExpression>>) -> JsExpression {
    JsExpression::Chain(
        String::new(),
        vec![JsCall { callee: function.into(), arguments: arguments.into() }],
    )
}

/// Formats `text` as a string literal, in the quotes that need fewer escapes.
pub fn quote_string(text: &str) -> String {
    let count = |delimiter| text.matches(delimiter).count();
    let delimiter = if count('\'') > count('"') { '"' } else { '\'' };
    format!("{delimiter}{}{delimiter}", escape_characters(text, &['\\', delimiter]))
}

/// Formats the property `name`, in quotes only if it needs them.
pub fn format_key(name: &str) -> String {
    let is_word =
        name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_word && name.starts_with(char::is_alphabetic) { name.into() } else { quote_string(name) }
}

/// Escapes `text` for use inside a template literal.
pub fn escape_template_text(text: &str) -> String {
    escape_characters(text, &['\\', '`']).replace("${", "\\${")
}

/// Returns the source of a regular expression that matches `text` literally.
pub fn escape_regex(text: &str) -> String {
    let syntax: Vec<char> = r"\^$.*+?()[]{}|".chars().collect();
    escape_characters(text, &syntax)
}

/// Renders `pattern` as a regex literal, or as `new RegExp` if the literal would not terminate.
pub fn build_regex(pattern: &str) -> JsExpression {
    let (mut source, mut escaped, mut in_class) = (String::new(), false, false);
    for character in pattern.chars() {
        if is_invisible(character) {
            if escaped {
                source.pop();
            }
            push_escape_sequence(&mut source, character);
        } else if escaped && ("#&~ ".contains(character) || (character == '-' && !in_class)) {
            // Rust escapes these characters, which JavaScript's Unicode mode rejects.
            source.pop();
            source.push(character);
        } else if character == '/' && !escaped && !in_class {
            source.push_str("\\/");
        } else {
            source.push(character);
        }
        if !escaped && matches!(character, '[' | ']') {
            in_class = character == '[';
        }
        escaped = !escaped && character == '\\';
    }
    if escaped || in_class || source.is_empty() || source.starts_with('*') {
        return build_call("new RegExp", [build_string(pattern)]);
    }
    let has_property = source.contains("\\p{") || source.contains("\\P{");
    build_atom(format!("/{source}/{}", if has_property { "u" } else { "" }))
}

fn escape_characters(text: &str, special: &[char]) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if is_invisible(character) {
            push_escape_sequence(&mut escaped, character);
            continue;
        }
        if special.contains(&character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Returns whether `character` ends a line, or makes code display differently from how it runs.
fn is_invisible(character: char) -> bool {
    character.is_control()
        || (character.is_whitespace() && character != ' ')
        || matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn push_escape_sequence(code: &mut String, character: char) {
    match character {
        '\n' => code.push_str("\\n"),
        '\r' => code.push_str("\\r"),
        '\t' => code.push_str("\\t"),
        _ => write!(code, "\\u{:04x}", character as u32).expect("writing to a String cannot fail"),
    }
}

/// Where an expression starts, and how many columns must follow it on its last line.
#[derive(Clone, Copy)]
struct LayoutPosition {
    indent: usize,
    column: usize,
    trailing_width: usize,
}

impl LayoutPosition {
    fn fits(self, code: &str) -> bool {
        self.column + width(code) + self.trailing_width <= MAX_LINE_WIDTH
    }

    fn advance(self, code: &str) -> LayoutPosition {
        let column = match code.rsplit_once('\n') {
            Some((_, last_line)) => width(last_line),
            None => self.column + width(code),
        };
        LayoutPosition { column, ..self }
    }

    fn next_line(self, trailing_width: usize) -> (String, LayoutPosition) {
        let indent = self.indent + 2;
        (format!("\n{:indent$}", ""), LayoutPosition { indent, column: indent, trailing_width })
    }
}

impl JsExpression {
    /// Appends a call of `method` with `arguments` to this expression.
    pub fn call_method(
        self,
        method: &str,
        arguments: impl Into<Vec<JsExpression>>,
    ) -> JsExpression {
        let (head, mut calls) = match self {
            JsExpression::Chain(head, calls) => (head, calls),
            other => (other.format_inline(), Vec::new()),
        };
        calls.push(JsCall { callee: format!(".{method}"), arguments: arguments.into() });
        JsExpression::Chain(head, calls)
    }

    /// Formats `prefix`, this expression and a semicolon. Every line is indented by at least `indent`.
    pub fn format_statement(&self, prefix: &str, indent: usize) -> String {
        let position = LayoutPosition { indent, column: indent + width(prefix), trailing_width: 1 };
        format!("{:indent$}{prefix}{};", "", self.format_at(position))
    }

    pub fn format_inline(&self) -> String {
        match self {
            JsExpression::Atom(code) => code.clone(),
            JsExpression::Array(items) => format!("[{}]", format_inline_list(items)),
            JsExpression::Object(fields) => {
                let fields =
                    fields.iter().map(|(key, value)| format!("{key}: {}", value.format_inline()));
                format!("{{ {} }}", fields.collect::<Vec<_>>().join(", "))
            }
            JsExpression::Thunk(body) => format!("() => {}", body.format_inline()),
            JsExpression::Chain(head, calls) => {
                calls.iter().fold(head.clone(), |code, call| code + &call.format_inline())
            }
        }
    }

    fn is_simple(&self, depth: usize) -> bool {
        depth > 0
            && match self {
                JsExpression::Atom(code) => depth > 1 || !code.starts_with('`'),
                JsExpression::Thunk(_) => false,
                JsExpression::Array(items) => items.iter().all(|item| item.is_simple(depth - 1)),
                JsExpression::Object(fields) => {
                    fields.iter().all(|(_, value)| value.is_simple(depth - 1))
                }
                JsExpression::Chain(_, calls) => calls.iter().all(|call| call.is_simple(depth - 1)),
            }
    }

    /// Returns whether the expression needs several lines regardless of the available width.
    fn must_break(&self) -> bool {
        match self {
            JsExpression::Atom(_) => false,
            JsExpression::Thunk(body) => body.must_break(),
            JsExpression::Array(items) => {
                let is_record = |item: &JsExpression| matches!(item, JsExpression::Object(fields) if fields.len() > 1);
                (items.len() > 1 && items.iter().all(is_record))
                    || items.iter().any(JsExpression::must_break)
            }
            JsExpression::Object(fields) => fields.iter().any(|(_, value)| value.must_break()),
            JsExpression::Chain(_, calls) => {
                is_complex_chain(calls)
                    || calls.iter().flat_map(|call| &call.arguments).any(JsExpression::must_break)
            }
        }
    }

    fn format_at(&self, position: LayoutPosition) -> String {
        let flat = self.format_inline();
        if position.fits(&flat) && !self.must_break() {
            flat
        } else {
            self.format_multiline(position)
        }
    }

    fn format_multiline(&self, position: LayoutPosition) -> String {
        match self {
            JsExpression::Atom(code) => code.clone(),
            JsExpression::Array(items) => {
                format_multiline_list(('[', ']'), unlabelled_items(items), position)
            }
            JsExpression::Object(fields) => {
                let fields = fields.iter().map(|(key, value)| (format!("{key}: "), value));
                format_multiline_list(('{', '}'), fields, position)
            }
            JsExpression::Thunk(body) => {
                let (line, inner) = position.next_line(1);
                format!(
                    "() =>{line}{},\n{:indent$}",
                    body.format_at(inner),
                    "",
                    indent = position.indent
                )
            }
            JsExpression::Chain(head, calls) => {
                if calls.iter().filter(|call| call.is_method()).count() < 2 {
                    return format_continuous_chain(head, calls, position);
                }
                let expanded = format_expanded_chain(head, calls, position);
                format_compact_chain(head, calls, &expanded, position).unwrap_or(expanded)
            }
        }
    }
}

/// Formats a chain in which each call starts where the previous one ends.
fn format_continuous_chain(head: &str, calls: &[JsCall], position: LayoutPosition) -> String {
    let mut code = head.to_owned();
    for (index, call) in calls.iter().enumerate() {
        let trailing_width = calls.get(index + 1).map_or(position.trailing_width, |next| {
            next.get_unbreakable_width(position.trailing_width)
        });
        code += &call.format_at(LayoutPosition { trailing_width, ..position.advance(&code) });
    }
    code
}

/// Formats a chain with each call on its own line.
fn format_expanded_chain(head: &str, calls: &[JsCall], position: LayoutPosition) -> String {
    let mut code = head.to_owned();
    for (index, call) in calls.iter().enumerate() {
        let (line, inner) =
            position.next_line(if index + 1 == calls.len() { position.trailing_width } else { 0 });
        code += &(line + &call.format_at(inner));
    }
    code
}

/// Formats a chain on one line, as Prettier does if only its last call has a multiline object.
fn format_compact_chain(
    head: &str,
    calls: &[JsCall],
    expanded: &str,
    position: LayoutPosition,
) -> Option<String> {
    let has_open_object = |code: &str| code.contains("{\n");
    let (last, others) = calls.split_last()?;
    if !has_open_object(expanded) || is_complex_chain(calls) {
        return None;
    }
    let start = JsExpression::Chain(head.into(), others.into());
    let code = start.format_inline() + &last.format_at(position.advance(&start.format_inline()));
    let first_line_fits =
        LayoutPosition { trailing_width: 0, ..position }.fits(code.lines().next()?);
    // If the multiline object is an earlier argument, the last one is not expanded in place.
    let stays_flat = code.contains(&last.arguments.last()?.format_inline());
    let keeps_compact_layout =
        !last.ends_in_object() || stays_flat || code.lines().next()?.ends_with('{');
    (first_line_fits && keeps_compact_layout && has_open_object(&code) && !start.must_break())
        .then_some(code)
}

fn is_complex_chain(calls: &[JsCall]) -> bool {
    calls.len() > 2 && !calls.iter().all(|call| call.is_simple(2))
}

impl JsCall {
    fn is_method(&self) -> bool {
        self.callee.starts_with('.')
    }

    fn ends_in_object(&self) -> bool {
        matches!(self.arguments.last(), Some(JsExpression::Object(_)))
    }

    fn format_inline(&self) -> String {
        format!("{}({})", self.callee, format_inline_list(&self.arguments))
    }

    fn is_simple(&self, depth: usize) -> bool {
        self.arguments.iter().all(|argument| argument.is_simple(depth))
    }

    /// Returns the width up to the first possible line break.
    fn get_unbreakable_width(&self, trailing_width: usize) -> usize {
        width(&self.callee) + if self.arguments.is_empty() { 2 + trailing_width } else { 1 }
    }

    fn format_at(&self, position: LayoutPosition) -> String {
        let flat = self.format_inline();
        let Some((last, others)) = self.arguments.split_last() else { return flat };
        if position.fits(&flat) && !self.arguments.iter().any(JsExpression::must_break) {
            return flat;
        }
        let others: String =
            others.iter().map(|argument| argument.format_inline() + ", ").collect();
        let opening = format!("{}({others}", self.callee);
        let is_last_expandable = matches!(
            last,
            JsExpression::Object(_) | JsExpression::Array(_) | JsExpression::Thunk(_)
        );
        if is_last_expandable && (LayoutPosition { trailing_width: 1, ..position }).fits(&opening) {
            return format!("{opening}{})", last.format_multiline(position));
        }
        self.callee.clone()
            + &format_multiline_list(('(', ')'), unlabelled_items(&self.arguments), position)
    }
}

fn format_inline_list(items: &[JsExpression]) -> String {
    items.iter().map(JsExpression::format_inline).collect::<Vec<_>>().join(", ")
}

fn unlabelled_items(items: &[JsExpression]) -> impl Iterator<Item = (String, &JsExpression)> {
    items.iter().map(|item| (String::new(), item))
}

fn format_multiline_list<'a>(
    (open, close): (char, char),
    items: impl Iterator<Item = (String, &'a JsExpression)>,
    position: LayoutPosition,
) -> String {
    let (line, inner) = position.next_line(1);
    let lines = items.map(|(label, item)| {
        let (code, is_short) =
            (item.format_at(inner.advance(&label)), label.len() <= "name: ".len());
        if !is_short && code.starts_with(['\'', '"']) && !inner.advance(&label).fits(&code) {
            return format!("{line}{}{line}  {code},", label.trim_end());
        }
        format!("{line}{label}{code},")
    });
    format!("{open}{}\n{:indent$}{close}", lines.collect::<String>(), "", indent = position.indent)
}
