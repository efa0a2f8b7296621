//! Derives the answer to a question from one page snapshot and the step log.

use std::sync::Arc;

use super::step_log::{SelectedRecord, StepLog};
use crate::{
    interaction::ElementRef,
    page::{Element, LocatorHints, Page},
    scenario::language::{Condition, ElementKind, Predicate, Target},
    semantics::{
        collections,
        conditions::{
            AssertionSubject, AssertionTemplate, ConditionResult, amounts,
            assertion_templates::assert_content,
        },
        containers, items,
        lexicon::{
            ControlIntent,
            records::AMOUNT_NOUNS,
            steps::SELECTION_PARTICIPLES,
            subject::{NAME_ATTRIBUTES, PAGE_TITLE_NAMES, PRICE_ATTRIBUTES, ROW_NOUNS, URL_NAMES},
        },
        measures::{Measurement, find_measurement},
        page_identity::identify_page,
        resolution::ResolutionContext,
        values::{self, PageValue},
        words::{self, TextQuery},
    },
    text::{
        amount_template::{build_template, read_amount},
        phrase::find_phrase,
    },
    trace::{Assertion, ComparisonOperator, ContentAssertion, Locator},
};

const MAX_LISTED: usize = 20;

/// An answer, with the assertions for an amount in it.
#[derive(Default)]
pub struct AnswerWithAssertions {
    pub text: String,
    pub assertion_template: Option<AssertionTemplate>,
    /// Holds before the first click on the record with this name.
    pub earlier_assertion: Option<(String, Assertion)>,
    /// The records that the answer names.
    pub records: Option<Vec<SelectedRecord>>,
}

impl From<String> for AnswerWithAssertions {
    fn from(text: String) -> Self {
        AnswerWithAssertions { text, ..AnswerWithAssertions::default() }
    }
}

/// Derives answers from one snapshot and the steps before it.
pub struct AnswerBuilder<'a> {
    pub page: &'a Arc<Page>,
    pub resolution_context: &'a ResolutionContext,
    pub log: &'a StepLog,
}

