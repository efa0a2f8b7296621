//! Judges a model's claim to be done. It proposes a check, and qa decides whether that proves anything.

use super::{
    action_loop::Pursuit,
    step_format::{Worded, parse_statement, quoted},
};
use crate::{
    agent::{
        plan_cache::PlanCache,
        semantic_match::compute_similarities,
        step_log::StepLog,
        verification::{evaluate_on_page, verify_condition},
    },
    guard::classify_risk,
    interaction::ActionContext,
    page::normalize_whitespace,
    scenario::language::{MessageSeverity, Statement},
    semantics::{
        conditions::{GoalHistory, evaluate_condition},
        tone::classify_text_tone,
        words::{self, TextQuery},
    },
    session::{Result, SettleMode, fail},
};

/// A task with one of these may be done by links and searches alone.
const LOOKING: [&str; 18] = [
    "find", "look", "see", "view", "show", "open", "go", "get to", "take me", "bring up",
    "pull up", "reach", "visit", "navigate", "browse", "search", "locate", "around",
];
const LEAST_SIMILARITY: f32 = 0.35;
/// What follows these is to be left alone, or is a bound that the page need not show.
const EXCEPTIONS: [&str; 10] =
    ["but", "except", "not", "don't", "without", "keep", "keeping", "leave", "leaving", "never"];
const BOUNDS: [&str; 9] =
    ["under", "over", "than", "below", "above", "between", "least", "most", "page"];

/// The names, numbers and quoted words of a task, which whoever did it must have typed or met.
fn particulars(task: &str) -> Vec<String> {
    let (mut found, mut is_quoted, mut opens_sentence, mut bounded) =
        (Vec::new(), false, true, 0_u8);
    for word in task.split_whitespace() {
        let plain = word.trim_matches(|it: char| !it.is_alphanumeric());
        is_quoted |= word.starts_with(['"', '“']);
        if !is_quoted && EXCEPTIONS.contains(&&*plain.to_lowercase()) {
            break;
        }
        let is_name = !opens_sentence && plain.len() > 1 && plain.starts_with(char::is_uppercase);
        let is_value = plain.contains(|it: char| it.is_ascii_digit() || it == '@');
        // A label before a colon is the user's word for a field, which the page may call otherwise.
        if (is_quoted || (is_name || is_value) && bounded == 0 && !word.ends_with(':'))
            && !word.contains("${")
            && !plain.is_empty()
        {
            found.push(plain.to_owned());
        }
        bounded = if BOUNDS.contains(&plain) { 4 } else { bounded.saturating_sub(1) };
        opens_sentence = word.ends_with(['.', '!', '?']);
        is_quoted &= !word.trim_end_matches(['.', ',', ';', ')']).ends_with(['"', '”']);
    }
    found
}

