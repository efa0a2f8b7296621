//! Picks an assertion that fails if an action does nothing, and that will hold on another run.

use std::sync::LazyLock;

use regex::Regex;

use super::context::ActionContext;
use crate::{
    guard::classify_risk,
    page::{Element, LocatorHints, build_url_pattern, normalize_whitespace},
    semantics::{
        items,
        locator_match::find_possible_matches,
        tone::classify_element_tone,
        words::{self, TextQuery},
    },
    session::{ActionEffect, Result, Session, StepError},
    trace::{Assertion, Locator, LocatorPart, TextMatch},
};

const MAX_ASSERTION_ATTEMPTS: usize = 4;

/// A relative time or a time of day, which a replay shows differently.
static VOLATILE_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)(ago|just now|right now|yesterday|today|tomorrow)|^(\w+ )?now$|in \d+ (second|minute|hour|day)s?|^\W*\d{1,2}:\d\d";
    Regex::new(pattern).expect("the volatile text pattern is valid")
});

/// Below this evidence score, only a number in the element is new.
const MIN_SIGNIFICANT_SCORE: i32 = 2;
/// The evidence score that an element needs on a new page.
const MIN_SCORE_AFTER_NAVIGATION: i32 = 8;
const MAX_CHANGED_ELEMENTS: usize = 300;
const MAX_REMOVED_TEXT_LENGTH: usize = 80;
const MAX_EVIDENCE_LENGTH: usize = 160;
/// How many elements, from a text upwards, are checked for being a time element.
const TIME_SEARCH_DEPTH: usize = 2;
/// A background change is attributed to a step only with fewer extra terms than this.
const EXTRA_TERM_LIMIT: usize = 2;
/// How many ancestors of a text are checked for being a tooltip.
const TOOLTIP_SEARCH_DEPTH: usize = 2;
/// The minimum length of the longest digit-free part of a label with numbers, in bytes.
const MIN_NON_NUMERIC_LENGTH: usize = 6;
/// How many elements, from a text upwards, are checked for being a notification.
const NOTIFICATION_SEARCH_DEPTH: usize = 4;
/// A message element is a notification only with fewer bytes of text than this.
const NOTIFICATION_LENGTH_LIMIT: usize = 400;
/// How many elements, from a text without a tone upwards, are checked for the role `alert`.
const ALERT_SEARCH_DEPTH: usize = 3;
/// The minimum length of a removed label that counts as evidence, unless it is a title.
const MIN_REMOVED_LABEL_LENGTH: usize = 3;
/// The maximum number of numeric texts that are tried as evidence.
const MAX_NUMERIC_CANDIDATES: usize = 2;
/// A token with a number counts as large from this length, in bytes.
const LARGE_NUMBER_LENGTH: usize = 5;

/// Whether a replay of the action with this `effect` would show or remove `element` again.
fn is_repeatable(element: Element<'_>, effect: &ActionEffect, step_query: &TextQuery) -> bool {
    let is_time = element
        .self_and_ancestors()
        .take(TIME_SEARCH_DEPTH)
        .any(|ancestor| ancestor.tag.contains("time"));
    let label = element.label();
    let matches_step = step_query.count_shared_terms(label) > 0;
    // A poll or a feed may deliver the action's own result.
    !is_time
        && (!effect.is_background(element)
            || matches_step
                && step_query
                    .find_extra_terms(label)
                    .is_some_and(|extra| extra.len() < EXTRA_TERM_LIMIT))
        && !VOLATILE_TEXT.find(label).is_some_and(|found| !step_query.text.contains(found.as_str()))
}

/// Whether `on` found a visible element before the action, so that asserting it proves nothing.
fn was_visible(on: &Locator, element: Element<'_>, effect: &ActionEffect) -> bool {
    let is_semantic =
        |part: &LocatorPart| !matches!(part, LocatorPart::Css { .. } | LocatorPart::TestId { .. });
    let ends_in_selector =
        on.0.iter()
            .rfind(|part| **part != LocatorPart::Visible)
            .is_some_and(|part| !is_semantic(part));
    find_possible_matches(&effect.before, on)
        .iter()
        .any(|old| !old.hidden && (!ends_in_selector || old.is_similar_to(element)))
}

