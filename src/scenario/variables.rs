//! `${NAME}` and `${NAME:-default}`, and the secrets that they and the file hold.

use std::collections::HashSet;

use super::{
    Secret,
    passwords::{is_secret_variable, split_ascii_words},
    source::{ParseError, SourceFile, Span},
    yaml::{NodeContent, QUOTE_VALUE_HELP, YamlNode},
};

/// Returns the value of an environment variable by name.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A segment of a value: literal text, or an expanded variable.
pub(super) struct ValueSegment {
    pub variable: Option<String>,
    pub value: String,
}

pub(super) fn join_segments(parts: &[ValueSegment]) -> String {
    parts.iter().map(|part| part.value.as_str()).collect()
}

pub(super) struct Variables<'a> {
    pub source: &'a SourceFile,
    environment: Environment<'a>,
    pub secrets: Vec<Secret>,
    /// See `Scenario::unconfined_secrets`.
    pub unconfined_secrets: Vec<String>,
    secret_names: HashSet<String>,
}

impl<'a> Variables<'a> {
    pub fn new(source: &'a SourceFile, environment: Environment<'a>) -> Self {
        Variables {
            source,
            environment,
            secrets: Vec::new(),
            unconfined_secrets: Vec::new(),
            secret_names: HashSet::new(),
        }
    }

