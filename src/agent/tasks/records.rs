//! Finds the record that a task is about, and the controls that act on it.

use crate::{
    agent::{
        navigation::{
            action::{SearchGoal, SearchScope},
            search::find_by_navigation,
        },
        plan_cache::PlanCache,
        pronouns::set_focus,
        ranking::select_best_row,
        target_resolver::{IDLE_GRACE_PERIOD, require_single_match},
    },
    interaction::{
        ActionContext, ElementRef,
        action::perform_on_element,
        context::PronounReferent,
        effect::record_effect,
        element_ref::as_matcher,
        reveal::find_on_page,
        wait::{WaitLimit, wait_for_matches, wait_for_page},
    },
    page::{Element, Page},
    scenario::language::{ElementKind, Target},
    semantics::{
        controls::{self, RequiredCapability},
        items,
        lexicon::steps::GENERIC_TASK_VERBS,
        record_actions::{is_detail_page, match_action_controls},
        resolution::ElementMatch,
        words::{self, TextQuery},
    },
    session::{Result, fail},
    trace::{Action, ClickKind},
};

/// A row of a list, or its detail page.
#[derive(Clone)]
pub struct ListRecord {
    pub element_ref: ElementRef,
    pub title: String,
    pub is_page: bool,
}

/// Finds the controls that match `labels` in the row of `record`, or else on the page.
fn find_action_controls<'a>(
    page: &'a Page,
    record: Option<&ListRecord>,
    labels: &[String],
    step_query: &TextQuery,
    hidden: bool,
) -> Vec<ElementMatch<'a>> {
    let area = match record.filter(|record| !record.is_page) {
        Some(record) => page.find(record.element_ref.element().element_id()),
        None => Some(page.find_dialog().unwrap_or(page.root())),
    };
    area.map(|area| match_action_controls(area, labels, step_query, hidden)).unwrap_or_default()
}

/// Finds the row or detail page that `object` names, anywhere in the app.
pub async fn resolve_record(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    object: &Target,
) -> Result<ListRecord> {
    let is_ranked = select_best_row(context, object).await?;
    let record = find_record(context, plan_cache, object).await?;
    // A search may have been needed to reach the list.
    if !is_ranked && select_best_row(context, object).await? {
        return find_record(context, plan_cache, object).await;
    }
    Ok(record)
}

async fn find_record(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    object: &Target,
) -> Result<ListRecord> {
    let (page, started) = (context.session.get_page().await?, std::time::Instant::now());
    let resolution = context.resolution.clone();
    let target = Target { kind: Some(ElementKind::Row), ..object.clone() };
    let matcher = as_matcher(|page, hidden| {
        if hidden { Vec::new() } else { items::resolve_items(page, &target, &resolution) }
    });
    let is_named = object.selector.is_none() && object.limits.is_empty();
    let is_open = is_named
        && (is_detail_page(&page, &object.name)
            || context.opened_record.as_ref() == Some(&(object.name.clone(), page.url.clone())));
    if is_open {
        context.focus = Some(PronounReferent {
            target: object.clone(),
            element: None,
            title: object.name.clone(),
            row: None,
        });
        return Ok(ListRecord {
            element_ref: ElementRef::from_element(&page, page.root()),
            title: object.name.clone(),
            is_page: true,
        });
    }
    let mut found = find_on_page(context, &matcher).await?;
    if found.is_empty() {
        found = wait_for_matches(context.session, &matcher, std::time::Duration::ZERO).await?;
    }
    if found.is_empty() {
        let keywords = build_search_keywords(context, object);
        found = find_by_navigation(
            context,
            plan_cache,
            &matcher,
            SearchGoal {
                keywords,
                record: Some(object.name.clone()).filter(|name| !name.is_empty()),
                scope: SearchScope::App,
            },
        )
        .await?;
    }
    if found.is_empty() {
        let timeout = context.session.scenario().timeout.saturating_sub(started.elapsed());
        found = wait_for_matches(context.session, &matcher, timeout).await?;
    }
    if found.is_empty() {
        fail!(
            "found no {object} in any list that qa reached\nAdd a step that opens the list first."
        );
    }
    deduplicate_rows(context, &mut found);
    let element_ref = require_single_match(found, object)?;
    set_focus(context, object, &element_ref);
    Ok(ListRecord { title: get_row_title(&element_ref), element_ref, is_page: false })
}

/// Returns the noun of `object` and the words of the current step, without generic verbs.
fn build_search_keywords(context: &ActionContext<'_>, object: &Target) -> String {
    let step_text =
        format!("{} {}", object.noun, context.authorization.step.clone().unwrap_or_default());
    step_text
        .split(' ')
        .filter(|word| !words::is_one_of(word, GENERIC_TASK_VERBS))
        .collect::<Vec<_>>()
        .join(" ")
}

