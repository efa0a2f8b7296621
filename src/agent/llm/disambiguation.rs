//! Has the model choose among the few controls that a step may mean.

use std::sync::Arc;

use serde::Deserialize;

use super::{
    consult,
    page_view::{find_row, label_of, name_from, spot_of},
    planning::{PlanningState, concealed, plan_key, revealed},
    shortened,
    step_format::target_phrase,
};
use crate::{
    agent::{
        plan_cache::{PlanCache, StepPlan},
        semantic_match::compute_similarities,
    },
    guard::{classify_risk, is_authorized_by_step, is_sign_out_label},
    interaction::{ActionContext, ElementRef},
    ml::llm::{Prompt, schema},
    page::{Element, Page},
    scenario::language::{Target, parse_target},
    semantics::{
        controls::{self, RequiredCapability},
        items,
        matcher::paraphrase::{differs_in_scope, is_contradiction},
        regions,
        resolution::ResolutionContext,
        words::{self, TextQuery},
    },
    session::{Result, Session},
};

const RULES: &str = r#"Find the control of a web page that does what the user wants. Often the page has no such control: then answer "missing".
Wanted: surname. Page has: First name; Last name. {"control": "Last name"}
Wanted: birthday. Page has: Postcode; City. {"control": "missing"}
Wanted: turn off alerts. Page has: Mute; Archive. {"control": "Mute"}
Wanted: rename the project. Page has: Back; Projects. {"control": "missing"}"#;
const NONE: &str = "missing";
const MOST_COMPARED: usize = 120;
const MOST_OFFERED: usize = 5;
/// A weak model picks something whatever it is offered, so the embedder has to see a likeness too.
const LEAST_SIMILARITY: f32 = 0.3;
/// For a consequence that the step does not name, which only a disposable app permits.
const LEAST_FOR_CONSEQUENCE: f32 = 0.45;
const LONGEST_LAG: f32 = 0.15;

#[derive(Deserialize)]
struct Choice {
    control: String,
}

/// Its label, with the row that it is for.
fn description(element: Element<'_>) -> String {
    match find_row(element) {
        Some(row) => format!("{} ({})", label_of(element), items::get_item_title(row)),
        None => label_of(element),
    }
}

/// A name or a number in the user's words is no paraphrase: the control or its row must show it.
pub fn shows_names(target: &Target, element: Element<'_>) -> bool {
    let around = items::find_enclosing_item(element).map_or("", Element::text);
    let shown = words::extract_terms(&format!("{} {around}", label_of(element)));
    let words = target.phrase.split_whitespace();
    // Among words that all have capitals, one more says nothing.
    let is_mixed = words.clone().any(|word| word.starts_with(char::is_lowercase));
    let names = words.enumerate().filter(|(at, word)| {
        word.contains(|it: char| it.is_ascii_digit())
            || is_mixed && word.chars().skip(usize::from(*at == 0)).any(char::is_uppercase)
    });
    names.flat_map(|(_, name)| words::extract_terms(name)).all(|term| shown.contains(&term))
}

fn choice_key(
    session: &Session,
    planning: &PlanningState,
    target: &Target,
    need: RequiredCapability,
) -> String {
    plan_key(session, planning, &format!("{need:?} {}", target.phrase))
}

/// The control that a model chose for these words on a run that passed.
pub async fn chosen_before(
    session: &mut Session,
    plan_cache: &PlanCache,
    planning: &mut PlanningState,
    target: &Target,
    need: RequiredCapability,
) -> Result<Option<ElementRef>> {
    let Some(plan) = plan_cache.get_plan(&choice_key(session, planning, target, need)) else {
        return Ok(None);
    };
    let (page, phrase) = (session.get_page().await?, revealed(session, &plan.steps.concat()));
    let found = controls::resolve_controls(
        &page,
        &parse_target(&phrase),
        need,
        &ResolutionContext::default(),
        false,
    );
    let [found] = &found[..] else { return Ok(None) };
    let spot = ElementRef::from_match(&page, found.clone());
    note_choice(session, planning, target, need, &spot, "on an earlier run");
    Ok(Some(spot))
}