impl<'a> AnswerBuilder<'a> {
    fn get_displayed_page(&self) -> &'a Page {
        self.page.displayed()
    }

    /// Returns the records that the steps chose, or else the one that they opened.
    fn get_selections(&self) -> Vec<SelectedRecord> {
        let (chosen, opened): (Vec<_>, Vec<_>) =
            self.log.selections.iter().cloned().partition(|selection| selection.is_chosen);
        if chosen.is_empty() && opened.len() == 1 { opened } else { chosen }
    }

    pub fn answer_which(&self, target: &Target) -> Option<AnswerWithAssertions> {
        let page = self.get_displayed_page();
        let is_described =
            target.within.is_some() || target.selector.is_some() || !target.limits.is_empty();
        let records = if is_described {
            let rows = match &target.selector {
                Some(_) => containers::resolve_container(page, target, self.resolution_context)
                    .iter()
                    .map(|region| region.root)
                    .collect(),
                None => collections::find_rows(page, target, self.resolution_context)?,
            };
            let to_selection = |row: Element| SelectedRecord {
                name: collections::get_record_name(row),
                target: target.clone(),
                row: Some(ElementRef::from_element(self.page, self.page.get_element(row.index))),
                is_chosen: false,
            };
            rows.into_iter().map(to_selection).collect()
        } else {
            let values = values::resolve_values(page, target, self.resolution_context);
            let is_choice =
                |value: &PageValue| value.element.is_choice_list() && !value.text.is_empty();
            let mut selections = self.get_selections();
            selections.retain(|selection| matches_noun(selection, target));
            if selections.is_empty()
                || matches!(&values[..], [value] if is_choice(value))
                    && !collections::is_generic(target)
            {
                return self.answer_from_values(target, values);
            }
            selections
        };
        let mut names: Vec<_> =
            records.iter().take(MAX_LISTED).map(|record| record.name.clone()).collect();
        names.extend(
            (records.len() > MAX_LISTED)
                .then(|| format!("and {} more", records.len() - MAX_LISTED)),
        );
        (!names.is_empty())
            .then(|| AnswerWithAssertions { records: Some(records), ..names.join(", ").into() })
    }

    /// `resolved` is `target` with its pronouns replaced.
    pub fn answer_value(&self, target: &Target, resolved: &Target) -> Option<AnswerWithAssertions> {
        let page = self.get_displayed_page();
        match &*words::tokenize_text(&target.phrase).join(" ") {
            phrase if URL_NAMES.contains(phrase) => {
                return Some(page.url.clone().into());
            }
            phrase if PAGE_TITLE_NAMES.contains(phrase) && target.within.is_none() => {
                return Some(page.title.clone().into());
            }
            _ => {}
        }
        let records = self.log.answered.clone().unwrap_or_else(|| self.get_selections());
        let owner = target
            .within
            .as_deref()
            .filter(|owner| owner.selector.is_none() && owner.limits.is_empty());
        let is_about_record = owner.is_some_and(|owner| {
            let noun = Target { name: strip_choice_words(&owner.name), ..owner.clone() };
            let is_definite =
                noun.name != owner.name || collections::is_generic(owner) && owner.kind.is_none();
            owner.is_back_reference
                || is_definite && records.iter().any(|record| matches_noun(record, &noun))
        });
        if is_about_record && !records.is_empty() {
            let [record] = &records[..] else { return None };
            return self.answer_record_value(record, &target.name);
        }
        // "The price" and "the product name" refer to the only chosen record.
        let chosen = records.first().filter(|_| records.len() == 1 && target.within.is_none());
        let attribute = words::tokenize_text(&strip_choice_words(&target.name)).join(" ");
        let attribute = attribute.trim_start_matches("product ").trim_start_matches("item ");
        let is_record_attribute =
            attribute == "price" || attribute == "name" && attribute.len() < target.name.len();
        match chosen.filter(|_| is_record_attribute) {
            Some(record) => self.answer_record_value(record, attribute),
            None => self.answer_from_values(
                target,
                values::resolve_values(page, resolved, self.resolution_context),
            ),
        }
    }

    /// Answers with the attribute `name` of `record`, as its row showed it or as the page shows it
    /// now.
    fn answer_record_value(
        &self,
        record: &SelectedRecord,
        name: &str,
    ) -> Option<AnswerWithAssertions> {
        if words::is_one_of(name, NAME_ATTRIBUTES) {
            return Some(record.name.clone().into());
        }
        let owner = Target {
            quoted: true,
            ..crate::semantics::resolution::build_named_target(&record.name)
        };
        let subject = Target {
            within: Some(Box::new(owner)),
            ..crate::semantics::resolution::build_named_target(name)
        };
        let current = self.answer_from_values(
            &subject,
            values::resolve_values(self.get_displayed_page(), &subject, self.resolution_context),
        );
        let row = record.row.as_ref().map(|row| row.page.displayed().get_element(row.index));
        // A price is read from the row as it was when chosen. Other attributes may have changed
        // since.
        let Some((row, Measurement { text: measured_text, .. })) = row
            .filter(|_| words::is_one_of(name, PRICE_ATTRIBUTES))
            .and_then(|row| Some((row, find_measurement(row, name, "")?)))
        else {
            return current;
        };
        let text = row.get_amount_text();
        let amount = row
            .find_amounts()
            .into_iter()
            .find(|amount| find_phrase(&measured_text, &row.text()[amount.span.clone()]).is_some());
        let content_assertion = amount.map(|amount| {
            let label = find_phrase(&text, &record.name).map(|label| {
                let start = label.as_ptr() as usize - text.as_ptr() as usize;
                start..start + label.len()
            });
            let (template, style) = build_template(&text, label, &amount);
            ContentAssertion::Amount {
                template: template.into(),
                style,
                compare: ComparisonOperator::Equal,
                number: amount.value,
            }
        });
        if std::ptr::eq(row.page, self.get_displayed_page()) {
            let hints = LocatorHints {
                key: Some(record.name.clone()),
                excluded_text: Some(measured_text.clone()),
                ..LocatorHints::default()
            };
            let assertion_template = content_assertion.map(|assertion| {
                assert_content(AssertionSubject::One(row.element_id(), hints), assertion)
            });
            return Some(AnswerWithAssertions { assertion_template, ..measured_text.into() });
        }
        // On the whole page, the template must find this row's amount first.
        let is_unique = |assertion: &ContentAssertion| {
            let page_text = row.page.root().get_amount_text().replace('\t', " ");
            matches!(assertion, ContentAssertion::Amount { template, style, number, .. }
                if read_amount(&page_text, &template.to_string(), *style) == Some(*number))
        };
        let earlier_assertion = content_assertion.filter(is_unique).map(|assertion| {
            (record.name.clone(), Assertion::Content { on: Locator::default(), assertion })
        });
        let assertion_template = current
            .filter(|current| current.text == measured_text)
            .and_then(|current| current.assertion_template);
        Some(AnswerWithAssertions {
            text: measured_text,
            assertion_template,
            earlier_assertion,
            records: None,
        })
    }

    /// Answers with the one value among `values`, or with all of them if `target` is plural.
    fn answer_from_values(
        &self,
        target: &Target,
        mut values: Vec<PageValue<'_>>,
    ) -> Option<AnswerWithAssertions> {
        values.retain(|value| !value.text.is_empty() && value.element.input != "password");
        let is_plural = target.name.ends_with('s')
            && !target.name.ends_with("ss")
            && !target.name.ends_with("us");
        if values.iter().any(|value| value.text != values[0].text) {
            let texts: Vec<_> = values.iter().map(|value| &*value.text).collect();
            return (is_plural && texts.len() <= MAX_LISTED).then(|| texts.join(", ").into());
        }
        let value = values.first()?;
        let amounts = amounts::find_value_amounts(value);
        let Some(amount) = amounts.iter().find(|amount| amount.is_money()) else {
            let is_bare_total =
                amounts.len() == 1 && words::contains_any_phrase(&target.name, AMOUNT_NOUNS);
            let assertion_template = is_bare_total.then(|| {
                amounts::assert_amount(
                    value,
                    &amounts[0],
                    ComparisonOperator::Equal,
                    amounts[0].value,
                )
            });
            return Some(AnswerWithAssertions { assertion_template, ..value.text.clone().into() });
        };
        let has_struck_text =
            value.element.subtree().any(|element| element.struck) && value.element.input.is_empty();
        let text = if has_struck_text {
            &value.get_scope().text()[amount.span.clone()]
        } else {
            &value.text
        };
        let template =
            amounts::assert_amount(value, amount, ComparisonOperator::Equal, amount.value);
        Some(AnswerWithAssertions { assertion_template: Some(template), ..text.to_owned().into() })
    }

    pub fn answer_count(&self, subject: &Target) -> Option<AnswerWithAssertions> {
        let page = self.get_displayed_page();
        let members = collections::find_members(page, subject, self.resolution_context)?;
        let is_quantity = |element: Element| {
            let label = element.find_column_header().map_or(element.label(), Element::text);
            let displayed = if element.is_field() {
                values::get_displayed_value(element)
            } else {
                element.to_single_line()
            };
            TextQuery::new("quantity").score(label) > 0.0
                && displayed.parse::<u32>().is_ok_and(|quantity| quantity > 1)
        };
        // With two units in one row, "how many items" has two answers.
        let has_multiples = !words::contains_any_phrase(&subject.phrase, ROW_NOUNS)
            && members.iter().flat_map(|row| row.subtree()).any(is_quantity);
        let has_next_page = page
            .root()
            .controls()
            .any(|control| !control.disabled && ControlIntent::MoreRows.is_label(control.label()));
        let suffix = if has_next_page && !collections::is_widget(page, subject) {
            " on this page"
        } else {
            ""
        };
        (!has_multiples).then(|| format!("{}{suffix}", members.len()).into())
    }

    pub fn answer_whether(
        &self,
        condition: &Condition,
        result: ConditionResult,
    ) -> Option<AnswerWithAssertions> {
        let (mut holds, mut actual) = (result.holds?, result.actual);
        if let Predicate::OnPage(target) = &condition.predicate
            && !holds
        {
            let query = TextQuery::new(&target.name);
            let is_target = |name: &String| query.score(name) > 0.0;
            let was_visited = self
                .log
                .pages
                .iter()
                .any(|page| identify_page(page.displayed(), &target.name).is_some());
            if self.log.destinations.last().is_some_and(is_target) && !was_visited {
                (holds, actual) = (true, format!("a step opened \"{}\"", target.name));
            } else if was_visited || self.log.destinations.iter().any(is_target) {
                // The page is no longer current, so "did you reach" and "are you on" disagree.
                return None;
            }
        }
        let verdict = if holds != condition.negated { "Yes" } else { "No" };
        Some(format!("{verdict} ({actual})").into())
    }
}

/// Returns whether the noun of `target`, such as "monitor" or "product", matches `selection`.
fn matches_noun(selection: &SelectedRecord, target: &Target) -> bool {
    let context = selection
        .row
        .as_ref()
        .map(|row| items::get_list_context(row.element()))
        .unwrap_or_default();
    let known = format!(
        "{} {} {} {context}",
        selection.name, selection.target.phrase, selection.target.noun
    );
    matches!(target.kind, None | Some(ElementKind::Row))
        && (collections::is_generic(target)
            || TextQuery::new(&target.name).is_subset_of(&words::extract_terms(&known)))
}

/// Returns "product" for "selected product".
fn strip_choice_words(name: &str) -> String {
    let words = name.split(' ').filter(|word| !words::is_one_of(word, SELECTION_PARTICIPLES));
    words.collect::<Vec<_>>().join(" ")
}