fn get_row_title(row: &ElementRef) -> String {
    row.hints.key.clone().unwrap_or_else(|| items::get_item_title(row.element()))
}

/// Keeps one row of the non-empty `found` if the same record appears in a second list, such as the
/// cart or the recent changes. Prefers a row with a control for the verb of the current step.
fn deduplicate_rows(context: &ActionContext<'_>, found: &mut Vec<ElementRef>) {
    let list = found[0].element().parent().map(|parent| parent.index);
    if found.iter().all(|row| get_row_title(row) == get_row_title(&found[0]))
        && found.iter().skip(1).all(|row| row.element().parent().map(|parent| parent.index) != list)
    {
        let step = TextQuery::new(context.authorization.step.as_deref().unwrap_or_default());
        found.sort_by_key(|row| {
            !row.element().controls().any(|control| {
                !control.is_field()
                    && step.terms.first().is_some_and(|verb| {
                        words::extract_terms(control.label()).first() == Some(verb)
                    })
            })
        });
        found.truncate(1);
    }
}

/// Opens the detail page of `record`. Returns false if it has none.
pub async fn open_record(context: &mut ActionContext<'_>, record: &ListRecord) -> Result<bool> {
    let row = ElementMatch {
        element: record.element_ref.element(),
        score: 1.0,
        hints: record.element_ref.hints.clone(),
    };
    let Some(link) = controls::find_row_control(row, RequiredCapability::Open, false)
        .filter(|_| !record.is_page)
    else {
        return Ok(false);
    };
    let (position, link) = (
        context.session.get_trace_position(),
        ElementRef::from_match(&record.element_ref.page, link),
    );
    let mut effect =
        perform_on_element(context, &link, |on| Action::Click { on, kind: ClickKind::Single })
            .await?;
    if effect.before.url == effect.after.url {
        let is_open = |page: &Page| is_detail_page(page, &record.title);
        wait_for_page(context.session, WaitLimit::WhileBusy, is_open).await?;
        effect.after = context.session.get_page().await?;
    }
    // A click may only select the row, in which case the page's buttons are not specific to it.
    let shows_record = || {
        effect.get_changes().appeared.iter().any(|element| {
            words::find_substring(element.text(), &record.title).is_some()
                || element.value.as_ref() == Some(&record.title)
        })
    };
    if effect.before.url == effect.after.url && !effect.opened_tab && !shows_record() {
        if !effect.is_observable() {
            context.session.rewind_to(position);
        }
        let row = record.element_ref.element();
        return Ok(row.marked
            && effect
                .before
                .root()
                .text_elements()
                .any(|element| !row.contains(element) && element.text() == record.title));
    }
    record_effect(context, &mut effect, true).await?;
    context.opened_record = Some((record.title.clone(), effect.after.url.clone()));
    Ok(true)
}

/// Calls `find_action_control` once the control is rendered and enabled, waiting until `limit`.
pub async fn wait_for_action_control(
    context: &mut ActionContext<'_>,
    record: Option<&ListRecord>,
    labels: &[String],
    limit: WaitLimit,
) -> Result<Option<ElementRef>> {
    let step_query = TextQuery::new(context.authorization.step.as_deref().unwrap_or_default());
    let is_present =
        |page: &Page| !find_action_controls(page, record, labels, &step_query, false).is_empty();
    match wait_for_page(context.session, limit, is_present).await? {
        true => find_action_control(context, record, labels).await,
        false => Ok(None),
    }
}

/// Finds the control that matches `labels` in the row of `record`, or else on the page.
pub async fn find_action_control(
    context: &mut ActionContext<'_>,
    record: Option<&ListRecord>,
    labels: &[String],
) -> Result<Option<ElementRef>> {
    let step_query = TextQuery::new(context.authorization.step.as_deref().unwrap_or_default());
    let row = record.filter(|record| !record.is_page).map(|record| &record.element_ref);
    let matcher = as_matcher(|page, hidden| {
        let found = find_action_controls(page, record, labels, &step_query, hidden);
        found
            .into_iter()
            .map(|candidate| ElementMatch {
                hints: row.map(|row| row.hints.clone()).unwrap_or_default(),
                ..candidate
            })
            .collect()
    });
    let mut found = find_on_page(context, &matcher).await?;
    if found.is_empty() && row.is_none() {
        found = wait_for_matches(context.session, &matcher, IDLE_GRACE_PERIOD).await?;
    }
    let is_unambiguous = found.iter().all(|control| {
        control.element().label() == found[0].element().label()
            && (row.is_some()
                || items::find_enclosing_item(control.element()).is_none_or(|item| {
                    item.role.is_empty() && !item.subtree().any(Element::is_heading)
                })
                || found.len() == 1)
    });
    Ok(found.into_iter().next().filter(|_| is_unambiguous))
}