fn has_number(text: &str) -> bool {
    words::tokenize_text(text).iter().any(|token| {
        token.starts_with(|character: char| character.is_ascii_digit())
            && token.matches(char::is_numeric).count() * 2 > token.len()
    })
}

/// Builds the assertion that no visible element has exactly `text`.
pub fn build_absence_assertion(text: &str) -> Assertion {
    Assertion::Hidden {
        on: Locator(vec![
            LocatorPart::Text { text: text.into(), exact: true },
            LocatorPart::Visible,
        ]),
    }
}

fn is_title(element: Element<'_>) -> bool {
    let label = element.label();
    !label.is_empty()
        && items::find_enclosing_item(element)
            .is_some_and(|row| items::get_item_title(row) == label)
}

fn is_position_independent(locator: &Locator) -> bool {
    !locator.0.iter().any(|part| matches!(part, LocatorPart::Nth { .. }))
}

/// Scores the new `element` as evidence that the action worked. Below 2, only a number is new.
fn score_evidence(element: Element<'_>, effect: &ActionEffect, step_query: &TextQuery) -> i32 {
    let label = element.label();
    if label.is_empty()
        || label.len() > MAX_EVIDENCE_LENGTH
        || element.role == "tooltip"
        || element.ancestors().take(TOOLTIP_SEARCH_DEPTH).any(|ancestor| ancestor.role == "tooltip")
    {
        return -1;
    }
    let longest_text = label
        .split(|character: char| character.is_ascii_digit())
        .map(str::trim)
        .max_by_key(|part| part.len())
        .unwrap_or("");
    let matches_step =
        step_query.count_shared_terms(label) > 0 && step_query.find_extra_terms(label).is_some();
    let was_displayed = effect.before.text().contains(if has_number(label) && !matches_step {
        longest_text
    } else {
        label
    });
    if has_number(label)
        && !matches_step
        && (was_displayed || longest_text.len() < MIN_NON_NUMERIC_LENGTH)
    {
        return 0;
    }
    let is_notification =
        element.self_and_ancestors().take(NOTIFICATION_SEARCH_DEPTH).any(|ancestor| {
            ancestor.role == "alert"
                || ancestor.message && ancestor.text().len() < NOTIFICATION_LENGTH_LIMIT
        });
    let is_status_message = is_notification
        && (classify_element_tone(element).is_some()
            || element
                .self_and_ancestors()
                .take(ALERT_SEARCH_DEPTH)
                .any(|ancestor| ancestor.role == "alert"));
    let is_fragment = !element.block
        && !element.control
        && element.parent().is_some_and(|parent| parent.text() != element.text());
    2 + 8 * i32::from(is_status_message)
        + 3 * i32::from(matches_step && !(is_status_message && is_fragment))
        + 2 * i32::from(element.is_heading())
        + i32::from(is_title(element))
        + i32::from(!was_displayed && !element.control)
}

pub async fn assert_effect(context: &mut ActionContext<'_>, effect: &ActionEffect) -> Result<()> {
    match infer_assertion(context, effect).await {
        Err(StepError::Stale | StepError::Failed(_)) => Ok(()),
        outcome => outcome,
    }
}

/// Asserts that the deleted record is absent from the list that its detail page redirected to.
async fn assert_deleted(context: &mut ActionContext<'_>, effect: &ActionEffect) -> Result<()> {
    let pressed = effect.acted_on.and_then(|key| effect.before.find(key));
    let deletes = pressed.is_some_and(|control| classify_risk(control.label()) == Some("delete"));
    let Some(focus) = context.focus.as_ref().filter(|_| deletes) else { return Ok(()) };
    let is_record_name =
        |text: &&str| text.eq_ignore_ascii_case(&focus.target.name) || *text == focus.title;
    let Some(name) = effect.before.root().text_elements().map(Element::text).find(is_record_name)
    else {
        return Ok(());
    };
    // "No results for" repeats the name, though not as a link.
    let link = LocatorPart::Role { role: "link".into(), name: Some(name.into()), exact: false };
    for assertion in [
        build_absence_assertion(name),
        Assertion::Hidden { on: Locator(vec![link, LocatorPart::Visible]) },
    ] {
        if context.session.evaluate_assertion(&assertion).await? {
            context.session.record_settle_step();
            context.session.assert_after_action(assertion);
            break;
        }
    }
    Ok(())
}

