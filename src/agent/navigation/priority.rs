//! Decides which controls a navigation search may use, and with what priority.

use std::collections::HashSet;

use url::Url;

use super::action::{NavigationKind, SearchGoal, SearchScope};
use crate::{
    agent::plan_cache::compute_digest,
    guard::{classify_risk, is_sign_out_label},
    page::{Element, Page, build_url_pattern},
    semantics::{
        disclosure::{is_disclosure_control, is_script_link, may_change_state, names_other_object},
        items,
        pagination::{PagingDirection, is_pagination_control},
        regions,
        words::{self, TextQuery},
    },
    session::Session,
};

const HIDDEN_LINK_PENALTY: f32 = 0.1;
const BUTTON_BONUS: f32 = 0.3;
const MENU_BONUS: f32 = 0.2;
const SECTION_BONUS: f32 = 0.6;
/// Added per shared term, divided by the number of terms in the label.
const SHORT_LABEL_BONUS: f32 = 0.8;
const SHARED_TERM_PRIORITY: f32 = 0.6;
const MAX_FINGERPRINT_ROWS: usize = 20;
const NEXT_PAGE_PRIORITY: f32 = 0.85;

/// Hashes the controls, headings and row titles of `page`, ignoring volatile text.
pub fn compute_fingerprint(page: &Page) -> String {
    let state =
        |element: Element| format!("{}{:?}{}", element.label(), element.expanded, element.marked);
    let controls: Vec<_> = page
        .visible_elements()
        .filter(|element| element.control && !element.volatile || element.is_heading())
        .map(state)
        .collect();
    let rows: String = page
        .visible_elements()
        .filter(|element| element.role == "row" || element.role == "listitem")
        .take(MAX_FINGERPRINT_ROWS)
        .map(items::get_item_title)
        .collect();
    compute_digest(&[&controls.join("\n"), &rows])
}

/// Returns the kind of navigation that `control` provides and its priority for `query`.
pub fn score_navigation(
    session: &Session,
    goal: &SearchGoal,
    visited: &mut HashSet<String>,
    control: Element<'_>,
    query: &TextQuery,
) -> Option<(NavigationKind, f32)> {
    let (label, scope) = (control.label(), goal.scope);

    if control.is_field()
        || control.is_wrapper()
        || is_sign_out_label(label)
        || control.role == "option"
    {
        return None;
    }
    let url = Url::parse(&control.href)
        .ok()
        .filter(|url| url.scheme() != "javascript" && !is_disclosure_control(control));
    let overlap_count = query
        .count_shared_terms(&format!("{label} {}", control.tooltip))
        .max(url.as_ref().map_or(0, |url| query.count_shared_terms(url.path()).min(1)));
    let priority = overlap_count as f32
        * (SHARED_TERM_PRIORITY
            + SHORT_LABEL_BONUS / words::extract_terms(label).len().max(1) as f32);
    if names_other_object(label, query) {
        return None;
    }
    let is_next = is_pagination_control(control, PagingDirection::Next);
    if is_next && !control.hidden && !control.submits && goal.record.is_some() {
        return Some((NavigationKind::NextPage, NEXT_PAGE_PRIORITY));
    }
    if classify_risk(label).is_some()
        && (scope != SearchScope::Anything
            || overlap_count == 0 && session.scenario().allow.is_empty())
    {
        return None;
    }
    let Some(url) = url else {
        return score_button(scope, visited, control, overlap_count, priority);
    };
    score_link(session, scope, visited, control, &url, overlap_count, priority)
}

/// Returns the navigation through the link `control` to `url`, unless it is out of `scope` or a
/// page of its kind is in `visited`.
fn score_link(
    session: &Session,
    scope: SearchScope,
    visited: &mut HashSet<String>,
    control: Element<'_>,
    url: &Url,
    overlap_count: usize,
    priority: f32,
) -> Option<(NavigationKind, f32)> {
    let is_file = url.path().rsplit_once('.').is_some_and(|(_, extension)| {
        matches!(
            extension,
            "pdf" | "zip" | "gz" | "csv" | "png" | "jpg" | "rss" | "atom" | "xml" | "json"
        )
    });
    if scope == SearchScope::Page
        || !session.is_app_origin(url)
        || is_file
        || control.hidden && visited.contains(url.as_str())
    {
        return None;
    }
    // Detail pages count as one page type, as do the sorted and filtered variants of a list.
    let kind = if overlap_count > 0 && url.query().is_none() {
        url.to_string()
    } else {
        build_url_pattern(url, true)
    };
    let is_new =
        visited.insert(format!("{kind} {}", control.hidden)) && !visited.contains(url.as_str());
    is_new.then_some((
        NavigationKind::Click,
        priority - if control.hidden { HIDDEN_LINK_PENALTY } else { 0.0 },
    ))
}

/// Returns the navigation that `control`, which has no URL, provides within `scope`.
fn score_button(
    scope: SearchScope,
    visited: &mut HashSet<String>,
    control: Element<'_>,
    overlap_count: usize,
    priority: f32,
) -> Option<(NavigationKind, f32)> {
    let label = control.label();
    let is_new = |visited: &mut HashSet<String>, page_key: &str| {
        visited.insert(format!("{page_key} {} {label}", control.role))
    };
    match () {
        () if control.hidden || control.marked || control.expanded == Some(true) => None,
        () if is_script_link(control) && overlap_count == 0 && may_change_state(control) => None,
        // A menu's hidden links are separate nodes.
        () if is_disclosure_control(control) => is_new(visited, "").then_some((
            NavigationKind::Click,
            priority
                + if control.role == "tab" || control.tag == "summary" {
                    SECTION_BONUS
                } else {
                    MENU_BONUS
                },
        )),
        () if scope == SearchScope::Anything => {
            let kind = if regions::find_form(control)
                .controls()
                .any(|field| field.textual && field.role != "searchbox")
                && control.submits
            {
                NavigationKind::Submit
            } else {
                NavigationKind::Click
            };
            is_new(visited, &compute_fingerprint(control.page))
                .then_some((kind, priority + BUTTON_BONUS))
        }
        // Links in an app with client-side routing may have no URL.
        () if scope == SearchScope::App
            && !control.submits
            && (control.role != "button"
                || control.ancestors().any(|ancestor| ancestor.role == "navigation"))
            && !label.is_empty()
            && items::find_enclosing_item(control)
                .is_none_or(|row| row.text() == control.text())
            && (overlap_count > 0 || !may_change_state(control)) =>
        {
            is_new(visited, "").then_some((NavigationKind::Click, priority))
        }
        () => None,
    }
}
