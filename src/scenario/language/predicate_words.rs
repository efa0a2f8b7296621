//! The verbs and adjectives of a predicate.

use super::{
    syntax::ControlState,
    vocabulary::{AUXILIARIES, STATIVE_VERBS},
};
use crate::text::token_slice::TokenSlice;

pub const VISIBLE_ADJECTIVES: &str = "visible|shown|displayed|present|there|listed|available|open|opened|showing|\
    on screen|in view|rendered|found|loaded|seen";
pub const ABSENT_ADJECTIVES: &str =
    "hidden|invisible|gone|absent|missing|removed|deleted|closed|dismissed";
pub const APPEAR_VERBS: &str = "appear|appears|appeared|exist|exists|show up|shows up|showed up|pop up|\
    pops up|open|opens|load|loads";
pub const DISAPPEAR_VERBS: &str = "disappear|disappears|disappeared|vanish|vanishes|go away|goes away|\
     close|closes";
pub const CONTAINMENT_VERBS: &str = "contain|contains|containing|include|includes|show|shows|showing|display|\
    displays|say|says|read|reads|list|lists|mention|mentions|has|have|hold|holds|state|states";
const COPULAS: &str = "is|are|was|were|am|be|been|become|becomes|remain|remains|stay|stays|get|\
    gets|got|isn't|aren't|wasn't|weren't";

pub const STATE_ADJECTIVES: [(&str, &str, ControlState); 6] = [
    (
        "checked|ticked|selected|on|done|completed|turned on|switched on|\
         marked as done|marked done|marked as completed|marked as complete",
        "unchecked|unticked|unselected|deselected|off|turned off|switched off",
        ControlState::Checked,
    ),
    ("enabled|clickable", "disabled|greyed out|grayed out", ControlState::Enabled),
    ("focused|focussed|in focus", "unfocused", ControlState::Focused),
    ("editable|writable", "read-only|readonly|read only", ControlState::Editable),
    ("empty|blank|cleared", "non-empty", ControlState::Empty),
    ("filled|filled in|filled out|populated", "unfilled", ControlState::Filled),
];

pub fn starts_predicate(words: TokenSlice) -> bool {
    words.strip_plain_prefix(AUXILIARIES).or(words.strip_plain_prefix(STATIVE_VERBS)).is_some()
}

pub fn is_state(words: TokenSlice) -> bool {
    words.starts_plain()
        && (words.matches(VISIBLE_ADJECTIVES)
            || words.matches(ABSENT_ADJECTIVES)
            || STATE_ADJECTIVES
                .iter()
                .any(|(positive, negative, _)| words.matches(positive) || words.matches(negative)))
}

pub fn find_verb_index(words: TokenSlice) -> Option<usize> {
    let find = |test: &dyn Fn(TokenSlice) -> bool| {
        (1..words.len()).find(|&index| {
            words[index].is_plain()
                && !words[index - 1].matches("that|which|the")
                && test(words.slice_from(index))
        })
    };
    find(&|rest| {
        starts_predicate(rest)
            || rest.starts_with(
                "am|do not|don't|did|didn't|to be|to not|not to|no longer|never|can|still|now|\
     got|gets",
            )
    })
    .or_else(|| {
        find(&|rest| {
            rest.trim_prefix("to").matches(APPEAR_VERBS)
                || rest.trim_prefix("to").matches(DISAPPEAR_VERBS)
                || rest.starts_with(
                    "to contain|to show|to say|to have|to read|to equal|to change to|\
         changes to|starts with|ends with|contain|costs",
                )
        })
    })
}

/// Removes leading auxiliaries such as `should not be`. Returns the rest, whether they negate
/// it, and whether they include a form of "be".
pub fn strip_auxiliaries(mut words: TokenSlice) -> (TokenSlice, bool, bool) {
    let (mut negated, mut copula) = (false, false);
    loop {
        let perfect = words
            .strip_prefix("has|have|hasn't|haven't")
            .filter(|rest| rest.trim_prefix("not").starts_with("been|appeared|disappeared|loaded"));
        let helper = words.strip_plain_prefix(
            "should|shouldn't|must|mustn't|shall|will|won't|do|does|did|don't|\
         doesn't|didn't|can|cannot|can't|to|not|never|no longer|still|now|also|\
         all|both|already|successfully|correctly|able to",
        );
        let Some(rest) = words.strip_plain_prefix(COPULAS).or(perfect).or(helper) else {
            return (words, negated, copula);
        };
        negated ^= words.starts_with("not|never|no longer|cannot") || words[0].key.ends_with("n't");
        copula |= words.starts_with(COPULAS);
        words = rest;
    }
}

/// Returns whether the predicate `words`, without its auxiliaries, only says that its subject exists.
pub fn is_presence(words: TokenSlice) -> bool {
    [VISIBLE_ADJECTIVES, ABSENT_ADJECTIVES, APPEAR_VERBS, DISAPPEAR_VERBS, "in|inside|within|added"]
        .iter()
        .any(|verbs| words.starts_with(verbs))
        && !words.starts_with("showing")
        || words.strip_prefix("on").is_some_and(|rest| !rest.is_empty())
}
