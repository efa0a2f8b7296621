//! Noun phrases: a head (`the second Delete button`) and its qualifiers (`in the row of Alice`).

use super::{
    amount,
    selector::{parse_limits, parse_selector},
    syntax::{ElementKind, Selector, Target},
    vocabulary::{DETERMINERS, split_leading_kind, split_trailing_kind},
};
use crate::text::token_slice::TokenSlice;

const PRONOUNS: &str =
    "it|that|this|them|her|him|those|these|one|ones|that one|this one|there|same";

const NAME_PREFIXES: &str = "called|named|labelled|labeled|titled|entitled|saying|reading|marked|\
    that says|which says|that reads|with the text|with text|with the label|with label|\
    with the name|with the title|with the subject|with subject|with the placeholder|\
    with placeholder|with the caption";

/// Location hints, which do not identify the target.
const HINTS: &str = "by its label|by label|by its placeholder|by placeholder|by its text|\
    by its name|by its role|using its label|on the page|on this page|on the screen|on screen|\
    at the top|at the bottom|at the top of the page|at the bottom of the page|at the top right|\
    at the top left|in the top right corner|in the top left corner|in the top-right corner|\
    in the top-left corner|in the upper right corner|in the top right|in the top left|below|above";

const SCOPE_PREPOSITIONS: &str = "in|inside|inside of|within|on|next to|beside|near|for|of|under|below|from|\
    belonging to|at the top of|at the bottom of";

pub fn parse_noun_phrase(words: TokenSlice) -> Target {
    let whole = words.trim_punctuation().strip_article();
    let words = whole.strip_suffix(HINTS).and_then(TokenSlice::into_non_empty).unwrap_or(whole);
    let mut target = Target { phrase: whole.to_value(), ..Target::default() };
    let narrowed = (1..words.len()).find(|&index| {
        apply_qualifier(&mut target, words.slice_to(index), words.slice_from(index))
    });
    let named = std::mem::take(&mut target.name);
    let named_in_quotes = std::mem::take(&mut target.quoted);
    parse_head(&mut target, words.slice_to(narrowed.unwrap_or(words.len())).trim_punctuation());
    if !named.is_empty() {
        target.noun = std::mem::replace(&mut target.name, named);
        target.quoted = named_in_quotes;
    }
    target
}

/// Builds a target from `words` without parsing them.
pub fn from_literal(words: TokenSlice) -> Target {
    Target {
        phrase: words.to_value(),
        name: words.to_value(),
        quoted: words.get_quoted_text().is_some(),
        ..Target::default()
    }
}

pub fn from_name(name: &str) -> Target {
    Target { phrase: name.to_owned(), name: name.to_owned(), ..Target::default() }
}

/// Returns whether `words` are `the results`: whatever the page lists, and not a scope.
pub fn is_results(words: TokenSlice) -> bool {
    words.strip_article().matches("results|search results|them")
}

fn build_back_reference() -> Target {
    Target { phrase: "it".into(), is_back_reference: true, ..Target::default() }
}

/// Parses `A, B and C`. The last item's kind is shared in `the Save and Cancel buttons`.
pub fn parse_target_list(words: TokenSlice) -> Vec<Target> {
    let whole = parse_noun_phrase(words);
    let items = words.trim_punctuation().trim_prefix("both").split_items();
    // `the Terms and Conditions link` is one link.
    let singular = "link|button|checkbox|tab|page|section|field|option|menu|heading";
    let one_name = items.len() == 2
        && !words.has_quotation()
        && !words.contains(",")
        && split_trailing_kind(items[0]).is_none()
        && !items[1].starts_with("the|a|an")
        && items[1].ends_with(singular);
    if one_name || !whole.limits.is_empty() {
        return vec![whole];
    }
    let mut targets: Vec<Target> = items.iter().map(|item| parse_noun_phrase(*item)).collect();
    if let [others @ .., last] = targets.as_mut_slice() {
        let plural =
            items[others.len()].iter().any(|token| token.key.ends_with('s') && token.is_plain());
        for other in others {
            other.kind = other.kind.or(last.kind.filter(|_| plural));
            other.within = other.within.take().or_else(|| last.within.clone());
        }
    }
    targets
}

