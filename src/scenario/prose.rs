//! Turns a block of prose or a YAML list into sentences.

use super::{
    Guardrail, GuardrailError,
    language::{InputValue, Instruction, Sentence, Statement},
    passwords, sensitive,
    source::{ParseError, SourceFile, Span},
    variables::{ValueSegment, Variables},
    yaml::{MappingEntry, NodeContent, YamlNode, YamlScalarStyle},
};

pub(super) struct ProseLine {
    pub text: String,
    pub span: Span,
    /// For the first line of a list's item, which the parser must not join to the line above.
    bullet: &'static str,
}

/// Returns the lines of `node` as written, however YAML parsed their colons and line breaks.
pub(super) fn extract_lines(
    node: Option<&YamlNode>,
    source: &SourceFile,
) -> Result<Vec<ProseLine>, ParseError> {
    let mut lines = Vec::new();
    match node.map(|node| node.check_not_truncated(source)).transpose()? {
        // Without a `|`, YAML folds the lines into one.
        Some(YamlNode { span, content: NodeContent::Text(_, YamlScalarStyle::Plain) }) => {
            append_text_lines(&source.text()[span.clone()], span, source, &mut lines);
        }
        Some(node) => append_node_lines(node, "- ", source, &mut lines)?,
        None => {}
    }
    Ok(lines)
}

fn append_node_lines(
    node: &YamlNode,
    bullet: &'static str,
    source: &SourceFile,
    lines: &mut Vec<ProseLine>,
) -> Result<(), ParseError> {
    match &node.check_not_truncated(source)?.content {
        NodeContent::Text(text, _) => append_text_lines(text, &node.span, source, lines),
        NodeContent::List(items) => {
            for item in items {
                let first = lines.len();
                append_node_lines(item, bullet, source, lines)?;
                lines.get_mut(first).into_iter().for_each(|line| line.bullet = bullet);
            }
        }
        NodeContent::Map(entries) => {
            for MappingEntry { key, span, value } in entries {
                let text = match &value.check_not_truncated(source)?.content {
                    NodeContent::Text(text, YamlScalarStyle::Quoted) if !text.contains('"') => {
                        format!("{key}: \"{text}\"")
                    }
                    NodeContent::Text(text, YamlScalarStyle::Plain | YamlScalarStyle::Quoted) => {
                        format!("{key}: {text}")
                    }
                    _ => {
                        lines.push(ProseLine {
                            text: format!("{key}:"),
                            span: span.clone(),
                            bullet,
                        });
                        // Another kind of bullet shows the parser where an inner list ends.
                        append_node_lines(value, "1. ", source, lines)?;
                        continue;
                    }
                };
                lines.push(ProseLine {
                    text,
                    span: span.start..value.span.end.max(span.end),
                    bullet,
                });
            }
        }
    }
    Ok(())
}

fn append_text_lines(text: &str, span: &Span, source: &SourceFile, lines: &mut Vec<ProseLine>) {
    let mut from = span.start;
    for line in text.lines() {
        let found = source.text()[from..span.end].find(line.trim());
        let line_span = found.map(|offset| from + offset..from + offset + line.trim().len());
        from = line_span.as_ref().map_or(from, |line_span| line_span.end);
        lines.push(ProseLine {
            text: line.to_owned(),
            span: line_span.unwrap_or(from..span.end),
            bullet: "",
        });
    }
}

/// Lines with their variables expanded.
pub(super) struct Prose {
    lines: Vec<(Vec<ValueSegment>, Span)>,
    parse: fn(&str) -> Vec<Sentence>,
    /// A string that does not occur in the text, used to build placeholders for values.
    placeholder_prefix: String,
}

impl Prose {
    /// Also registers the passwords in the sentences. Every block is loaded before any is parsed
    /// into sentences, since a variable is a secret everywhere once it is a password anywhere.
    pub fn from_node(
        node: Option<&YamlNode>,
        parse: fn(&str) -> Vec<Sentence>,
        variables: &mut Variables,
    ) -> Result<Self, ParseError> {
        let mut prose = Prose { lines: Vec::new(), parse, placeholder_prefix: "zq".to_owned() };
        for ProseLine { text, span, bullet } in extract_lines(node, variables.source)? {
            prose.lines.push((variables.expand_text(&format!("{bullet}{text}"), &span)?, span));
        }
        let text: String = prose.parts().map(|part| part.value.to_lowercase()).collect();
        while text.contains(&prose.placeholder_prefix) {
            prose
                .placeholder_prefix
                .push(char::from(b'a' + (prose.placeholder_prefix.len() * 7 % 26) as u8));
        }
        if prose.parts().any(|part| part.variable.is_some()) {
            let (sentences, hidden) = prose.parse_with_placeholders(|part| part.variable.is_some());
            for password in passwords::find_passwords(&sentences) {
                prose.replace_placeholders(&password, &hidden, |part| {
                    variables.register_variable(part);
                    String::new()
                });
            }
        }
        Ok(prose)
    }

