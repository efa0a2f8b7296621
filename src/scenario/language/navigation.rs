//! Steps that move between pages and tabs, scroll, or wait.

use std::time::Duration;

use super::{
    amount, condition, reject_clause,
    syntax::{Instruction, Statement, TabSelector},
    target,
    url_phrase::parse_url,
    vocabulary::APP_NOUNS,
};
use crate::text::token_slice::TokenSlice;

const NAVIGATION_VERBS: &str = "open|open up|go to|goto|go into|navigate to|visit|browse to|browse|head to|\
    head over to|proceed to|continue to|return to|go back to|navigate back to|switch to|\
    switch back to|launch|load|access|view|start at|start on|start from|land on|jump to|move to|\
    get to";

/// Parses a navigation step. `words` must start with the base form of the verb.
pub fn parse_navigation(words: TokenSlice) -> Option<Vec<Statement>> {
    if let Some(rest) = words.strip_prefix("wait|pause|sleep") {
        return Some(parse_wait(rest));
    }
    if let Some(segments) = words.strip_prefix(NAVIGATION_VERBS).and_then(target::parse_menu_path) {
        return Some(
            segments.into_iter().map(|segment| Statement::Do(Instruction::GoTo(segment))).collect(),
        );
    }
    let instruction =
        parse_history_step(words).or_else(|| parse_tab_step(words)).or_else(|| parse_scroll(words));
    instruction
        .map(Statement::Do)
        .or_else(|| {
            parse_go_to(
                words.strip_prefix(NAVIGATION_VERBS)?.trim_prefix(":"),
                words.starts_with("open"),
            )
        })
        .map(|statement| vec![statement])
}

fn parse_history_step(words: TokenSlice) -> Option<Instruction> {
    let words = words.trim_suffix("in the browser|in history");
    if let Some(rest) = words.strip_prefix("reload|refresh") {
        let rest = rest.trim_prefix("the|this").trim_prefix("current");
        return (rest.is_empty() || rest.matches(APP_NOUNS) || rest.matches("tab"))
            .then_some(Instruction::Reload);
    }
    if let Some(rest) = words
        .strip_prefix("click|press|hit|use")
        .map(|rest| rest.trim_prefix("on").trim_prefix("the"))
    {
        let button = rest.strip_prefix("browser|browser's")?.trim_suffix("button");
        let named = [
            ("back", Instruction::Back),
            ("forward", Instruction::Forward),
            ("reload|refresh", Instruction::Reload),
        ];
        return named
            .into_iter()
            .find(|(name, _)| button.matches(name))
            .map(|(_, instruction)| instruction);
    }
    let rest = words.strip_prefix("go|navigate|return")?;
    if rest.matches("back|back a page|back one page|back to the previous page|to the previous page")
    {
        return Some(Instruction::Back);
    }
    rest.matches("forward|forwards|forward a page|forward one page").then_some(Instruction::Forward)
}

fn parse_tab_step(words: TokenSlice) -> Option<Instruction> {
    if let Some(rest) = words.strip_prefix("close") {
        let rest =
            rest.trim_prefix("the|this|that").trim_prefix("current|new").trim_prefix("browser");
        return rest.matches("tab|window").then_some(Instruction::CloseTab);
    }
    let rest = words
        .strip_prefix("switch to|switch back to|go to|go back to|return to|move to|focus")?
        .strip_article();
    if let Some(title) = rest.strip_prefix(
        "tab titled|window titled|tab with the title|window with the title|browser tab",
    ) {
        return Some(Instruction::SwitchTab(TabSelector::Titled(
            title.into_non_empty()?.to_value(),
        )));
    }
    let qualifier = rest.strip_suffix("tab|window|browser tab|browser window")?;
    let switches =
        words.starts_with("switch") || !rest.ends_with("tab") || rest.ends_with("browser tab");
    let tab = if qualifier.matches("new|newest|newly opened|opened|popup|pop-up")
        || (switches && qualifier.matches("last|latest|second|next"))
    {
        TabSelector::Newest
    } else if qualifier.matches("original|main|initial") || (switches && qualifier.matches("first"))
    {
        TabSelector::First
    } else if qualifier.matches("previous|other|old") {
        TabSelector::Previous
    } else if !rest.ends_with("tab") || rest.ends_with("browser tab") {
        TabSelector::Titled(qualifier.into_non_empty()?.to_value())
    } else {
        return None;
    };
    Some(Instruction::SwitchTab(tab))
}

