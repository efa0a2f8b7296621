//! Predicates with a special form: exclusive contents, "never" and script errors.

use super::syntax::{Condition, ElementKind, Predicate, Target};
use crate::{text::token_slice::TokenSlice, trace::ComparisonOperator};

const SCRIPT_ERRORS: &str = "javascript error|javascript errors|js error|js errors|script error|\
    script errors|page errors|uncaught error|uncaught errors|unhandled errors|runtime errors|\
    exception|exceptions|javascript exception|javascript exceptions|js exception|js exceptions";
const CONSOLE_ERRORS: &str =
    "console error|console errors|browser console errors|javascript console errors";
const CONSOLE: &str = "console|browser console|javascript console|js console";

/// Parses `No JavaScript errors`, `The console has no errors` and their variants.
pub fn parse_script_errors(words: TokenSlice) -> Option<Condition> {
    let rest = words.trim_prefix("the");
    let in_console = rest.strip_prefix(CONSOLE).filter(|rest| !rest.starts_with("error|errors"));
    let rest = in_console.unwrap_or(rest.trim_prefix("page|app|application|browser|there"));
    let rest = rest.trim_prefixes(
        "should|must|is|are|was|were|be|has|have|shows|show|throws|throw|logs|log|contains|contain|\
         loads|load|reports|raises",
    );
    let rest = rest.strip_prefix(
        "no|without|without any|not have any|does not have any|does not throw any|free of",
    )?;
    let rest = rest.trim_prefix("uncaught|unhandled");
    let console_noun = rest.strip_prefix(CONSOLE_ERRORS);
    let script_noun = rest.strip_prefix(SCRIPT_ERRORS);
    let tail = console_noun.or(script_noun).or(rest.strip_prefix("error|errors"))?.trim_prefixes(
        "should|must|is|are|was|were|be|has|have|been|occur|occurs|occurred|thrown|raised|logged|\
         reported|shown|appear|appears|present|on the page",
    );
    let location = tail
        .strip_prefix("in|on|to")
        .filter(|location| location.trim_prefix("the").matches(CONSOLE));
    let console = in_console.or(console_noun).or(location).is_some();
    let is_complete = tail.is_empty() || location.is_some();
    (is_complete && (console || script_noun.is_some()))
        .then_some(Condition { predicate: Predicate::ScriptError { console }, negated: true })
}

/// Returns the text of `words` without its "only" or "and nothing else", if it has one.
pub fn strip_exclusivity(words: TokenSlice) -> Option<String> {
    if let Some(rest) =
        words.strip_suffix("nothing else|nothing more|no other items|no other rows|no others")
    {
        return Some(rest.strip_suffix(", and|and|,|but")?.to_text());
    }
    const VERBS: &str =
        "contains|contain|includes|include|lists|list|shows|show|holds|hold|has|have|says";
    let index = (1..words.len()).find(|index| {
        let rest = words.slice_from(index + 1);
        let precedes_name = rest
            .first()
            .is_some_and(|next| next.is_quoted() || next.is_alphabetic() && !next.is_plain());
        words[*index].matches("only|just")
            && (rest.starts_with(VERBS) || words[index - 1].matches(VERBS) && precedes_name)
    })?;
    Some(format!("{} {}", words.slice_to(index).to_text(), words.slice_from(index + 1).to_text()))
}

/// Makes `conditions`, which list the contents of one subject, exclusive. Returns `None` if they
/// are anything else.
pub fn make_exclusive(mut conditions: Vec<Condition>) -> Option<Vec<Condition>> {
    let get_container = |condition: &Condition| match &condition.predicate {
        _ if condition.negated => None,
        Predicate::HasText { subject, exact: false, .. } => Some(subject.clone()),
        _ => None,
    };
    if let [Condition { predicate: Predicate::Count { .. }, .. }] = &conditions[..] {
        return Some(conditions);
    }
    let container = get_container(conditions.first()?)?;
    if conditions.iter().any(|condition| get_container(condition).as_ref() != Some(&container)) {
        return None;
    }
    if matches!(container.kind, None | Some(ElementKind::List | ElementKind::Section)) {
        let subject = Target {
            phrase: "items".into(),
            kind: Some(ElementKind::Row),
            within: Some(Box::new(container)),
            ..Target::default()
        };
        let predicate = Predicate::Count {
            subject,
            compare: ComparisonOperator::Equal,
            count: conditions.len(),
        };
        conditions.push(Condition { predicate, negated: false });
        return Some(conditions);
    }
    let is_single_value = matches!(
        container.kind,
        Some(ElementKind::Field | ElementKind::Dropdown | ElementKind::Heading)
    );
    match &mut conditions[..] {
        [Condition { predicate: Predicate::HasText { exact, .. }, .. }] if is_single_value => {
            *exact = true
        }
        _ => return None,
    }
    Some(conditions)
}

/// Extends the absence in `condition` over the whole goal. Returns `None` unless it is of quoted
/// text anywhere on the page.
pub fn extend_over_goal(condition: Condition) -> Option<Condition> {
    let target = match condition.predicate {
        _ if !condition.negated => return None,
        Predicate::Visible(target) => target,
        Predicate::Message { text: Some(text), .. } => {
            Target { quoted: true, ..super::target::from_name(&text) }
        }
        _ => return None,
    };
    let is_page_text = target.quoted
        && target.within.is_none()
        && target.selector.is_none()
        && matches!(target.kind, None | Some(ElementKind::Text | ElementKind::Message));
    is_page_text.then_some(Condition { predicate: Predicate::EverVisible(target), negated: true })
}