    /// Parses the lines. Secrets are replaced by placeholders, so their punctuation cannot end a step.
    pub fn parse_sentences(&self, variables: &mut Variables) -> Vec<Sentence> {
        let (mut sentences, hidden) =
            self.parse_with_placeholders(|part| variables.is_secret(part));
        let restore_values =
            |text: &str| self.replace_placeholders(text, &hidden, |part| part.value.clone());
        let restore_names = |text: &str| {
            self.replace_placeholders(text, &hidden, |part| {
                format!("${{{}}}", part.variable.as_deref().unwrap_or_default())
            })
        };
        for password in passwords::find_passwords(&sentences) {
            variables.register_value("password", &restore_values(&password));
        }
        let mut sensitive_values = sensitive::find_in_sentences(&sentences);
        sensitive_values.retain(|(_, value)| !value.contains(&self.placeholder_prefix));
        variables.register_sensitive(sensitive_values);
        for sentence in &mut sentences {
            sentence.text = restore_names(&sentence.text);
            for clause in &mut sentence.clauses {
                clause.text = restore_names(&clause.text);
                match &mut clause.statement {
                    Statement::Do(Instruction::Fill { value, .. }) => {
                        if let InputValue::Ambiguous(text) | InputValue::Data(text) = value
                            && text.contains(&self.placeholder_prefix)
                        {
                            *value = InputValue::Literal(std::mem::take(text));
                        }
                    }
                    Statement::Ask(question) => question.text = restore_names(&question.text),
                    Statement::NotUnderstood(suggestion) => *suggestion = restore_names(suggestion),
                    _ => {}
                }
                clause.statement.visit_strings_mut(&mut |text| *text = restore_values(text));
            }
        }
        sentences
    }

    fn parts(&self) -> impl Iterator<Item = &ValueSegment> {
        self.lines.iter().flat_map(|(parts, _)| parts)
    }

    /// Parses with a placeholder for each part that `hide` selects, and also returns those parts.
    fn parse_with_placeholders(
        &self,
        hide: impl Fn(&ValueSegment) -> bool,
    ) -> (Vec<Sentence>, Vec<&ValueSegment>) {
        let (mut text, mut hidden, mut starts) = (String::new(), Vec::new(), Vec::new());
        for (parts, _) in &self.lines {
            starts.push(text.len());
            for part in parts {
                if hide(part) {
                    text += &format!("{}{}x", self.placeholder_prefix, hidden.len());
                    hidden.push(part);
                } else {
                    text += &part.value;
                }
            }
            text.push('\n');
        }
        let mut sentences = if text.trim().is_empty() { Vec::new() } else { (self.parse)(&text) };
        for sentence in &mut sentences {
            let line = starts.partition_point(|&start| start <= sentence.span.start) - 1;
            sentence.span = self.lines[line].1.clone();
        }
        (sentences, hidden)
    }

    fn replace_placeholders(
        &self,
        text: &str,
        hidden: &[&ValueSegment],
        mut get_replacement: impl FnMut(&ValueSegment) -> String,
    ) -> String {
        let mut pieces = text.split(&self.placeholder_prefix);
        let mut restored = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let placeholder = piece.split_once('x').and_then(|(number, rest)| {
                Some((hidden.get(number.parse::<usize>().ok()?)?, rest))
            });
            restored += &match placeholder {
                Some((part, rest)) => get_replacement(part) + rest,
                None => format!("{}{piece}", self.placeholder_prefix),
            };
        }
        restored
    }
}

/// Returns the guardrails for the prohibitions in `sentences`.
pub(super) fn collect_guardrails(sentences: &[Sentence]) -> Result<Vec<Guardrail>, ParseError> {
    let mut guardrails = Vec::new();
    for sentence in sentences {
        for clause in &sentence.clauses {
            if let Statement::Forbid(prohibition) = &clause.statement {
                let parsed = prohibition.to_guardrails();
                guardrails
                    .extend(parsed.map_err(|error| build_guardrail_error(&sentence.span, error))?);
            }
        }
    }
    Ok(guardrails)
}

pub(super) fn build_guardrail_error(span: &Span, error: GuardrailError) -> ParseError {
    ParseError::new(span, "This guardrail cannot be enforced", error.to_string())
}
