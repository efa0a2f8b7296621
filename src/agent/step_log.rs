//! Records what the steps of a goal showed, selected and opened, for assertions and questions.

use std::{collections::HashSet, sync::Arc};

use crate::{
    interaction::{ElementRef, context::PronounReferent},
    page::{Element, Page},
    scenario::language::{Condition, Instruction, Predicate, Target},
    semantics::{
        busy::is_progress_text,
        collections, items,
        lexicon::subject::{DISAPPEARANCE_PHRASES, DISCARDING_VERBS, SELECTING_VERBS},
        words,
    },
    session::{Result, fail},
};

const MAX_PAGES: usize = 200;

/// A record that a step acted on.
#[derive(Clone)]
pub struct SelectedRecord {
    pub name: String,
    /// The target of the step that matched it.
    pub target: Target,
    /// Its row when a step first acted on it, if it had one.
    pub row: Option<ElementRef>,
    /// A step chose it, as opposed to only opening it.
    pub is_chosen: bool,
}

#[derive(Default)]
pub struct StepLog {
    /// The page before each instruction.
    pub pages: Vec<Arc<Page>>,
    /// Text that an action showed only temporarily.
    pub transient: Vec<String>,
    /// The last instruction that succeeded was a task.
    pub ends_with_task: bool,
    /// The names of the pages that steps opened.
    pub destinations: Vec<String>,
    /// In the order of the steps.
    pub selections: Vec<SelectedRecord>,
    /// The referent of "it" in a question: the records that an earlier answer named.
    pub answered: Option<Vec<SelectedRecord>>,
    /// The URL of the error page that an assertion expected.
    pub expected_error_url: Option<String>,
}

impl StepLog {
    pub fn record_page(&mut self, page: &Arc<Page>) {
        if self.pages.len() < MAX_PAGES
            && self.pages.last().is_none_or(|last| !Arc::ptr_eq(last, page))
        {
            self.pages.push(page.clone());
        }
    }

    /// Records an `instruction` that succeeded. `focus` is the referent of "it", if the
    /// instruction changed it.
    pub fn record_instruction(
        &mut self,
        instruction: &Instruction,
        focus: Option<&PronounReferent>,
        after: &Page,
    ) {
        self.answered = None;
        self.ends_with_task = matches!(instruction, Instruction::Task(_));
        let (verb, is_task) = match instruction {
            Instruction::Task(task) => (&*task.verb, true),
            Instruction::Click(target, _) => (&*target.name, false),
            Instruction::Select { from: None, .. }
            | Instruction::SetChecked { checked: true, .. } => ("select", false),
            Instruction::GoTo(_) => ("", false),
            _ => return,
        };
        let starts_with = |verbs: &[&str]| {
            words::tokenize_text(verb).first().is_some_and(|first| verbs.contains(&&**first))
        };
        let selection =
            focus.and_then(|focus| build_selection(focus, is_task, starts_with(SELECTING_VERBS)));
        match selection {
            Some(selection) => {
                let earlier =
                    self.selections.extract_if(.., |other| other.name == selection.name).last();
                let is_chosen = selection.is_chosen
                    || earlier.as_ref().is_some_and(|earlier| earlier.is_chosen);
                let row = earlier.and_then(|earlier| earlier.row).or(selection.row.clone());
                self.selections.extend(
                    (!starts_with(DISCARDING_VERBS)).then_some(SelectedRecord {
                        is_chosen,
                        row,
                        ..selection
                    }),
                );
            }
            // "Add to cart" on the page of the record that was opened last.
            None if starts_with(SELECTING_VERBS)
                && !matches!(
                    instruction,
                    Instruction::SetChecked { .. } | Instruction::Select { .. }
                ) =>
            {
                let is_open = |last: &&mut SelectedRecord| {
                    self.pages.last().is_some_and(|page| {
                        words::find_substring(page.text(), &last.name).is_some()
                    })
                };
                self.selections
                    .last_mut()
                    .filter(is_open)
                    .into_iter()
                    .for_each(|last| last.is_chosen = true);
            }
            None => {
                if let Instruction::GoTo(target) | Instruction::Click(target, _) = instruction
                    && self.pages.last().is_some_and(|before| has_opened_view(before, after))
                {
                    self.destinations.push(target.name.clone());
                }
            }
        }
    }
}

/// Fails if `condition` negates a notification of the last action, since it would hold once the
/// notification expires. The negation is allowed after an assertion has expected the notification,
/// or if `clause_text` says that it disappears.
pub fn check_notifications(
    notifications: &mut Vec<String>,
    condition: &Condition,
    clause_text: &str,
) -> Result<()> {
    let name = match &condition.predicate {
        Predicate::Visible(target) if target.within.is_none() => &target.name,
        Predicate::Message { text: Some(text), .. } => text,
        _ => return Ok(()),
    };
    if !condition.negated {
        notifications.retain(|text| words::find_substring(text, name).is_none());
        return Ok(());
    }
    let is_denied = |text: &&String| {
        words::tokenize_text(text) == words::tokenize_text(name) && !is_progress_text(text)
    };
    let expects_removal =
        words::contains_any_phrase(&clause_text.replacen(name, "", 1), DISAPPEARANCE_PHRASES);
    match notifications.iter().find(is_denied).filter(|_| !expects_removal) {
        Some(text) => fail!(
            "this does not hold: the last action showed \"{text}\"\nIf it is meant to go away, write: \"{text}\" disappears"
        ),
        None => Ok(()),
    }
}

/// Returns whether `after` is a different view from `before`, and not a sign-in page.
fn has_opened_view(before: &Page, after: &Page) -> bool {
    let is_landmark = |element: &Element| element.is_field() || element.is_heading();
    let known: HashSet<_> =
        before.visible_elements().filter(is_landmark).map(Element::label).collect();
    let mut landmarks = after.visible_elements().filter(is_landmark);
    !landmarks.clone().any(|element| element.input == "password")
        && (before.url != after.url || landmarks.any(|element| !known.contains(element.label())))
}

/// Returns the record that `focus` refers to, or `None` for a link in a menu.
fn build_selection(
    focus: &PronounReferent,
    is_task: bool,
    is_chosen: bool,
) -> Option<SelectedRecord> {
    let row = focus.row.as_ref().filter(|row_ref| {
        let row = row_ref.element();
        let has_price = || row.find_amounts().iter().any(|amount| amount.is_money());
        let is_pressed_title =
            words::find_substring(&items::get_item_title(row), &focus.title).is_some();
        row.is_item()
            && !items::is_site_chrome(row)
            && (is_task
                || row_ref.hints.scope.is_some()
                || is_pressed_title && (row.role == "row" || has_price()))
    });
    let name = match row {
        Some(row) => collections::get_record_name(row.element()),
        None if is_task && focus.row.is_none() => focus.title.clone(),
        None => return None,
    };
    (!name.is_empty()).then(|| SelectedRecord {
        name,
        target: focus.target.clone(),
        row: row.cloned(),
        is_chosen,
    })
}

/// Returns whether `focus` is unchanged since `earlier`.
pub fn is_same_focus(focus: &PronounReferent, earlier: &PronounReferent) -> bool {
    let get_page =
        |focus: &PronounReferent| focus.row.as_ref().map(|row_ref| Arc::as_ptr(&row_ref.page));
    (&focus.title, focus.element, get_page(focus))
        == (&earlier.title, earlier.element, get_page(earlier))
}
