//! Resolves the target of an instruction to an element, with waits and fallback searches.

use std::time::{Duration, Instant};

use super::{
    llm::{
        disambiguation::{by_model, chosen_before, second_opinion},
        planning::PlanningState,
    },
    navigation::{
        action::{SearchGoal, SearchScope},
        search::find_by_navigation,
    },
    plan_cache::PlanCache,
    pronouns::resolve_pronouns,
    ranking::select_best_row,
    semantic_match::find_by_similarity,
};
use crate::{
    guard::classify_risk,
    interaction::{
        ActionContext, ElementRef,
        element_ref::{ElementMatcher, as_matcher},
        reveal::find_on_page,
        wait::wait_for_matches,
    },
    page::{Element, Page},
    scenario::language::Target,
    semantics::{
        buttons::has_submit_label,
        controls::{self, RequiredCapability},
        items,
        lexicon::controls::NAVIGATION_VERBS,
        resolution::ElementMatch,
        words::{self, EQUIVALENT_SCORE},
    },
    session::{Result, StepError, fail},
};

/// How long to wait on an idle page before searching other pages.
pub const IDLE_GRACE_PERIOD: Duration = Duration::from_millis(400);

/// The score that an unscoped match needs on another page.
const MIN_OTHER_PAGE_SCORE: f32 = 0.8;
const MAX_LISTED_MATCHES: usize = 5;

/// Resolves targets to elements. It tries text and structure, the plan cache, the embedder, a
/// navigation search and the LLM, in that order.
pub struct TargetResolver<'a> {
    pub plan_cache: &'a PlanCache,
    /// Receives the LLM's choices, which are cached if the goal passes.
    pub planning: &'a mut PlanningState,
}

pub fn require_single_match(mut found: Vec<ElementRef>, target: &Target) -> Result<ElementRef> {
    if found.len() == 1 {
        return Ok(found.remove(0));
    }
    let describe_row = |element_ref: &ElementRef| {
        items::find_enclosing_item(element_ref.element()).map_or(String::new(), |row| {
            format!(" in the row of \"{}\"", items::get_item_title(row))
        })
    };
    let all: Vec<_> = found
        .iter()
        .take(MAX_LISTED_MATCHES)
        .map(|element_ref| format!("  {}{}", element_ref.element(), describe_row(element_ref)))
        .collect();
    fail!(
        "{} elements match \"{}\", and qa does not guess\n{}\nSay which: add `in the row of ...` or `in the ... section`, or write `the first ...`.",
        found.len(),
        target.phrase,
        all.join("\n")
    )
}

pub fn build_not_found_error(
    page: &Page,
    target: &Target,
    capability: RequiredCapability,
) -> StepError {
    let nearest = controls::find_similar_controls(page, target, capability);
    let listed: String = nearest.iter().map(|element| format!("\n  {element}")).collect();
    let suggestion = nearest.first().map_or(String::new(), |first| format!("\nThe nearest on \"{}\" are:{listed}\nName one in quotes, as in \"{}\", or add a step that leads to it.", page.title, first.label()));
    let shadow_root_note = if page.visible_elements().any(|element| element.has_closed_shadow_root)
    {
        "\nPart of this page is in a closed shadow root."
    } else {
        ""
    };
    let truncation_note =
        if page.truncated { "\nThe page was too large to read to its end." } else { "" };
    StepError::Failed(format!("found no {}{suggestion}{shadow_root_note}{truncation_note}", target))
}