/// Parses the segments of `Settings > Users > Add`.
pub fn parse_menu_path(words: TokenSlice) -> Option<Vec<Target>> {
    let text = words.to_text();
    let is_joined = |(before, after): (&str, &str)| {
        before.ends_with(char::is_alphabetic) && after.starts_with(char::is_alphabetic)
    };
    if !words.has_quotation() && text.split_once('>').is_some_and(is_joined) {
        return Some(text.split('>').map(super::parse_target).collect());
    }
    let mut segments = Vec::new();
    let mut rest = words;
    while let Some((segment, tail)) = rest
        .split_once(">|->|→|›|»")
        .filter(|(_, tail)| amount::parse_amount(tail[0].as_raw_text()).is_none())
    {
        segments.push(parse_noun_phrase(segment));
        rest = tail;
    }
    (!segments.is_empty()).then(|| segments.into_iter().chain([parse_noun_phrase(rest)]).collect())
}

impl Target {
    /// Adds `scope` as the outermost scope of this target.
    pub(super) fn add_scope(&mut self, scope: Target) {
        match &mut self.within {
            Some(inner) => inner.add_scope(scope),
            none => *none = Some(Box::new(scope)),
        }
    }

    /// Returns whether the target denotes several elements: `all checkboxes`, `Like on every post`.
    pub fn selects_all(&self) -> bool {
        self.selector == Some(Selector::All)
            || self.selector.is_none()
                && self.within.as_ref().is_some_and(|scope| scope.selects_all())
    }

    pub(super) fn is_pronoun(&self) -> bool {
        self.is_back_reference && self.name.is_empty() && self.selector.is_none()
    }
}

/// Applies `rest` to `target` if it qualifies `head`, and returns whether it does.
fn apply_qualifier(target: &mut Target, head: TokenSlice, rest: TokenSlice) -> bool {
    let lead = rest.trim_prefix(",|and");
    let tail = if let Some((limits, tail)) = parse_limits(lead) {
        target.limits.extend(limits);
        tail
    } else if let Some((selector, tail)) = parse_extremum(lead) {
        target.selector = Some(selector);
        tail
    } else if let Some(name) = find_explicit_name(head, rest) {
        let length = if name[0].is_quoted() {
            1
        } else {
            name.split_once("in the|on the|next to").map_or(name.len(), |(name, _)| name.len())
        };
        (target.name, target.quoted) = (name.slice_to(length).to_value(), name[0].is_quoted());
        name.slice_from(length)
    } else if let Some(mut scope) = find_scope(head, rest) {
        if is_results(scope) && parse_selector(head).is_some() {
            return true;
        }
        // In `the button in the dialog labelled "OK"`, the name is that of the button.
        let is_bare = |words: TokenSlice| {
            split_trailing_kind(words.strip_article()).is_some_and(|(name, _)| name.is_empty())
        };
        if let Some((container, name)) = scope
            .split_once("labelled|labeled")
            .filter(|(container, _)| is_bare(head) && is_bare(*container))
        {
            (target.name, target.quoted, scope) =
                (name.to_value(), name.get_quoted_text().is_some(), container);
        }
        let mut scope = parse_noun_phrase(scope);
        if matches!(scope.kind, Some(ElementKind::List | ElementKind::Section | ElementKind::Page))
        {
            target.limits.append(&mut scope.limits);
        }
        target.within = Some(Box::new(scope));
        return true;
    } else {
        return false;
    };
    // Unparsed words stay in the target, so that it cannot match too widely.
    if !tail.is_empty() && !apply_qualifier(target, TokenSlice::default(), tail) {
        target.within = Some(Box::new(parse_noun_phrase(tail)));
    }
    true
}

