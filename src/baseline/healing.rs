//! Repairs the locator of a control that has been renamed or moved.

use indexmap::IndexMap;

use crate::{
    agent::PlanCache,
    guard::{classify_risk, is_sign_out_label},
    page::{Element, LocatorHints},
    roam::{
        page_digest::{UNIQUE_PLACEHOLDER, format_control_entry},
        replay::get_target_mut,
    },
    semantics::{
        items,
        matcher::paraphrase::{differs_in_scope, is_contradiction},
        words::{CONTAINS_SCORE, EQUIVALENT_SCORE, TextQuery, find_substring},
    },
    session::{Result, Session},
    trace::{Action, Locator, LocatorPart, PageDigest, Text, UNIQUE},
};

const MIN_SIMILARITY: f32 = 0.55;
const MIN_SCORE_MARGIN: f32 = 0.1;

/// Returns the control name in `locator`, and the texts that select its row.
fn get_locator_texts(locator: &Locator) -> Option<(&Text, Vec<&Text>)> {
    fn get_name(part: &LocatorPart) -> Option<&Text> {
        match part {
            LocatorPart::Role { name, .. } => name.as_ref(),
            LocatorPart::Label { text, .. }
            | LocatorPart::Placeholder { text, .. }
            | LocatorPart::Text { text, .. }
            | LocatorPart::OwnText { text }
            | LocatorPart::Title { text, .. }
            | LocatorPart::AltText { text, .. } => Some(text),
            _ => None,
        }
    }
    // A trailing filter only makes the preceding name match exact.
    let is_filter = |part: &&LocatorPart| matches!(part, LocatorPart::Has { .. });
    let mut parts =
        locator.0.iter().rev().filter(|part| **part != LocatorPart::Visible).skip_while(is_filter);
    let control_name = get_name(parts.next()?)?;
    let row = parts.filter_map(|part| match part {
        LocatorPart::HasText { text } => Some(text),
        LocatorPart::Has { inner } => inner.0.iter().rev().find_map(get_name),
        LocatorPart::Role { role, name, .. } if role == "row" => name.as_ref(),
        _ => None,
    });
    Some((control_name, row.collect()))
}

fn supports_action(action: &Action, control: Element<'_>) -> bool {
    match action {
        Action::Fill { .. } | Action::Type { .. } | Action::Press { .. } => {
            control.is_field() && control.checked.is_none() && control.tag != "select"
        }
        Action::Select { .. } => control.tag == "select",
        Action::SetChecked { .. } => control.checked.is_some(),
        _ => !control.is_field() && !control.is_wrapper(),
    }
}

/// Splits a digest's control `entry` into role, label, and URL or id.
fn split_control_entry(entry: &str) -> [&str; 3] {
    let mut cells = entry.split('\t');
    [(); 3].map(|()| cells.next().unwrap_or_default())
}

/// Returns the current locator for the control of `action`, if exactly one control matches.
/// `old_digest` is the page on which the action last succeeded.
pub async fn heal_locator(
    session: &mut Session,
    plan_cache: &PlanCache,
    mut action: Action,
    old_digest: Option<&PageDigest>,
) -> Result<Option<Locator>> {
    let Some(locator) = get_target_mut(&mut action).cloned() else { return Ok(None) };
    let Some((name, row)) = get_locator_texts(&locator) else { return Ok(None) };
    let unique = session.variables()[UNIQUE].clone();
    let row: Vec<_> =
        row.iter().map(|text| text.to_string().replace(UNIQUE_PLACEHOLDER, &unique)).collect();
    let (name, page) = (name.to_string(), session.get_page().await?);
    let is_in_row = |control: &Element| {
        row.iter().all(|text| {
            items::find_enclosing_item(*control)
                .is_some_and(|row| find_substring(&row.to_single_line(), text).is_some())
        })
    };
    let mut by_entry: IndexMap<String, Vec<Element>> = IndexMap::new();
    let controls = page.find_dialog().unwrap_or(page.root()).controls();
    for control in controls.filter(|control| supports_action(&action, *control)).filter(is_in_row) {
        by_entry.entry(format_control_entry(control, session)).or_default().push(control);
    }
    let earlier: Vec<_> = old_digest
        .iter()
        .flat_map(|digest| &digest.controls)
        .map(|entry| split_control_entry(entry))
        .collect();
    let old_entry = earlier.iter().find(|[_, label, _]| *label == name);
    // Excludes a control whose name was already on the old page, or has different digits.
    let digits = |text: &str| text.replace(|character: char| !character.is_ascii_digit(), "");
    let is_new = |label: &str| {
        old_digest.is_some() && !earlier.iter().any(|[_, old_label, _]| *old_label == label)
    };
    by_entry.retain(|entry, _| {
        let label = split_control_entry(entry)[1];
        label == name
            || is_new(label) && digits(label) == digits(&name) && !differs_in_scope(&name, label)
    });

    let query = TextQuery::new(&name);
    let is_high_risk = |label: &str| {
        matches!(action, Action::Click { .. } | Action::SetChecked { .. })
            && (classify_risk(label).is_some() || is_sign_out_label(label))
    };
    let is_low_risk = |label: &str| !is_high_risk(&name) && !is_high_risk(label);
    let score = |[role, label, identifier]: [&str; 3]| match query.score(label) {
        match_score if match_score >= EQUIVALENT_SCORE => match_score + 1.0,
        _ if !is_low_risk(label) => 0.0,
        _ if !identifier.is_empty()
            && old_entry.is_some_and(|[old_role, _, old_identifier]| {
                *old_identifier == identifier && *old_role == role
            }) =>
        {
            1.5
        }
        match_score => match_score.max(TextQuery::new(label).score(&name)),
    };
    let mut chosen = find_unambiguous_best(
        by_entry.keys().map(|entry| score(split_control_entry(entry))).collect(),
        CONTAINS_SCORE,
    );
    if chosen.is_none() {
        by_entry.retain(|entry, _| {
            let [role, label, _] = split_control_entry(entry);
            is_low_risk(label)
                && !is_contradiction(&name, label)
                && old_entry.is_some_and(|[old_role, ..]| *old_role == role)
        });
        let labels: Vec<_> =
            by_entry.keys().map(|entry| split_control_entry(entry)[1].to_owned()).collect();
        if !labels.is_empty() {
            let scores = plan_cache.compute_similarities(&name, &labels).await.unwrap_or_default();
            chosen = find_unambiguous_best(scores, MIN_SIMILARITY);
        }
    }
    let Some([control]) = chosen.map(|index| &by_entry[index][..]) else { return Ok(None) };
    let scope = items::find_enclosing_item(*control).filter(|_| !row.is_empty());
    let hints = LocatorHints {
        scope: scope.map(Element::element_id),
        key: scope.map(items::get_item_title),
        ..LocatorHints::default()
    };
    session.generate_locator(control.element_id(), &hints).await.map(Some)
}

fn find_unambiguous_best(scores: Vec<f32>, min_score: f32) -> Option<usize> {
    let (best, top) = scores.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let contender_count = scores.iter().filter(|score| top - **score < MIN_SCORE_MARGIN).count();
    (top >= min_score && contender_count == 1).then_some(best)
}