async fn infer_assertion(context: &mut ActionContext<'_>, effect: &ActionEffect) -> Result<()> {
    let has_navigated = assert_navigation(context.session, effect).await?;
    let changes = effect.get_changes();
    let focus_title = context.focus.as_ref().map_or("", |focus| &focus.title);
    let step_text =
        format!("{} {focus_title}", context.authorization.step.as_deref().unwrap_or_default());
    let step_query = TextQuery::new(&step_text);
    let mut appeared: Vec<_> = changes
        .appeared
        .iter()
        .take(MAX_CHANGED_ELEMENTS)
        .map(|element| (score_evidence(*element, effect, &step_query), *element))
        .collect();
    appeared
        .retain(|(score, _)| *score >= if has_navigated { MIN_SCORE_AFTER_NAVIGATION } else { 0 });
    // A notification on a page that a link opened belongs to that page, not to the action.
    appeared.retain(|(_, element)| {
        is_repeatable(*element, effect, &step_query)
            && (!has_navigated
                || effect.wrote
                || step_query.count_shared_terms(element.label()) > 0)
    });
    // A locator omits numbers, and the redactor would not recognise the remainder of a secret.
    appeared.retain(|(_, element)| !context.session.has_secret(element.label()));
    appeared.sort_by_key(|(score, _)| -score);
    let (significant, numeric): (Vec<_>, Vec<_>) =
        appeared.into_iter().partition(|(score, _)| *score >= MIN_SIGNIFICANT_SCORE);

    if assert_new_element(context, effect, significant, &step_text).await? {
        return Ok(());
    }
    if has_navigated && effect.wrote {
        assert_deleted(context, effect).await?;
    }
    if has_navigated || !effect.dialogs.is_empty() && !effect.wrote && changes.is_empty() {
        return Ok(());
    }
    if assert_removed_text(context.session, effect, &changes.removed, &step_text).await? {
        return Ok(());
    }
    // Falls back to a count or an amount that changed.
    assert_changed_number(context.session, effect, numeric).await
}