/// Parses `with the lowest stock`.
fn parse_extremum(words: TokenSlice) -> Option<(Selector, TokenSlice)> {
    let rest = words.strip_prefix("with|having|that has|which has")?.trim_prefix("the");
    let minimum =
        rest.strip_prefix("lowest|least|fewest|smallest|shortest|earliest|cheapest|minimum");
    let maximum =
        rest.strip_prefix("highest|most|largest|biggest|greatest|longest|latest|best|maximum");
    let rest = minimum.or(maximum)?.into_non_empty()?;
    let length = (1..rest.len())
        .find(|&index| {
            rest.slice_from(index).starts_with(SCOPE_PREPOSITIONS)
                || rest.slice_from(index).starts_with("and|,")
        })
        .unwrap_or(rest.len());
    let measure = rest.slice_to(length).to_lowercase();
    Some((
        if minimum.is_some() { Selector::Min(measure) } else { Selector::Max(measure) },
        rest.slice_from(length),
    ))
}

/// Returns the name in `the button labelled Save` or `the row of invoice 1042`.
fn find_explicit_name<'a>(head: TokenSlice, rest: TokenSlice<'a>) -> Option<TokenSlice<'a>> {
    if head.has_quotation() || head.is_empty() {
        return None;
    }
    let bare_row = split_trailing_kind(head)
        .is_some_and(|(name, kind)| name.is_empty() && kind == ElementKind::Row);
    let contained =
        rest.strip_prefix("containing|that contains|which contains|with|showing|that shows");
    let of_row = rest
        .strip_prefix("of|for")
        .or(contained)
        .filter(|_| bare_row && head.matches("row|line|card|entry|record"));
    let name = rest
        .strip_plain_prefix(NAME_PREFIXES)
        .or(of_row)
        .or(contained.filter(|name| name.get_quoted_text().is_some()))?;
    let name = name.strip_article().into_non_empty()?;
    let is_phrase = name.starts_with(PRONOUNS)
        || parse_selector(name).is_some()
        || (name.has_quotation() && !name[0].is_quoted());
    (!is_phrase
        && !name.starts_with("as")
        && !split_trailing_kind(name).is_some_and(|(rest, _)| rest.is_empty()))
    .then_some(name)
}

/// Returns the scope in `Delete in the Billing section`; `Date of birth` has none.
fn find_scope<'a>(head: TokenSlice, rest: TokenSlice<'a>) -> Option<TokenSlice<'a>> {
    let row_content =
        rest.strip_plain_prefix("with|containing").filter(|_| head.matches("row|line|card|entry"));
    let author = rest
        .strip_plain_prefix("by")
        .filter(|author| head.starts_plain() && !author.starts_plain());
    let scope =
        rest.strip_plain_prefix(SCOPE_PREPOSITIONS).or(row_content).or(author)?.into_non_empty()?;
    let particle = rest.starts_with("in|on")
        && head.ends_with("sign|log|signed|logged|check|opt|zoom|turn|built|add");
    let quantifier = rest.starts_with("of")
        && (head.ends_with("copy|copies|units|unit|pieces|pairs|pair|all|each|any|one|both")
            || head.len() == 1 && amount::parse_count(head).is_some());
    if particle || quantifier {
        return None;
    }
    // `First line of address` is a label, not a row.
    let has_kind = split_trailing_kind(head).is_some_and(|(_, kind)| {
        kind.is_widget() || head.starts_plain() || !rest.starts_with("of")
    });
    let head_is_whole = head.is_empty() || head.has_quotation() || has_kind;
    if head_is_whole || scope.strip_plain_prefix(DETERMINERS).is_some() || scope[0].is_quoted() {
        return Some(scope);
    }
    let names_widget = split_trailing_kind(scope).is_some_and(|(_, kind)| {
        kind.is_widget() && !matches!(kind, ElementKind::Menu | ElementKind::Tab)
    });
    let one_name = rest.starts_with("of")
        && (!head.starts_plain()
            || (scope.starts_plain() && !scope.iter().any(|word| word.is_literal())));
    (!names_widget && !one_name).then_some(scope)
}