    /// Splits `text` into literals and expanded variables. Expansion is not recursive.
    pub fn expand_text(
        &mut self,
        text: &str,
        span: &Span,
    ) -> Result<Vec<ValueSegment>, ParseError> {
        let literal = |text: &str| ValueSegment { variable: None, value: text.to_owned() };
        let (mut parts, mut rest) = (Vec::new(), text);
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                parts.push(literal(&format!("{before}${{")));
                rest = after;
                continue;
            }
            let (inner, after) =
                after.split_once('}').ok_or_else(|| build_malformed_error(span))?;
            parts.extend([literal(before), self.resolve_variable(inner, span)?]);
            rest = after;
        }
        parts.push(literal(rest));
        parts.retain(|part| part.variable.is_some() || !part.value.is_empty());
        Ok(parts)
    }

    fn resolve_variable(&mut self, inner: &str, span: &Span) -> Result<ValueSegment, ParseError> {
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(a, b)| (a, Some(b)));
        let well_formed = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !well_formed || inner.contains("${") {
            return Err(build_malformed_error(span));
        }
        let set = (self.environment)(name).filter(|value| !value.is_empty() || default.is_none());
        let Some(value) = set.or(default.map(str::to_owned)) else {
            let reference_offset = self.source.text()[span.clone()].find(&format!("${{{name}}}"));
            let start = reference_offset.map(|offset| span.start + offset);
            return Err(ParseError::new(
                &start.map_or(span.clone(), |start| start..start + name.len() + 3),
                format!("The environment variable {name} is not set"),
                format!(
                    "Set it, or give a default: ${{{name}:-value}}.\nFor a plain `${{`, write `$${{`."
                ),
            ));
        };
        let part = ValueSegment { variable: Some(name.to_owned()), value };
        if is_secret_variable(name) || self.is_secret(&part) {
            self.register_variable(&part);
        }
        Ok(part)
    }

    pub fn expand_node(&mut self, node: &YamlNode) -> Result<Vec<ValueSegment>, ParseError> {
        match &node.content {
            NodeContent::Text(text, _) => self.expand_text(text.trim_end_matches('\n'), &node.span),
            _ => Err(ParseError::new(
                &node.span,
                "A single value was expected here",
                QUOTE_VALUE_HELP,
            )),
        }
    }

    pub fn expand_to_string(&mut self, node: &YamlNode) -> Result<String, ParseError> {
        Ok(join_segments(&self.expand_node(node)?).trim().to_owned())
    }

    pub fn is_secret(&self, part: &ValueSegment) -> bool {
        part.variable.as_ref().is_some_and(|name| self.secret_names.contains(name))
    }

    /// Marks the variable of `part` as a secret wherever it is used from now on.
    pub fn register_variable(&mut self, part: &ValueSegment) {
        if let Some(name) = &part.variable
            && !part.value.is_empty()
        {
            self.secret_names.insert(name.clone());
            self.register_secret("", name, Some(name), &part.value);
        }
    }

    /// Registers the joined `parts` as a secret. `label` matches it to fields; `description` names
    /// its variable if the scenario does not.
    pub fn register_segments(
        &mut self,
        label: &str,
        description: &str,
        parts: &[ValueSegment],
    ) -> Secret {
        let variable = if let [only] = parts { only.variable.as_deref() } else { None };
        parts.iter().for_each(|part| self.register_variable(part));
        self.register_secret(label, description, variable, &join_segments(parts))
    }

    pub fn register_value(&mut self, description: &str, value: &str) -> Secret {
        self.register_secret("", description, None, value)
    }

    /// Registers `parts` as `register_segments` does, as a secret that may go to any origin inside
    /// the fence unless it is already known as a password.
    pub fn register_unconfined(&mut self, description: &str, parts: &[ValueSegment]) {
        let value = join_segments(parts);
        let is_known = self.secrets.iter().any(|secret| secret.value == value);
        let secret = self.register_segments("", description, parts);
        self.unconfined_secrets.extend((!is_known).then_some(secret.variable));
    }

    /// Registers each description and value in `secrets` as an unconfined secret.
    pub fn register_sensitive(&mut self, secrets: Vec<(String, String)>) {
        for (description, value) in secrets {
            self.register_unconfined(&description, &[ValueSegment { variable: None, value }]);
        }
    }

    fn register_secret(
        &mut self,
        label: &str,
        description: &str,
        variable: Option<&str>,
        value: &str,
    ) -> Secret {
        // With two different defaults, one variable cannot stand for both values.
        let has_conflict = |name: &&str| {
            self.secrets.iter().any(|secret| secret.variable == *name && secret.value != value)
        };
        let variable = variable.filter(|name| !has_conflict(name));
        let same = |known: &Secret| {
            known.value == value && variable.is_none_or(|name| known.variable == name)
        };
        let mut secret = match self.secrets.iter().position(same) {
            Some(index) if label.is_empty() => return self.secrets[index].clone(),
            Some(index) if self.secrets[index].label.is_empty() => self.secrets.remove(index),
            Some(index) => self.secrets[index].clone(),
            None => Secret {
                label: String::new(),
                variable: variable
                    .map_or_else(|| self.generate_variable_name(description), str::to_owned),
                value: value.to_owned(),
                inline: variable.is_none(),
            },
        };
        secret.label = label.to_owned();
        self.secrets.push(secret.clone());
        secret
    }

    /// Generates a name that includes the file's, so that several scenarios can share an environment.
    fn generate_variable_name(&self, description: &str) -> String {
        let file = self.source.path().file_stem().unwrap_or_default().to_string_lossy();
        let base = split_ascii_words(&format!("qa {file} {description}")).join("_").to_uppercase();
        let is_free = |name: &String| {
            self.secrets.iter().all(|secret| secret.variable != *name)
                && !self.source.text().contains(&format!("${{{name}}}"))
        };
        let taken = self.secrets.iter().filter(|secret| secret.variable.starts_with(&base)).count();
        let numbered = (taken.max(1) + 1..).map(|number| format!("{base}_{number}"));
        std::iter::once(base.clone()).chain(numbered).find(is_free).expect("numbers do not run out")
    }

    /// Expands a shell command. Secrets stay references, which the shell fills from the environment,
    /// so that they are never parsed as shell syntax.
    pub fn expand_command(&mut self, node: &YamlNode) -> Result<String, ParseError> {
        let mut command = String::new();
        for part in self.expand_node(node)? {
            if self.is_secret(&part) && !part.value.is_empty() {
                let name = self.register_segments("", "secret", &[part]).variable;
                command += &match find_open_quote(&command) {
                    _ if cfg!(windows) => format!("%{name}%"),
                    Some('"') => format!("${{{name}}}"),
                    Some(_) => format!("'\"${{{name}}}\"'"),
                    None => format!("\"${{{name}}}\""),
                };
            } else {
                command += &part.value;
            }
        }
        Ok(command)
    }
}

/// Returns the quote character that is still open at the end of `command`.
fn find_open_quote(command: &str) -> Option<char> {
    let (mut open, mut chars) = (None, command.chars());
    while let Some(c) = chars.next() {
        match (c, open) {
            ('\\', None | Some('"')) => _ = chars.next(),
            ('"' | '\'', None) => open = Some(c),
            _ if open == Some(c) => open = None,
            _ => {}
        }
    }
    open
}

fn build_malformed_error(span: &Span) -> ParseError {
    let help = "Write `${NAME}` or `${NAME:-default}`.\nFor a plain `${`, write `$${`.";
    ParseError::new(span, "This `${` does not start a variable", help)
}