/// Asserts that one of the scored `significant` elements is visible. Returns whether it did.
async fn assert_new_element(
    context: &mut ActionContext<'_>,
    effect: &ActionEffect,
    significant: Vec<(i32, Element<'_>)>,
    step_text: &str,
) -> Result<bool> {
    for (_, element) in significant.into_iter().take(MAX_ASSERTION_ATTEMPTS) {
        let scope = items::find_enclosing_item(element)
            .filter(|item| item.role == "row" || *item != element && element.control);
        let key = scope
            .map(items::get_item_title)
            .or_else(|| words::find_substring(step_text, element.label()).map(String::from));
        let hints = LocatorHints {
            scope: scope.map(Element::element_id),
            key,
            without_numbers: true,
            ..LocatorHints::default()
        };
        let on = context.session.generate_locator(element.element_id(), &hints).await?;
        let assertion = Assertion::Visible { on: on.clone() };
        if is_position_independent(&on)
            && !was_visible(&on, element, effect)
            && context.session.record_if_passing(assertion.clone()).await?
        {
            let was_typed = effect
                .before
                .visible_elements()
                .any(|field| field.value.as_deref() == Some(element.label()));
            context.last_action.echo_assertion =
                (was_typed && effect.wrote && !effect.has_loaded_page()).then_some(assertion);
            return Ok(true);
        }
    }
    Ok(false)
}

/// Asserts that the text of one of `removed_elements` is absent. Returns whether it did.
async fn assert_removed_text(
    session: &mut Session,
    effect: &ActionEffect,
    removed_elements: &[Element<'_>],
    step_text: &str,
) -> Result<bool> {
    let step_query = TextQuery::new(step_text);
    let mut removed: Vec<_> = removed_elements
        .iter()
        .take(MAX_CHANGED_ELEMENTS)
        .filter(|element| is_repeatable(**element, effect, &step_query))
        .filter(|element| element.label().len() >= MIN_REMOVED_LABEL_LENGTH || is_title(**element))
        .map(|element| element.label())
        .filter(|text| {
            text.len() <= MAX_REMOVED_TEXT_LENGTH && (!has_number(text) || step_text.contains(text))
        })
        .collect();
    removed.sort_by_key(|text| std::cmp::Reverse(step_query.count_shared_terms(text).min(1)));
    for text in removed
        .into_iter()
        .filter(|text| {
            effect.before.text().contains(text)
                && !effect.after.text().lines().any(|line| line.trim() == *text)
        })
        .take(MAX_ASSERTION_ATTEMPTS)
    {
        let locator = Locator(vec![LocatorPart::Text {
            text: normalize_whitespace(text).into(),
            exact: true,
        }]);
        let was_displayed = !find_possible_matches(&effect.before, &locator).is_empty();
        if was_displayed
            && session
                .record_if_passing(build_absence_assertion(&normalize_whitespace(text)))
                .await?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Asserts the text of one of the `numeric` elements, in which `effect` changed only a number.
async fn assert_changed_number(
    session: &mut Session,
    effect: &ActionEffect,
    numeric: Vec<(i32, Element<'_>)>,
) -> Result<()> {
    for (_, element) in numeric
        .into_iter()
        .filter(|(_, element)| {
            !element.text().contains([':', '/']) || element.text().contains(": ")
        })
        .take(MAX_NUMERIC_CANDIDATES)
    {
        let on = session
            .generate_locator(
                element.element_id(),
                &LocatorHints {
                    excluded_text: Some(element.to_single_line()),
                    without_numbers: true,
                    ..LocatorHints::default()
                },
            )
            .await?;
        let is_small = words::tokenize_text(element.text())
            .iter()
            .all(|token| token.len() < LARGE_NUMBER_LENGTH || !has_number(token));
        let old_text = effect
            .before
            .find(element.element_id())
            .map(Element::to_single_line)
            .unwrap_or_default();
        // A substring match for "1" would also pass on the earlier text "12".
        let text_match = if old_text.contains(&element.to_single_line()) {
            TextMatch::Exact
        } else {
            TextMatch::Contains
        };
        if is_small
            && is_position_independent(&on)
            && session
                .record_if_passing(Assertion::Text {
                    on,
                    text: element.to_single_line().into(),
                    text_match,
                    negated: false,
                })
                .await?
        {
            return Ok(());
        }
    }
    Ok(())
}

/// Asserts the new URL if `effect` changed its pattern. Returns whether it did.
async fn assert_navigation(session: &mut Session, effect: &ActionEffect) -> Result<bool> {
    let pattern = |url: &str| {
        url::Url::parse(url)
            .ok()
            .filter(|url| url.has_host())
            .map(|url| build_url_pattern(&url, session.is_app_origin(&url)))
    };
    let previous_pattern = pattern(&effect.before.url);
    let new_pattern =
        pattern(&effect.after.url).filter(|current| Some(current) != previous_pattern.as_ref());
    let has_navigated = match new_pattern {
        Some(pattern) => {
            // `/records/*` also matches the previous URL `/records/new`.
            if let Some(previous) = previous_pattern
                && Session::matches_url_pattern(&effect.before.url, &pattern)
            {
                session
                    .record_if_passing(Assertion::Url { pattern: previous.into(), negated: true })
                    .await?;
            }
            session
                .record_if_passing(Assertion::Url { pattern: pattern.into(), negated: false })
                .await?
        }
        None => false,
    };
    Ok(has_navigated)
}
