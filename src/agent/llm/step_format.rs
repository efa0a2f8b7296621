//! Puts what a model chose into the step language, in words that are seen to lead back to it.

use std::sync::LazyLock;

use regex::Regex;

use super::page_view::{find_row, label_of};
use crate::{
    interaction::ElementRef,
    page::{Element, normalize_whitespace},
    scenario::language::{InputValue, Instruction, Statement, Target, parse_steps},
    semantics::{
        controls::{self, RequiredCapability},
        items,
        resolution::ResolutionContext,
    },
    trace::ClickKind,
};

const PLACES: [&str; 6] = ["first", "second", "third", "fourth", "fifth", "sixth"];

/// The text in whichever quotation marks it does not hold.
pub fn quoted(text: &str) -> String {
    if text.contains('"') { format!("`{text}`") } else { format!("\"{text}\"") }
}

/// What the step means, if it is a single clause.
pub fn parse_statement(step: &str) -> Option<Statement> {
    let mut clauses = parse_steps(step).into_iter().flat_map(|sentence| sentence.clauses);
    clauses.next().filter(|_| clauses.next().is_none()).map(|clause| clause.statement)
}

/// A deed of the trace, such as `click div "Edit"`, without the role, which may be no word of the step language.
pub fn as_step(deed: &str) -> Option<String> {
    static ROLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(^click|-click|^hover over|^(?:un)?check|^fill|^find| in| into| to) \w+ ""#)
            .expect("it is valid")
    });
    let step = ROLE.replace(deed, "$1 \"");
    let (first, rest) =
        step.split_at_checked(1).filter(|_| !["scroll", "wait for the page"].contains(&deed))?;
    Some(first.to_uppercase() + rest)
}

/// Ways to name an element, the plainest first.
fn phrases(element: Element<'_>) -> Vec<String> {
    let name = quoted(&normalize_whitespace(&label_of(element)));
    let kind = match &*element.role {
        "link" | "button" | "checkbox" | "tab" | "option" | "radio" => format!(" {}", element.role),
        _ if element.is_field() => " field".into(),
        _ => String::new(),
    };
    let section = element.find_preceding_heading().map(Element::to_single_line);
    let row = find_row(element)
        .filter(|_| !element.textual || element.find_column_header().is_some())
        .map(items::get_item_title);
    // Its row is named even while it is the only one, since another run may have more.
    let mut phrases: Vec<_> =
        row.iter().map(|row| format!("{name} in the row of {}", quoted(row))).collect();
    phrases.extend([name.clone(), format!("the {name}{kind}")]);
    phrases.extend(row.map(|row| format!("the{kind} in the row of {}", quoted(&row))));
    phrases.extend(
        section.map(|section| format!("the {name}{kind} in the {} section", quoted(&section))),
    );
    phrases.extend(PLACES.map(|place| format!("the {place} {name}{kind}")));
    phrases
}

/// The target of a step, and what the step needs of it.
fn target_of(instruction: Instruction, value: &str) -> Option<(Target, RequiredCapability)> {
    match instruction {
        Instruction::Click(target, ClickKind::Single) => Some((target, RequiredCapability::Click)),
        Instruction::Click(target, _) => Some((target, RequiredCapability::PointerAction)),
        Instruction::Hover(target) => Some((target, RequiredCapability::Any)),
        Instruction::SetChecked { target, .. } => Some((target, RequiredCapability::Toggle)),
        Instruction::Clear(target) | Instruction::Select { from: Some(target), .. } => {
            Some((target, RequiredCapability::Field))
        }
        Instruction::Fill { target, value: InputValue::Literal(typed) } if typed == value => {
            Some((target?, RequiredCapability::Field))
        }
        _ => None,
    }
}

/// The first phrase that `leads_back`.
fn phrase_for(
    spot: &ElementRef,
    read: impl Fn(&str) -> Option<(Target, RequiredCapability)>,
) -> Option<String> {
    let element = spot.element();
    let is_same = |found: Element| {
        found == element
            || found.control
                && element.control
                && (found.contains(element) || element.contains(found))
            || found.href == element.href
                && element.href.starts_with("http")
                && !element.href.contains('#')
    };
    phrases(element).into_iter().find(|phrase| {
        read(phrase).is_some_and(|(target, need)| {
            let found = controls::resolve_controls(
                &spot.page,
                &target,
                need,
                &ResolutionContext::default(),
                element.hidden,
            );
            matches!(&found[..], [only] if is_same(only.element))
        })
    })
}

/// A noun phrase that finds just this element.
pub fn target_phrase(spot: &ElementRef, need: RequiredCapability) -> Option<String> {
    phrase_for(spot, |phrase| Some((crate::scenario::language::parse_target(phrase), need)))
}

/// A step, and whether the step language would carry it out on this very element.
pub struct Worded {
    pub step: String,
    pub is_exact: bool,
}

impl Worded {
    pub fn exact(step: impl Into<String>) -> Self {
        Worded { step: step.into(), is_exact: true }
    }

    /// `lead` is the step up to its target, and `value` what it types.
    pub fn on(spot: &ElementRef, lead: &str, value: &str) -> Self {
        let phrase =
            phrase_for(spot, |phrase| match parse_statement(&format!("{lead} {phrase}"))? {
                Statement::Do(instruction) => target_of(instruction, value),
                _ => None,
            });
        let is_exact = phrase.is_some();
        let phrase = phrase.unwrap_or_else(|| phrases(spot.element()).remove(0));
        Worded { step: format!("{lead} {phrase}"), is_exact }
    }
}