fn parse_head(target: &mut Target, words: TokenSlice) {
    let mut words = parse_quantity(target, words);
    if let Some(rest) =
        words.strip_plain_prefix("its|their|his|her").and_then(TokenSlice::into_non_empty)
    {
        target.add_scope(build_back_reference());
        words = rest;
    } else if let Some((owner, rest)) = split_possessive(words) {
        target.add_scope(owner);
        words = rest;
    }
    if let Some(rest) =
        words.strip_plain_prefix("that|this|those|these|same").and_then(TokenSlice::into_non_empty)
    {
        target.is_back_reference = true;
        words = rest.trim_prefix("same");
    }
    words = words
        .strip_plain_prefix("my|your|our")
        .and_then(TokenSlice::into_non_empty)
        .unwrap_or(words);
    if let Some((found, rest)) = parse_selector(words).filter(|_| target.selector.is_none()) {
        target.is_back_reference |= rest.is_empty() && found != Selector::All;
        target.selector = Some(found);
        words = rest.trim_prefix("of").strip_article();
        if let Some(rest) =
            words.strip_plain_prefix("matching").and_then(TokenSlice::into_non_empty)
        {
            (target.is_back_reference, words) = (true, rest);
        }
    }
    if words.matches(PRONOUNS) && words.starts_plain() {
        target.is_back_reference = true;
    } else {
        parse_name(target, words);
    }
}

fn parse_quantity<'a>(target: &mut Target, words: TokenSlice<'a>) -> TokenSlice<'a> {
    let counted = amount::parse_count(words).and_then(|(count, rest)| {
        let measured = rest.strip_prefix(
            "copy of|copies of|unit of|units of|piece of|pieces of|pair of|pairs of|of|x|×",
        );
        // Digits alone are as likely to be part of a name or a value.
        let spelt_out = words[0].is_alphabetic() && count > 1;
        Some((count, measured.or(spelt_out.then_some(rest))?))
    });
    match counted.or(words.strip_plain_prefix("copy of").map(|rest| (1, rest))) {
        Some((count, rest)) if !rest.is_empty() => {
            target.quantity = Some(count);
            rest.strip_article()
        }
        _ => words,
    }
}

/// Splits `the cart's total` into the owner and the rest. `Today's Deals` is one name.
fn split_possessive(words: TokenSlice) -> Option<(Target, TokenSlice)> {
    let index = words.iter().position(|token| token.key.ends_with("'s"))?;
    let rest = words
        .slice_from(index + 1)
        .into_non_empty()
        .filter(|rest| rest.starts_plain() || words.starts_plain() || words[index].key == "'s")?;
    let text = words.slice_to(index + 1).to_text();
    let owner = text.strip_suffix("'s").or_else(|| text.strip_suffix("’s"))?;
    Some((super::parse_target(owner), rest))
}

fn parse_name(target: &mut Target, words: TokenSlice) {
    let mut quotations = (0..words.len()).filter(|&index| words[index].is_quoted());
    if let (Some(index), None) = (quotations.next(), quotations.next()) {
        (target.name, target.quoted) = (words[index].get_content(), true);
        let sides = [
            words.slice_to(index).trim_punctuation(),
            words.slice_from(index + 1).trim_punctuation(),
        ];
        let mut nouns = Vec::new();
        for side in sides.into_iter().rev() {
            let kind = split_trailing_kind(side).filter(|_| target.kind.is_none());
            target.kind = target.kind.or(kind.map(|(_, kind)| kind));
            nouns.insert(0, kind.map_or(side, |(noun, _)| noun).to_text());
        }
        target.noun = nouns.join(" ").trim().to_owned();
        return;
    }
    let trailing = split_trailing_kind(words).filter(|(name, kind)| {
        words.slice_from(name.len()).starts_plain() || (kind.is_widget() && !name.is_empty())
    });
    let leading = split_leading_kind(words).filter(|(name, kind)| {
        words.starts_plain()
            && (!name.starts_plain() || matches!(kind, ElementKind::Button | ElementKind::Link))
    });
    let bar = words
        .strip_suffix("bar")
        .filter(|name| name.ends_with("search"))
        .map(|name| (name, ElementKind::Field));
    let (name, kind) =
        bar.or(trailing).or(leading).map_or((words, None), |(name, kind)| (name, Some(kind)));
    // `the footer` names one section among several, where `the section` names none.
    let is_landmark = kind == Some(ElementKind::Section)
        && !words.ends_with("section|panel|pane|area")
        && !words.starts_with("section|panel");
    target.name = if is_landmark { words.to_text() } else { name.trim_punctuation().to_text() };
    target.kind = kind;
}
