//! Text that requests nothing. The lists are closed, so that no request is parsed as a comment.

use crate::text::token_slice::TokenSlice;

/// Headings, and labels that only introduce the words after them.
pub const HEADINGS: &str = "important|very important|note|notes|nb|warning|caution|attention|\
    remember|reminder|step|steps|test steps|steps to reproduce|instructions|instruction|task|\
    tasks|your task|action|actions|rules|constraints|guardrails|precondition|preconditions|\
    prerequisites|setup|set-up|background|procedure|then|finally|next|first|optional|test data|\
    data|credentials|requirements|workflow|flow|cleanup";

/// Labels of lines that describe the test.
pub const CAPTIONS: &str = "feature|scenario|scenario outline|test case|test case id|test id|\
    test name|test|hint|tip|context|objective|purpose|goal";

const TOOLS: &str = "playwright|selenium|puppeteer|cypress|browser|chrome|chromium|mcp|browser-use";

const TOOL_PHRASE_WORDS: &str = "use|using|start|launch|open|close|the|a|an|your|new|real|web|only|tool|\
    tools|server|automation|available|provided|for|to|do|complete|perform|run|this|these|\
    following|task|test|steps|all|everything|interactions|actions|and|with|in|when|done|finished|\
    headless|mode";

const MANNER_PHRASES: &str = "be careful|be thorough|be precise|be concise|be brief|be patient|\
    take your time|good luck|thanks|thank you|hello|hi|think step by step|work step by step|\
    go step by step|proceed step by step|that's it|that is all|that's all|done|stop|stop there|\
    stop here|the end|end of test|work autonomously";

const STEP_PHRASE_WORDS: &str = "follow|perform|do|execute|complete|carry|out|run|here|are|is|the|these|\
    this|following|below|steps|instructions|actions|task|tasks|test|scenario|in|order|exactly|\
    carefully|one|by|step|as|written";

pub fn is_comment(words: TokenSlice) -> bool {
    let only = |vocabularies: &[&str]| {
        words
            .iter()
            .all(|word| word.matches(",|:") || vocabularies.iter().any(|known| word.matches(known)))
    };
    let role = words
        .strip_prefix("act as|you are|you're|pretend you are|imagine you are|behave like|as")
        .is_some_and(|role| {
            let role = role
                .split_once("testing|who tests|specialised in|specialized in")
                .map_or(role, |(role, _)| role);
            role.starts_with("a|an")
                && role.len() <= 8
                && role.ends_with("engineer|tester|agent|assistant|expert|analyst|specialist|qa")
        });
    role || words.matches(MANNER_PHRASES)
        || (words.contains(TOOLS) && only(&[TOOLS, TOOL_PHRASE_WORDS]))
        || (words.contains("steps|instructions|following|actions") && only(&[STEP_PHRASE_WORDS]))
        || is_exclusion_phrase(words)
        || (words.starts_with("navigate through|browse through|look through")
            && !words.contains("and|to|for|,")
            && !words.has_quotation())
}

/// Removes the start of `Page through the list to find X`; the navigation search covers it.
pub fn strip_navigation_hint(words: TokenSlice) -> TokenSlice {
    let hints = words.starts_with(
        "expand|switch between|browse|page through|go through|look through|navigate through|\
         scroll down|scroll through",
    );
    let route =
        words.split_once("to find").filter(|(route, _)| hints && !route.contains("and|then"));
    route.map_or(words, |(route, _)| words.slice_from(route.len() + 1))
}

/// Returns whether `words` only exclude other records (`nobody else`), as every step does.
pub fn is_exclusion_phrase(words: TokenSlice) -> bool {
    if words.matches(
        "nobody else|no one else|no-one else|nothing else|nothing more|no other|\
     no others|only that|only that one|only it|not the others|not the rest",
    ) {
        return true;
    }
    let Some(rest) = words.strip_prefix("leave|leaving|keep|keeping") else { return false };
    let rest =
        rest.trim_suffix("alone|untouched|unchanged|intact|as is|as it is|as they are|in place");
    let others = rest.strip_prefix(
        "every other|all other|all the other|the other|the remaining|other|\
         the rest of the",
    );
    rest.matches(
        "the rest|the others|everything else|everyone else|all others|\
         all the others|all the rest",
    ) || others.is_some_and(|noun| noun.len() == 1)
}

/// Whether bracketed words inside a sentence comment on it, unlike `Inbox (3)` or `Price (low to high)`.
pub fn starts_comment(words: TokenSlice) -> bool {
    words.starts_with(
        "it|it's|its|this|that|they|there|you|needs|need|requires|which|hint|note|usually|\
         probably|located|found|the|at the|top|bottom|not the|not in|not on|but not",
    )
}

/// Words that say where on the screen a control is, how it looks, or how long it takes.
const HINT_WORDS: &str = ",|:|it|it's|its|this|that|they|there|you|which|is|are|be|can|may|might|\
    will|should|need|needs|requires|have|to|a|an|the|one|at|in|on|of|near|and|hint|note|see|usually|\
    probably|located|found|find|top|bottom|left|right|upper|lower|top-right|top-left|bottom-right|\
    bottom-left|corner|side|middle|centre|center|end|very|further|far|up|down|above|below|page|\
    screen|list|later|another|next|scroll|scrolling|hover|double|click|double-click|right-click|\
    big|large|small|round|red|green|blue|orange|yellow|grey|gray|black|white|button|link|icon|field|\
    required|mandatory|take|takes|while|moment|few|some|time|second|seconds|slow|load";

/// Parts of a page that a hint may mention. After "in", they are a scope instead.
const LANDMARK_WORDS: &str = "header|footer|sidebar|toolbar|menu|navigation|navbar|bar|form";

/// Returns whether `words` only say where or how to look, which changes no step.
pub fn is_hint(words: TokenSlice, allows_landmarks: bool) -> bool {
    let is_ordinal = words.contains("second") && !words.contains("take|takes");
    let is_hint_word = |index: usize| {
        let word = &words[index];
        let is_measure = words.slice_to(index).ends_with("page")
            || words.slice_from(index + 1).starts_with("seconds");
        word.matches(HINT_WORDS) && word.is_plain() | word.matches(",|:")
            || allows_landmarks && word.matches(LANDMARK_WORDS)
            || is_measure && word.key.parse::<u32>().is_ok()
    };
    !is_ordinal && (0..words.len()).all(is_hint_word)
}