/// Where the words fit only in part, and fit other controls as well, a model's choice goes first.
pub async fn second_opinion(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    planning: &mut PlanningState,
    target: &Target,
    need: RequiredCapability,
    found: &[ElementRef],
) -> Result<Option<ElementRef>> {
    let [only] = found else { return Ok(None) };
    let (element, wanted) = (only.element(), TextQuery::new(&target.name));
    let words = if element.control { description(element) } else { items::get_item_title(element) };
    let shared = wanted.count_shared_terms(&words);
    if shared == 0
        || shared == wanted.terms.len()
        || !matches!(need, RequiredCapability::Click | RequiredCapability::Field)
    {
        return Ok(None);
    }
    if let Some(known) = chosen_before(context.session, plan_cache, planning, target, need).await? {
        return Ok(Some(known));
    }
    if !may_ask_about(context, plan_cache, planning, target) {
        return Ok(None);
    }
    let mut rivals = suitable(context, &only.page, target, need);
    rivals.retain(|it| wanted.count_shared_terms(&description(it.element())) >= shared);
    if rivals.iter().all(|it| it.element() == element) {
        return Ok(None);
    }
    by_model(context, plan_cache, planning, target, need, &rivals).await
}

fn may_ask_about(
    context: &ActionContext<'_>,
    plan_cache: &PlanCache,
    planning: &PlanningState,
    target: &Target,
) -> bool {
    let is_open = !target.quoted
        && !target.selects_all()
        && target.selector.is_none()
        && target.limits.is_empty();
    plan_cache.chat().is_some() && planning.may_choose && is_open && !context.clause.is_optional
}

/// The controls that the step could work, whatever they are called.
fn suitable(
    context: &ActionContext<'_>,
    page: &Arc<Page>,
    target: &Target,
    need: RequiredCapability,
) -> Vec<ElementRef> {
    let (places, dialog) =
        (regions::resolve_search_scope(page, target, &context.resolution), page.find_dialog());
    let wanted = TextQuery::new(&target.name);
    // "In the cart" may say where the control is, or what it does.
    let is_placed = |it: Element| {
        places.iter().any(|place| place.contains(it))
            || target.within.as_ref().is_some_and(|place| {
                !place.quoted
                    && TextQuery::new(&place.name).is_subset_of(&words::extract_terms(it.label()))
            })
    };
    let controls = page.root().controls().filter(|it| {
        is_placed(*it)
            && !it.disabled
            && need.score_suitability(*it) > 0.96
            && target.kind.and_then(|kind| controls::is_kind(*it, kind)) != Some(false)
            && dialog.is_none_or(|dialog| dialog.contains(*it))
            && (!is_contradiction(&target.name, it.label())
                || wanted.is_subset_of(&words::extract_terms(&description(*it))))
            && !differs_in_scope(&target.name, it.label())
            && !controls::is_near_miss(*it, target)
            && shows_names(target, *it)
    });
    controls.take(MOST_COMPARED).map(|it| spot_of(page, it)).collect()
}

/// The model's choice among `tied`, or with none among the controls nearest in meaning.
pub async fn by_model(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    planning: &mut PlanningState,
    target: &Target,
    need: RequiredCapability,
    tied: &[ElementRef],
) -> Result<Option<ElementRef>> {
    if !may_ask_about(context, plan_cache, planning, target) {
        return Ok(None);
    }
    let offered = candidates(context, plan_cache, target, need, tied).await?;
    if offered.is_empty() {
        return Ok(None);
    }
    let wish = shortened(&context.session.redact_text(&target.phrase), 200);
    let mut names: Vec<_> = offered.iter().map(|(name, _)| name.as_str()).collect();
    let mut choices = Vec::new();
    // Small models go by position, so a choice counts only if it survives turning the list over.
    for _ in 0..offered.len().min(2) {
        let prompt = Prompt {
            purpose: "choose a control",
            rules: RULES,
            text: format!("Wanted: {wish}. Page has: {}.", names.join("; ")),
            schema: schema::build_object_schema([(
                "control",
                schema::build_enum_schema(names.iter().copied().chain([NONE])),
            )]),
            max_reply_tokens: 150,
            screenshot_jpeg: None,
        };
        let choice = consult::<Choice>(context.session, plan_cache, prompt).await?;
        match choice.filter(|it| it.control != NONE) {
            Some(choice) => choices.push(choice.control),
            None => return Ok(None),
        }
        names.reverse();
    }
    let chosen = offered.into_iter().find(|(name, _)| choices.iter().all(|it| it == name));
    let Some((_, spot)) = chosen else { return Ok(None) };
    note_choice(context.session, planning, target, need, &spot, "for this run");
    Ok(Some(spot))
}

