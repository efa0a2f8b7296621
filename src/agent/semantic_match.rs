//! Matches a control to a paraphrase of its name by embedding similarity.

use super::{llm::disambiguation::shows_names, plan_cache::PlanCache};
use crate::{
    guard::classify_risk,
    interaction::{ActionContext, ElementRef},
    page::Element,
    scenario::language::{ElementKind, Target},
    semantics::{
        controls::{self, RequiredCapability},
        matcher::paraphrase::is_plausible_paraphrase,
        words::TextQuery,
    },
    session::{Result, Session},
};

const MIN_SIMILARITY: f32 = 0.45;

const MIN_SIMILARITY_MARGIN: f32 = 0.1;

const MAX_COMPARED_LABELS: usize = 120;

const MAX_LABEL_LENGTH: usize = 60;
const MIN_SUITABILITY: f32 = 0.9;

/// Returns the similarity of each label to `query`, or no scores if the embedder is unavailable.
pub async fn compute_similarities(
    session: &mut Session,
    plan_cache: &PlanCache,
    query: &str,
    labels: &[String],
) -> Vec<f32> {
    let labels: Vec<_> = labels.iter().map(|label| session.redact_text(label)).collect();
    plan_cache.compute_similarities(&session.redact_text(query), &labels).await.unwrap_or_else(
        |error| {
            session.add_note(format!("Paraphrases could not be matched: {error:#}"));
            Vec::new()
        },
    )
}

/// Finds the control that `target` clearly paraphrases. Skips high-risk controls and quoted names.
pub async fn find_by_similarity(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    target: &Target,
    capability: RequiredCapability,
) -> Result<Option<ElementRef>> {
    let is_name = target.name.contains(|character: char| character.is_ascii_digit())
        || !target.noun.is_empty();
    if is_name
        || target.quoted
        || target.name.is_empty()
        || target.selector.is_some()
        || !target.limits.is_empty()
        || target.kind == Some(ElementKind::Row)
    {
        return Ok(None);
    }
    let page = context.session.get_page().await?;
    let regions =
        crate::semantics::regions::resolve_search_scope(&page, target, &context.resolution);
    let matches_kind = |element: &Element| {
        target.kind.and_then(|kind| controls::is_kind(*element, kind)) != Some(false)
    };
    let is_candidate = |element: &Element| {
        element.control
            && !element.hidden
            && capability.score_suitability(*element) > MIN_SUITABILITY
            && (1..MAX_LABEL_LENGTH).contains(&element.label().len())
            && page.find_dialog().is_none_or(|dialog| dialog.contains(*element))
    };
    let mut labels: Vec<String> = Vec::new();
    for element in regions
        .iter()
        .flat_map(|region| region.elements())
        .filter(is_candidate)
        .filter(matches_kind)
    {
        if labels.len() < MAX_COMPARED_LABELS
            && !labels.iter().any(|label| label == element.label())
        {
            labels.push(element.label().into());
        }
    }
    let mut ranked: Vec<_> =
        compute_similarities(context.session, plan_cache, &target.name, &labels)
            .await
            .into_iter()
            .zip(&labels)
            .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let Some((similarity, label)) = ranked.first().copied() else { return Ok(None) };
    let margin = similarity - ranked.get(1).map_or(0.0, |second| second.0);
    tracing::debug!(name = %target.name, %label, similarity, margin, "ranked labels by similarity");
    if similarity < MIN_SIMILARITY
        || margin < MIN_SIMILARITY_MARGIN
        || classify_risk(label).is_some()
        || !is_plausible_paraphrase(&target.name, label)
    {
        return Ok(None);
    }
    let exact_target =
        Target { name: label.clone(), phrase: label.clone(), quoted: true, ..target.clone() };
    let [found] = &controls::resolve_controls(
        &page,
        &exact_target,
        capability,
        &context.resolution,
        false,
    )[..] else {
        return Ok(None);
    };
    // "Log in with Google" is not "Log in".
    if TextQuery::new(&target.name).find_extra_terms(label).is_some()
        && !shows_names(target, found.element)
    {
        return Ok(None);
    }
    context.session.add_note(format!("\"{}\" was taken to mean {}.", target.name, found.element));
    Ok(Some(ElementRef::from_match(&page, found.clone())))
}