impl TargetResolver<'_> {
    pub async fn resolve_quantified(
        &mut self,
        context: &mut ActionContext<'_>,
        target: &Target,
        capability: RequiredCapability,
    ) -> Result<Vec<ElementRef>> {
        let found = self.resolve_all(context, target, capability).await?;
        if target.selects_all() {
            Ok(found)
        } else {
            Ok(vec![self.select_single_match(context, found, target, capability).await?])
        }
    }

    /// Resolves `target` to one element. The error lists the closest candidates.
    pub async fn resolve_target(
        &mut self,
        context: &mut ActionContext<'_>,
        target: &Target,
        capability: RequiredCapability,
    ) -> Result<ElementRef> {
        let found = self.resolve_all(context, target, capability).await?;
        self.select_single_match(context, found, target, capability).await
    }

    /// Returns the only element of `found`. If there are several, the LLM may break the tie.
    pub async fn select_single_match(
        &mut self,
        context: &mut ActionContext<'_>,
        found: Vec<ElementRef>,
        target: &Target,
        capability: RequiredCapability,
    ) -> Result<ElementRef> {
        if found.len() > 1 {
            tracing::debug!(phrase = %target.phrase, match_count = found.len(), "target is ambiguous");
            if let Some(element_ref) =
                chosen_before(context.session, self.plan_cache, self.planning, target, capability)
                    .await?
            {
                return Ok(element_ref);
            }
            if let Some(element_ref) =
                by_model(context, self.plan_cache, self.planning, target, capability, &found)
                    .await?
            {
                return Ok(element_ref);
            }
        }
        require_single_match(found, target)
    }

    pub async fn resolve_all(
        &mut self,
        context: &mut ActionContext<'_>,
        target: &Target,
        capability: RequiredCapability,
    ) -> Result<Vec<ElementRef>> {
        let page = context.session.get_page().await?;
        let pinned = context.focus.as_ref().filter(|_| {
            target.is_back_reference && target.selector.is_none() && target.within.is_none()
        });
        if let Some(element) =
            pinned.and_then(|focus| page.find(focus.element?)).filter(|element| {
                !element.hidden
                    && !element.is_item()
                    && capability.score_suitability(*element) > 0.0
            })
        {
            return Ok(vec![ElementRef::from_element(&page, element)]);
        }
        let target = resolve_pronouns(context, target);
        let is_ranked = select_best_row(context, &target).await?;
        let found = self.search_for_target(context, &target, capability).await?;
        // A search may have been needed to reach the list.
        if !is_ranked && select_best_row(context, &target).await? {
            return self.search_for_target(context, &target, capability).await;
        }
        Ok(found)
    }

    /// Searches for `target` on the page, by paraphrase, and then on other pages.
    async fn search_for_target(
        &mut self,
        context: &mut ActionContext<'_>,
        target: &Target,
        capability: RequiredCapability,
    ) -> Result<Vec<ElementRef>> {
        let page = context.session.get_page().await?;
        let (target, resolution, started) =
            (target.clone(), context.resolution.clone(), Instant::now());
        let matcher = as_matcher(|page, hidden| {
            controls::resolve_controls(page, &target, capability, &resolution, hidden)
        });
        let mut found = find_on_page(context, &matcher).await?;
        tracing::debug!(phrase = %target.phrase, ?capability, match_count = found.len(), score = found.first().map(|best| best.score), "matched target on the page");
        if let Some(better) =
            second_opinion(context, self.plan_cache, self.planning, &target, capability, &found)
                .await?
        {
            return Ok(vec![better]);
        }
        if found.is_empty() {
            found = wait_for_matches(context.session, &matcher, IDLE_GRACE_PERIOD).await?;
        }
        if found.is_empty() {
            found.extend(
                chosen_before(context.session, self.plan_cache, self.planning, &target, capability)
                    .await?,
            );
        }
        if found.is_empty() {
            found.extend(find_by_similarity(context, self.plan_cache, &target, capability).await?);
        }
        if found.is_empty() && !context.clause.is_optional && resolution.best_row.is_none() {
            found = self.find_on_other_pages(context, &target, capability, &page, &matcher).await?;
            if found.is_empty() {
                found = wait_for_matches(
                    context.session,
                    &matcher,
                    context.session.scenario().timeout.saturating_sub(started.elapsed()),
                )
                .await?;
            }
        }
        // The LLM comes last, so that its choice never overrides an exact text match.
        if found.is_empty() {
            found.extend(
                by_model(context, self.plan_cache, self.planning, &target, capability, &[]).await?,
            );
        }
        if found.is_empty() {
            return Err(build_not_found_error(&page, &target, capability));
        }
        Ok(found)
    }

    /// Searches the app, starting at `page`, for a confident match of `matcher` for `target`.
    async fn find_on_other_pages(
        &mut self,
        context: &mut ActionContext<'_>,
        target: &Target,
        capability: RequiredCapability,
        page: &Page,
        matcher: ElementMatcher<'_>,
    ) -> Result<Vec<ElementRef>> {
        tracing::debug!(phrase = %target.phrase, "searching other pages for target");
        let record = target.within.as_deref().unwrap_or(target);
        let record = Some(record.name.clone()).filter(|name| {
            !name.is_empty()
                && (target.within.is_some()
                    || !matches!(
                        capability,
                        RequiredCapability::Field | RequiredCapability::Toggle
                    ))
        });
        // A button with the same name on another page is a different button, unless its row
        // matches.
        let is_unscoped_click = capability == RequiredCapability::Click && target.within.is_none();
        let strict_matcher = as_matcher(|later, hidden| {
            let may_commit = |control: Element| {
                is_unscoped_click
                    && later.url != page.url
                    && (control.submits
                        || control.href.is_empty() && has_submit_label(control, "")
                        || classify_risk(control.label()).is_some())
            };
            // "Proceed to checkout" opens the checkout.
            let opens_target = |control: Element| {
                let is_label = |verb| {
                    words::TextQuery::new(&format!("{verb} to {}", target.name))
                        .score(control.label())
                        >= EQUIVALENT_SCORE
                };
                capability == RequiredCapability::Open && NAVIGATION_VERBS.iter().any(is_label)
            };
            let is_confident = |candidate: &ElementMatch| {
                (candidate.score >= MIN_OTHER_PAGE_SCORE
                    || candidate.hints.scope.is_some()
                    || opens_target(candidate.element))
                    && !may_commit(candidate.element)
            };
            matcher(later, hidden).into_iter().filter(is_confident).collect()
        });
        find_by_navigation(
            context,
            self.plan_cache,
            &strict_matcher,
            SearchGoal { keywords: target.phrase.clone(), record, scope: SearchScope::App },
        )
        .await
    }
}
