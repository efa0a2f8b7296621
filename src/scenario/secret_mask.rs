//! Quotes a line of an invalid scenario without its secrets.
//!
//! The file may not be valid YAML, so this uses line heuristics and masks anything ambiguous.

use std::ops::Range;

use super::{
    keys,
    passwords::{mentions_password, split_ascii_words},
    sensitive::{find_in_text, is_sensitive_label},
};

const MASK: &str = "***";

/// The words that stay unmasked in a sentence that may contain a password.
const STEP_WORDS: &str = "a and as click do enter field fill in into log never not password sign \
                          the then to type user username with";

/// Returns the masked parts of line `index` before, inside and after the `marked` bytes.
pub(super) fn quote_line(text: &str, index: usize, marked: Range<usize>) -> [String; 3] {
    let lines: Vec<&str> = text.split('\n').collect();
    let line = lines[index];
    let contexts = classify_lines(&lines);
    let mut hidden = vec![false; line.len()];
    let mut hide = |span: Range<usize>| hidden[span].fill(true);

    hide(find_value_start(line, contexts[index])..line.len());
    find_embedded_credentials(line).for_each(&mut hide);
    for (number, other) in lines.iter().enumerate() {
        let candidates = find_password_candidates(&lines, number);
        if number == index {
            candidates.into_iter().for_each(&mut hide);
            continue;
        }
        // A secret that is written elsewhere may be repeated here.
        let value = (contexts[number] != LineContext::Public)
            .then(|| find_value_start(other, contexts[number]));
        let spans = value.map(|start| start..other.len()).into_iter();
        let unusual = candidates
            .into_iter()
            .filter(|word_span| !other[word_span.clone()].chars().all(char::is_alphabetic));
        for span in spans.chain(find_embedded_credentials(other)).chain(unusual) {
            let secret = other[span].split(" #").next().unwrap_or_default();
            let secret =
                secret.trim_matches(|c: char| c.is_whitespace() || is_quote(c) || c == '.');
            if secret.len() > 2 {
                line.match_indices(secret)
                    .for_each(|(offset, _)| hide(offset..offset + secret.len()));
            }
        }
    }

    let mut parts = [String::new(), String::new(), String::new()];
    for (offset, c) in line.char_indices() {
        let part = usize::from(offset >= marked.start) + usize::from(offset >= marked.end);
        if !hidden[offset] {
            parts[part].push(c);
        } else if offset == 0 || !hidden[offset - 1] || offset == marked.start {
            parts[part].push_str(MASK);
        }
    }
    parts
}

#[derive(Clone, Copy, PartialEq)]
enum LineContext {
    Public,
    /// The key of a section that holds secrets, or an entry directly under it.
    Entry,
    /// A line nested below an entry, where an apparent label may be part of a value.
    Value,
}

fn classify_lines(lines: &[&str]) -> Vec<LineContext> {
    let (mut is_secret_section, mut entry_indent) = (false, None);
    let margin =
        lines.iter().find(|line| find_label_end(line).is_some()).map_or(0, |line| get_indent(line));
    let classify_line = |line: &&str| {
        if line.trim().is_empty() {
            return LineContext::Public;
        }
        if let Some(end) = find_label_end(line)
            && get_indent(line) <= margin
            && !line.trim_start().starts_with('-')
        {
            (is_secret_section, entry_indent) = (!keys::is_public(&line[..end]), None);
            return if is_secret_section { LineContext::Entry } else { LineContext::Public };
        }
        match is_secret_section {
            false => LineContext::Public,
            true if get_indent(line) <= *entry_indent.get_or_insert(get_indent(line)) => {
                LineContext::Entry
            }
            true => LineContext::Value,
        }
    };
    lines.iter().map(classify_line).collect()
}

fn get_indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Returns the offset of the colon in `label: value`.
fn find_label_end(line: &str) -> Option<usize> {
    let colon = line.find(": ").or_else(|| line.trim_end().strip_suffix(':').map(str::len))?;
    (!line.trim_start().starts_with('#')).then_some(colon)
}

/// Returns the offset from which the rest of `line` is masked.
fn find_value_start(line: &str, context: LineContext) -> usize {
    match (find_label_end(line), context) {
        (None, LineContext::Public) => line.len(),
        (Some(end), LineContext::Public) if keys::is_public(&line[..end]) => line.len(),
        (Some(end), LineContext::Public | LineContext::Entry) => {
            end + 1 + get_indent(&line[end + 1..])
        }
        (None, LineContext::Entry) | (_, LineContext::Value) => get_indent(line),
    }
}

/// Returns the spans of the defaults of variables, the credentials in URLs, and card data.
fn find_embedded_credentials(line: &str) -> impl Iterator<Item = Range<usize>> {
    let defaults = line.match_indices("${").filter_map(|(offset, _)| {
        let end = line[offset..].find('}').map_or(line.len(), |end| offset + end);
        let name_end = line[offset + 2..end].find(|c: char| !c.is_alphanumeric() && c != '_')?;
        let start = offset + 2 + name_end;
        Some(if line[start..end].starts_with(":-") { start + 2..end } else { start..end })
    });
    let logins = line.rfind('@').and_then(|end| Some(line[..end].find("://")? + 3..end));
    let sensitive_values = find_in_text(line).into_iter().flat_map(|(_, value)| {
        Vec::from_iter(line.match_indices(&value).map(|(start, _)| start..start + value.len()))
    });
    defaults.chain(logins).chain(sensitive_values)
}

/// Returns the spans in line `index` that may be a password: any word of a sign-in sentence.
fn find_password_candidates(lines: &[&str], index: usize) -> Vec<Range<usize>> {
    let line = lines[index];
    let has = |keywords: &[&str]| {
        split_ascii_words(line).iter().any(|word| keywords.contains(&word.as_str()))
    };
    let signs_in = has(&["login", "signin", "credentials", "authenticate"])
        || has(&["sign", "log"]) && has(&["in", "on", "into"]);
    let follows_password =
        lines[index.saturating_sub(2)..index].iter().any(|line| mentions_password(line));
    if !(mentions_password(line)
        || is_sensitive_label(line)
        || signs_in
        || follows_password && has(&["enter", "type", "fill"]))
    {
        return Vec::new();
    }
    let label = find_label_end(line).filter(|&end| {
        keys::is_public(&line[..end])
            || line[..end].trim_start_matches([' ', '-']).chars().all(char::is_alphabetic)
    });
    let mut offset =
        label.map_or(line.len() - line.trim_start_matches([' ', '-']).len(), |end| end + 1);
    let mut spans = Vec::new();
    for word in line[offset..].split(' ') {
        let bare = word.trim_end_matches([':', ',', '.']).to_lowercase();
        if !STEP_WORDS.split(' ').any(|known| known == bare) {
            let start = offset + word.len() - word.trim_start_matches(is_quote).len();
            spans.push(start..start + word.trim_matches(is_quote).len());
        }
        offset += word.len() + 1;
    }
    spans
}

fn is_quote(c: char) -> bool {
    "\"'“”‘’".contains(c)
}