/// Each under a name of its own, the nearest in meaning first.
async fn candidates(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    target: &Target,
    need: RequiredCapability,
    tied: &[ElementRef],
) -> Result<Vec<(String, ElementRef)>> {
    let page = context.session.get_page().await?;
    let spots =
        if tied.is_empty() { suitable(context, &page, target, need) } else { tied.to_vec() };
    let labels: Vec<_> = spots.iter().map(|it| label_of(it.element())).collect();
    let (step, wanted) =
        (context.authorization.step.clone().unwrap_or_default(), TextQuery::new(&target.phrase));
    // Words from the first name on say what it is done to, as in "tick off Buy milk".
    let deed = target
        .phrase
        .split_whitespace()
        .enumerate()
        .take_while(|(at, word)| *at == 0 || !word.starts_with(char::is_uppercase));
    let asked = classify_risk(&deed.map(|(_, word)| word).collect::<Vec<_>>().join(" "));
    let mut ranked = Vec::new();
    for (spot, label) in spots.into_iter().zip(&labels) {
        let (element, kind) = (spot.element(), classify_risk(label));
        let row = find_row(element).map(items::get_item_title).unwrap_or_default();
        let names_row =
            wanted.count_shared_terms(&format!("{label} {row}")) > wanted.count_shared_terms(label);
        let has_twin = labels.iter().filter(|it| *it == label).count() > 1;
        // Which row is meant is the user's to say: "Click Delete" is not for a model to settle.
        let is_unclear = has_twin
            && !names_row
            && (kind.is_some() || wanted.count_shared_terms(label) == wanted.terms.len());
        if is_unclear
            || asked.is_some() && kind.is_none()
            || is_sign_out_label(label) && !is_sign_out_label(&target.phrase)
        {
            continue;
        }
        // Words that fit outright make all the rest look alike, so the other words decide.
        let without = |known: &str| {
            let (known, words) = (TextQuery::new(known), target.phrase.split_whitespace());
            words.filter(|it| known.count_shared_terms(it) == 0).collect::<Vec<_>>().join(" ")
        };
        let (words, text) = match () {
            _ if names_row => (without(&row), label.clone()),
            _ if has_twin => (without(label), row),
            _ => (target.phrase.clone(), description(element)),
        };
        let similarity = compute_similarities(context.session, plan_cache, &words, &[text])
            .await
            .first()
            .copied()
            .unwrap_or(0.0);
        let least = match kind {
            // The guard's word lists vouch for it: a page has few ways to part with money.
            Some("buy" | "pay") if kind == asked => 0.0,
            None => LEAST_SIMILARITY,
            _ if kind == asked || is_authorized_by_step(&step, label) => LEAST_SIMILARITY,
            _ if context.session.scenario().disposable => LEAST_FOR_CONSEQUENCE,
            _ => continue,
        };
        if similarity >= least {
            ranked.push((similarity, name_from(context.session, &description(element)), spot));
        }
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_unique = |name: &String| ranked.iter().filter(|it| it.1 == *name).count() == 1;
    let near = ranked.iter().filter(|(similarity, name, _)| {
        *similarity >= ranked[0].0 - LONGEST_LAG && is_unique(name) && name != NONE
    });
    Ok(near.take(MOST_OFFERED).map(|(_, name, spot)| (name.clone(), spot.clone())).collect())
}

fn note_choice(
    session: &mut Session,
    planning: &mut PlanningState,
    target: &Target,
    need: RequiredCapability,
    spot: &ElementRef,
    when: &str,
) {
    session.add_note(format!(
        "A model took \"{}\" to mean {}, {when}.",
        target.phrase,
        spot.element()
    ));
    let Some(phrase) = target_phrase(spot, need).map(|it| concealed(session, &it)) else { return };
    planning.rewordings.push((target.phrase.clone(), phrase.clone()));
    let plan = StepPlan { steps: vec![phrase], ..StepPlan::default() };
    planning.plans.push((choice_key(session, planning, target, need), plan));
}