/// Holds the page to the proposed check, and returns it as a step. Fails with what is lacking.
pub async fn accept_proof(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    log: &mut StepLog,
    pursuit: &Pursuit,
    shows: &str,
    gone: &str,
) -> Result<Worded> {
    let (text, is_gone) = if shows.trim().is_empty() {
        (normalize_whitespace(gone), true)
    } else {
        (normalize_whitespace(shows), false)
    };
    let step =
        format!("Verify that {} is {}visible", quoted(&text), if is_gone { "not " } else { "" });
    let Some(Statement::Verify(condition)) = parse_statement(&step).filter(|_| !text.is_empty())
    else {
        fail!("give a few plain words of the page as proof")
    };
    let page = context.session.take_settled_snapshot(SettleMode::Extended).await?;
    let holds_on = |page| {
        evaluate_condition(page, &condition, &context.resolution, &GoalHistory::default()).holds
            == Some(!is_gone)
    };
    let finding = evaluate_on_page(context, log, &page, &condition);
    if finding.holds != Some(!is_gone) || finding.assertions.is_empty() {
        fail!("\"{text}\" is {} on the page", if is_gone { "still" } else { "not" });
    }
    // Something to be deleted may first show on the way. Leaving its page is no deletion.
    let same_page = |it: &&std::sync::Arc<crate::page::Page>| {
        it.url.split('?').next() == page.url.split('?').next()
    };
    let was_false = match is_gone {
        true => {
            pursuit.has_changed_data()
                && pursuit.pages.iter().filter(same_page).any(|it| !holds_on(it))
        }
        false => !holds_on(&pursuit.pages[0]),
    };
    if !was_false {
        fail!("that was so before the task was done, and so proves nothing");
    }
    if !is_gone
        && classify_text_tone(&text) == Some(MessageSeverity::Error)
        && !pursuit.task.contains(&text)
    {
        fail!("that is an error message");
    }
    let steps = pursuit.steps().join("\n");
    let given = format!("{} {steps} {}", pursuit.task, pursuit.pages[0].text());
    let is_fresh = |token: &String| {
        token.contains(|it: char| it.is_ascii_digit())
            && token.len() > 3
            && !words::tokenize_text(&given).contains(token)
    };
    if !is_gone && words::tokenize_text(&text).iter().any(is_fresh) {
        fail!("quote words without ids or dates, which differ on each run");
    }
    let news = page.text().lines().filter(|line| !pursuit.pages[0].text().contains(line));
    let met =
        words::extract_terms(&format!("{steps} {text} {}", news.collect::<Vec<_>>().join(" ")));
    let is_met = |it: &String| words::extract_terms(it).iter().all(|term| met.contains(term));
    if let Some(missing) = particulars(&pursuit.task).into_iter().find(|it| !is_met(it)) {
        fail!("nothing that was done or shown has the task's \"{missing}\"");
    }
    let is_committed = pursuit.has_committed || is_gone;
    let unquoted: String = pursuit.task.split(['"', '“', '”']).step_by(2).collect();
    if !pursuit.has_acted
        && !pursuit.has_changed_data()
        && !words::contains_any_phrase(&unquoted, &LOOKING)
    {
        fail!("the steps so far only looked around, and the task asks for more");
    }
    match classify_risk(&unquoted) {
        Some(deed @ ("buy" | "pay" | "transfer" | "delete")) if !is_committed => {
            fail!("the task is to {deed}, and no step did that")
        }
        Some(deed) if !pursuit.has_changed_data() => {
            fail!("the task is to {deed}, and no step changed anything")
        }
        _ => {}
    }
    let task = TextQuery::new(&pursuit.task);
    let shown =
        page.visible_elements().rfind(|it| words::find_substring(it.text(), &text).is_some());
    let heading = shown.and_then(|it| it.find_preceding_heading()).map_or("", |it| it.text());
    let is_related = task.count_shared_terms(&text) > 0
        || pursuit.has_changed_data() && task.count_shared_terms(heading) > 0
        || pursuit.has_changed_data()
            && classify_text_tone(&text) == Some(MessageSeverity::Success)
        || compute_similarities(
            context.session,
            plan_cache,
            &pursuit.task,
            std::slice::from_ref(&text),
        )
        .await
        .first()
            >= Some(&LEAST_SIMILARITY);
    if !is_related {
        fail!("\"{text}\" says nothing about the task. Quote words that name its result");
    }
    verify_condition(context, log, &condition).await?;
    Ok(Worded::exact(step))
}

#[cfg(test)]
mod tests {
    use super::particulars;

    #[test]
    fn particulars_are_what_must_be_met() {
        for (task, expected) in [
            ("Order one Moby Dick for Jane, 1 High Street.", "Moby Dick Jane 1 High Street"),
            ("Tag \"lunch but later\" as urgent", "lunch but later"),
            ("Get a monitor under 350 EUR", ""),
            ("Clear out Spam but keep Bob's", "Spam"),
            ("Get in as ann@x.test with ${PASSWORD}", "ann@x.test"),
        ] {
            assert_eq!(particulars(task).join(" "), expected);
        }
    }
}
