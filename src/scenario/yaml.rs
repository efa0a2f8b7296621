//! YAML as a tree of text with spans. Nothing is typed here, so `01234` and `no` stay as written.

use std::collections::{HashMap, HashSet};

use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError};

use super::source::{MAX_BYTES, ParseError, SourceFile, Span};

const MAX_DEPTH: usize = 16;
/// The maximum size after alias expansion: the text plus `BYTES_PER_NODE` for each value.
const MAX_EXPANDED_BYTES: usize = 4 * MAX_BYTES;
const BYTES_PER_NODE: usize = 8;

pub(super) const QUOTE_VALUE_HELP: &str = "Put the whole value in single quotes.";

#[derive(Debug, Clone)]
pub(super) struct YamlNode {
    pub span: Span,
    pub content: NodeContent,
}

#[derive(Debug, Clone)]
pub(super) enum NodeContent {
    Text(String, YamlScalarStyle),
    List(Vec<YamlNode>),
    Map(Vec<MappingEntry>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum YamlScalarStyle {
    Plain,
    Quoted,
    Block,
}

#[derive(Debug, Clone)]
pub(super) struct MappingEntry {
    pub key: String,
    pub span: Span,
    pub value: YamlNode,
}

impl YamlNode {
    pub fn is_null(&self) -> bool {
        matches!(&self.content, NodeContent::Text(text, YamlScalarStyle::Plain) if ["", "~", "null"].contains(&&**text))
    }

    /// A list's items; anything else is a list of one.
    pub fn items(&self) -> &[YamlNode] {
        match &self.content {
            NodeContent::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// Rejects text that YAML has silently truncated, such as `Open invoice #1042`.
    pub fn check_not_truncated(&self, source: &SourceFile) -> Result<&Self, ParseError> {
        let rest = source.text()[self.span.end..].trim_start_matches([' ', '\t', ':']);
        let lacks_leading_space =
            |comment: &str| comment.starts_with(|c: char| !c.is_whitespace() && c != '#');
        if matches!(self.content, NodeContent::Text(_, YamlScalarStyle::Plain))
            && rest.strip_prefix('#').is_some_and(lacks_leading_space)
        {
            let hash = source.text().len() - rest.len();
            return Err(ParseError::new(
                &(hash..hash + 1),
                "YAML reads everything from this `#` as a comment",
                format!("{QUOTE_VALUE_HELP} If it is a comment, put a space after the `#`."),
            ));
        }
        Ok(self)
    }

    fn estimate_size(&self) -> usize {
        BYTES_PER_NODE
            + match &self.content {
                NodeContent::Text(text, _) => text.len(),
                NodeContent::List(items) => items.iter().map(YamlNode::estimate_size).sum(),
                NodeContent::Map(entries) => {
                    entries.iter().map(|entry| entry.key.len() + entry.value.estimate_size()).sum()
                }
            }
    }
}

/// Parses the single document in `text`. Returns `None` if it is empty.
pub(super) fn parse_document(text: &str) -> Result<Option<YamlNode>, ParseError> {
    let mut tree = TreeBuilder {
        open_collections: Vec::new(),
        anchors: HashMap::new(),
        root: None,
        expanded_bytes: 0,
    };
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| convert_scan_error(&error, text))?;
        tree.handle_event(event, span.byte_range().unwrap_or_default())?;
    }
    Ok(tree.root)
}

struct TreeBuilder {
    open_collections: Vec<OpenCollection>,
    anchors: HashMap<usize, YamlNode>,
    root: Option<YamlNode>,
    expanded_bytes: usize,
}

struct OpenCollection {
    start: usize,
    anchor: usize,
    children: Vec<YamlNode>,
}

impl TreeBuilder {
    fn handle_event(&mut self, event: Event, span: Span) -> Result<(), ParseError> {
        if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema()) {
            return Err(ParseError::new(
                &span,
                "YAML reads a leading `!` as a tag",
                QUOTE_VALUE_HELP,
            ));
        }
        match event {
            Event::Scalar { value, style, anchor_id, .. } => {
                let node = YamlNode { content: parse_scalar(&value, style, &span), span };
                if anchor_id != 0 && node.is_null() {
                    let message = "YAML reads a leading `&` as an anchor";
                    return Err(ParseError::new(&node.span, message, QUOTE_VALUE_HELP));
                }
                self.add_node(node, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                if self.open_collections.len() == MAX_DEPTH {
                    let message = format!("This is nested more than {MAX_DEPTH} levels deep");
                    return Err(ParseError::new(
                        &span,
                        message,
                        "Check the indentation and brackets.",
                    ));
                }
                let children = Vec::new();
                self.open_collections.push(OpenCollection {
                    start: span.start,
                    anchor: anchor_id,
                    children,
                });
                Ok(())
            }
            Event::SequenceEnd { .. } => {
                self.close_collection(span, |items| Ok(NodeContent::List(items)))
            }
            Event::MappingEnd { .. } => {
                self.close_collection(span, |nodes| build_entries(nodes).map(NodeContent::Map))
            }
            Event::Alias { anchor_id, .. } => {
                let Some(node) = self.anchors.get(&anchor_id).cloned() else {
                    return Err(ParseError::new(
                        &span,
                        "This alias refers to itself",
                        "Remove it.",
                    ));
                };
                self.expanded_bytes += node.estimate_size();
                if self.expanded_bytes > MAX_EXPANDED_BYTES {
                    let limit = MAX_EXPANDED_BYTES / 1024;
                    let message = format!("Aliases repeat more than {limit} KiB");
                    return Err(ParseError::new(&span, message, "Move shared steps to `setup`."));
                }
                self.add_node(node, 0)
            }
            _ => Ok(()),
        }
    }

    fn close_collection(
        &mut self,
        end: Span,
        build_content: impl FnOnce(Vec<YamlNode>) -> Result<NodeContent, ParseError>,
    ) -> Result<(), ParseError> {
        let OpenCollection { start, anchor, children } =
            self.open_collections.pop().expect("events are balanced");
        self.add_node(
            YamlNode { span: start..end.end.max(start), content: build_content(children)? },
            anchor,
        )
    }

    fn add_node(&mut self, node: YamlNode, anchor: usize) -> Result<(), ParseError> {
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        match self.open_collections.last_mut() {
            Some(parent) => parent.children.push(node),
            None if node.is_null() => {}
            None if self.root.is_none() => self.root = Some(node),
            None => {
                let help = "Remove the `---` above, or give each scenario its own file.";
                return Err(ParseError::new(&node.span, "A second document starts here", help));
            }
        }
        Ok(())
    }
}

fn parse_scalar(value: &str, style: ScalarStyle, span: &Span) -> NodeContent {
    let (text, style) = match style {
        ScalarStyle::Plain { .. } if span.is_empty() => ("", YamlScalarStyle::Plain),
        ScalarStyle::Plain { .. } => strip_curly_quotes(value)
            .map_or((value, YamlScalarStyle::Plain), |inner| (inner, YamlScalarStyle::Quoted)),
        ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. } => {
            (value, YamlScalarStyle::Quoted)
        }
        _ => (value, YamlScalarStyle::Block),
    };
    NodeContent::Text(text.to_owned(), style)
}

/// Removes the curly quotes that an editor may have substituted for YAML's.
fn strip_curly_quotes(text: &str) -> Option<&str> {
    [('“', '”'), ('‘', '’')].into_iter().find_map(|(open, close)| {
        let inner = text.strip_prefix(open)?.strip_suffix(close)?;
        (!inner.contains(open)).then_some(inner)
    })
}

fn build_entries(nodes: Vec<YamlNode>) -> Result<Vec<MappingEntry>, ParseError> {
    let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let mut nodes = nodes.into_iter();
    while let (Some(YamlNode { span, content }), Some(mut value)) = (nodes.next(), nodes.next()) {
        let NodeContent::Text(key, _) = content else {
            return Err(ParseError::new(
                &span,
                "YAML reads these brackets as a map",
                QUOTE_VALUE_HELP,
            ));
        };
        if !seen.insert(key.to_lowercase()) {
            return Err(build_duplicate_key_error(&span));
        }
        if value.span.is_empty() {
            value.span = span.clone();
        }
        match value.content {
            NodeContent::Map(inherited) if key == "<<" => merged = inherited,
            _ => entries.push(MappingEntry { key, span, value }),
        }
    }
    entries.extend(merged.into_iter().filter(|entry| !seen.contains(&entry.key.to_lowercase())));
    Ok(entries)
}

pub(super) fn build_duplicate_key_error(span: &Span) -> ParseError {
    let help = "Join the two, or start a new list item with `- `.";
    ParseError::new(span, "This key is given twice", help)
}

fn convert_scan_error(error: &ScanError, text: &str) -> ParseError {
    use ErrorKind::*;
    const AS_BLOCK: &str = "Put the whole value in single quotes, or in a block under `|`.";
    let start = error.marker().byte_offset().unwrap_or(text.len());
    let (message, help) = match error.kind() {
        _ if text.get(start..).is_some_and(|rest| rest.starts_with("```")) => {
            ("This is a Markdown code fence", "Remove the lines of backticks.")
        }
        InvalidTrailingDoubleQuotedScalar | InvalidTrailingSingleQuotedScalar => {
            ("YAML ends a value that starts with a quote at its closing quote", AS_BLOCK)
        }
        MappingValueNotAllowed | InvalidColonPlacement => (
            "YAML reads this `: ` as the end of a key",
            "If it is one, check its indentation and the line above. If it is text, put the whole \
             value in single quotes, or write it in a block under `|`.",
        ),
        TabNotAllowed
        | TabInBlockIndentation
        | TabAtBlockScalarStart
        | TabInIndentation
        | TabInPlainScalar => ("YAML does not allow a tab here", "Indent with spaces."),
        UnclosedQuotedScalar | InvalidQuotedScalarIndent => {
            ("A quote is not closed", "Add the closing quote, here or on a line above.")
        }
        UnknownQuotedScalarEscape | InvalidQuotedScalarHexEscape => {
            ("A backslash in double quotes starts an escape", "Use single quotes.")
        }
        UnknownAnchor => ("YAML reads a leading `*` as an alias", AS_BLOCK),
        UndeclaredTagHandle | InvalidTagTerminator => {
            ("YAML reads a leading `!` as a tag", QUOTE_VALUE_HELP)
        }
        UnexpectedCharacter { .. } => ("YAML does not allow this character here", AS_BLOCK),
        SimpleKeyExpected | InvalidSimpleKey => {
            ("A key was expected here", "Write `key: value`, with a space after the colon.")
        }
        ExpectedFlowSequenceSeparator
        | ExpectedFlowMappingSeparator
        | UnclosedFlowCollection { .. }
        | MismatchedFlowCollectionEnd { .. } => (
            "A comma or closing bracket was expected",
            "Close the bracket. Inside brackets, put quotes around values that hold `${NAME}`.",
        ),
        RecursionLimitExceeded => ("This is nested too deeply", "Check the brackets."),
        _ => (
            "This is not valid YAML",
            "Line it up with the other keys or items of its level. If it is text, put the whole \
             value in single quotes.",
        ),
    };
    ParseError::new(&(start..start + 1), message, help)
}