fn parse_scroll(words: TokenSlice) -> Option<Instruction> {
    let rest =
        words.strip_prefix("scroll")?.trim_prefix("the page").trim_prefix("back|all the way");
    let down = !rest.starts_with("up");
    let rest = rest.trim_prefix("up|down").trim_prefix("the page");
    let Some(destination) =
        rest.strip_prefix("to|until|until you see|until i see").or(rest.strip_suffix("into view"))
    else {
        return rest.is_empty().then_some(Instruction::ScrollPage { down });
    };
    let edge =
        destination.strip_article().trim_prefix("very|page").trim_suffix("of the page|of page");
    if edge.matches("top|start|beginning|bottom|end") {
        return Some(Instruction::ScrollPage { down: edge.matches("bottom|end") });
    }
    Some(Instruction::ScrollTo(target::parse_noun_phrase(
        destination.trim_suffix("is visible|appears|is shown").into_non_empty()?,
    )))
}

fn parse_go_to(words: TokenSlice, is_open_verb: bool) -> Option<Statement> {
    let words = words
        .trim_suffix("in the browser|in a browser|in your browser|in chrome|in chromium|again");
    if words.is_empty() {
        return Some(reject_clause("say where to go, as in: Open /settings"));
    }
    if words.contains("new tab|new window|another tab") {
        return Some(reject_clause(
            "qa opens no tabs of its own; click the link, then write: Switch to the new tab",
        ));
    }
    let last = words.slice_from(words.len() - 1);
    let prefix = words.slice_before(last).trim_punctuation().strip_article();
    let introduces =
        prefix.is_empty() || prefix.matches(APP_NOUNS) || prefix.ends_with("at|url|address|link");
    if let Some(url) = parse_url(last)
        .filter(|_| introduces)
        .or_else(|| parse_url(words.strip_article().strip_suffix("page|url")?))
    {
        return Some(Statement::Do(Instruction::Open(Some(url))));
    }
    if words.strip_article().matches(APP_NOUNS) {
        return Some(Statement::Do(Instruction::Open(None)));
    }
    // `Open an issue "Logo is blurry"` creates a record.
    let creates_record = words.strip_plain_prefix("a|an").is_some_and(|rest| {
        rest.starts_with("new")
            || rest.has_quotation()
            || rest.contains("with|called|named|titled|about|in|for")
    });
    (!(is_open_verb && creates_record))
        .then(|| Statement::Do(Instruction::GoTo(target::parse_noun_phrase(words))))
}

fn parse_wait(words: TokenSlice) -> Vec<Statement> {
    let rest = words.trim_prefix("for|until|till").trim_prefix("about|around");
    let settles = rest
        .strip_article()
        .strip_prefix("page|it|app|site|network|results|everything")
        .is_some_and(|state| {
            state.iter().all(|word| {
                word.matches(
                    "to|is|are|has|have|be|fully|completely|load|loads|loaded|loading|finish|\
         finishes|finished|settle|settles|ready|idle|reload|update|refresh",
                )
            })
        });
    if rest.is_empty()
        || settles
        || rest.matches("a moment|a bit|a while|briefly|a few seconds|loading to finish")
    {
        return vec![Statement::Do(Instruction::Wait(None))];
    }
    if let Some(duration) = parse_duration(rest) {
        return vec![Statement::Do(Instruction::Wait(Some(duration)))];
    }
    if amount::parse_limits(rest).is_some() && rest.contains("seconds|minutes")
        || rest.contains("seconds for|seconds until")
    {
        return vec![reject_clause(
            "wait for a time or for a condition, as in: Wait until \"Done\" is visible",
        )];
    }
    condition::parse_statements(rest, true, Statement::WaitUntil)
}

fn parse_duration(words: TokenSlice) -> Option<Duration> {
    let word_amount = amount::parse_count(words)
        .or(words.strip_prefix("a").map(|rest| (1, rest)))
        .map(|(count, unit)| (count.into(), unit.to_text()));
    let (amount, unit) = amount::parse_amount(&words.to_text()).or(word_amount)?;
    let seconds = match unit.to_lowercase().as_str() {
        "ms" | "millisecond" | "milliseconds" => 0.001,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        _ => return None,
    };
    Duration::try_from_secs_f64(amount * seconds).ok()
}
