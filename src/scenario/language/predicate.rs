//! Parses the predicate of a declarative sentence: a state, presence, content or an amount.

use super::{
    amount,
    condition_subject::{UNSUPPORTED, parse_message, parse_noun_phrase, parse_noun_phrases},
    predicate_subject,
    predicate_words::{
        ABSENT_ADJECTIVES, APPEAR_VERBS, CONTAINMENT_VERBS, DISAPPEAR_VERBS, STATE_ADJECTIVES,
        VISIBLE_ADJECTIVES, is_presence, is_state, strip_auxiliaries,
    },
    syntax::{Condition, ControlState, ElementKind, Predicate, Selector, Target},
    target,
};
use crate::{text::token_slice::TokenSlice, trace::ComparisonOperator};

const PAGE_NOUNS: &str = "page|screen|app|site|current page|browser|application|system";

pub fn build_single_condition(predicate: Predicate, negated: bool) -> Option<Vec<Condition>> {
    Some(vec![Condition { predicate, negated }])
}

/// Parses an assertion that the targets in `words` exist, inside `scope` if it is given.
pub fn parse_presence(
    words: TokenSlice,
    scope: Option<Target>,
    mut negated: bool,
) -> Option<Vec<Condition>> {
    let mut words = words.trim_prefix(":");
    if let Some(rest) = words.strip_plain_prefix("no|none of").and_then(TokenSlice::into_non_empty)
    {
        (words, negated) = (rest, !negated);
    }
    if let Some(predicate) = parse_message(words).filter(|_| scope.is_none()) {
        return build_single_condition(predicate, negated);
    }
    let apply_scope = |mut target: Target| {
        scope.iter().for_each(|scope| target.add_scope(scope.clone()));
        target
    };
    let (compare, counted) = amount::parse_comparison(words).map_or(
        (ComparisonOperator::Equal, words.trim_prefix("only|just")),
        |(compare, _, rest)| (compare, rest),
    );
    if let Some((count, target)) = amount::parse_count(counted).filter(|(_, target)| {
        target.starts_plain() && !target.starts_with("of|x|copy of|copies of")
    }) {
        let target = apply_scope(parse_noun_phrase(target).filter(|_| !target.contains("and"))?);
        return build_single_condition(
            Predicate::Count { subject: target, compare, count: count as usize },
            negated,
        );
    }
    let build_predicate = |target: Target| match target.kind {
        Some(ElementKind::Page) if scope.is_none() && !target.name.is_empty() => {
            Predicate::OnPage(target)
        }
        _ => Predicate::Visible(apply_scope(target)),
    };
    Some(
        parse_noun_phrases(words)?
            .into_iter()
            .map(|target| Condition { predicate: build_predicate(target), negated })
            .collect(),
    )
}

/// Parses a predicate whose subject may have a quantifier: `no row`, `the rows all`, `the rows are all`.
pub fn parse_quantified_predicate(
    subject: TokenSlice,
    words: TokenSlice,
    implied_copula: bool,
) -> Option<Vec<Condition>> {
    let (rest, negated, _) = strip_auxiliaries(words);
    let has_floating_all = subject.ends_with("all|each") && subject.len() > 1
        || words.slice_before(rest).contains("all");
    let (subject, quantifier) =
        match subject.strip_plain_prefix("no|none of").and_then(TokenSlice::into_non_empty) {
            Some(_) if negated => return None,
            Some(members) if !is_presence(rest) => (members, Selector::Any),
            None if has_floating_all && !subject.contains("and|,") => {
                (subject.trim_suffix("all|each"), Selector::All)
            }
            _ => return parse_predicate(subject, words, implied_copula),
        };
    let apply = |mut condition: Condition| {
        condition.negated ^= quantifier == Selector::Any;
        // "No checkbox is unchecked" is "every checkbox is checked".
        let pick = if condition.negated { Selector::Any } else { Selector::All };
        match &mut condition.predicate {
            Predicate::Message { .. } => (quantifier == Selector::Any).then_some(condition),
            Predicate::Visible(target) | Predicate::Count { subject: target, .. }
                if target.within.is_some() =>
            {
                target.within.as_mut()?.selector.get_or_insert(pick);
                Some(condition)
            }
            _ => predicate_subject::apply_quantifier(condition, pick),
        }
    };
    let conditions = parse_predicate(subject, words, implied_copula)?;
    // "No price is between 1 and 5" is not a conjunction.
    let is_range =
        conditions.len() > 1 && quantifier == Selector::Any && rest.starts_with("between");
    conditions.into_iter().map(apply).collect::<Option<Vec<_>>>().filter(|_| !is_range)
}

fn parse_predicate(
    subject: TokenSlice,
    words: TokenSlice,
    implied_copula: bool,
) -> Option<Vec<Condition>> {
    let (rest, negated, copula) = strip_auxiliaries(words);
    let copula = copula || implied_copula;
    let rest = rest
        .strip_suffix("on the page|on the screen|successfully|correctly|yet")
        .and_then(TokenSlice::into_non_empty)
        .unwrap_or(rest);
    if subject.matches("there") {
        return parse_presence(rest.trim_suffix(VISIBLE_ADJECTIVES), None, negated);
    }
    if rest.matches("downloaded|download|downloads") {
        let name = subject
            .strip_article()
            .trim_prefix("file")
            .trim_prefix("named|called")
            .trim_suffix("file");
        let is_name = name.len() == 1 && name[0].is_literal();
        return (name.is_empty() || is_name).then(|| {
            vec![Condition {
                predicate: Predicate::Downloaded(is_name.then(|| name.to_value())),
                negated,
            }]
        });
    }
    if rest.matches("reached") {
        return build_single_condition(Predicate::OnPage(parse_noun_phrase(subject)?), negated);
    }
    if let Some(list) = rest.strip_prefix("selected in|chosen in").filter(|_| copula) {
        return parse_text_condition(list, subject, true, negated);
    }
    let after_visible = if copula {
        rest.strip_plain_prefix(VISIBLE_ADJECTIVES)
    } else {
        rest.strip_prefix(APPEAR_VERBS).or(rest.strip_prefix("loaded"))
    };
    let after_absent = if copula {
        rest.strip_plain_prefix(ABSENT_ADJECTIVES)
    } else {
        rest.strip_prefix(DISAPPEAR_VERBS)
    };
    let located = (copula
        && rest
            .strip_plain_prefix("in|inside|on|within|under")
            .is_some_and(|scope| !scope.is_empty())
        && !is_state(rest)
        && amount::parse_limits(rest).is_none())
    .then_some(rest);
    let added = rest.strip_prefix("added").filter(|scope| copula && scope.starts_with("to"));
    if let Some(tail) = after_visible.or(after_absent).or(located).or(added) {
        let negated = negated != after_absent.is_some();
        if let Some(value) = tail.strip_prefix("as|with the text|with text|saying") {
            return parse_text_condition(subject, value, false, negated);
        }
        let scope = match tail.into_non_empty() {
            Some(tail) => Some(parse_noun_phrase(
                tail.strip_prefix("in|inside|on|within|under|from|to|next to|for")?,
            )?),
            None => None,
        };
        return parse_presence(subject, scope, negated);
    }
    let state = STATE_ADJECTIVES.iter().find_map(|(positive, negative, state)| {
        (rest.matches(positive) || rest.matches(negative)).then(|| (*state, rest.matches(negative)))
    });
    let state = state.filter(|_| copula && rest.starts_plain()).or(rest
        .matches("has focus|have focus|has the focus")
        .then_some((ControlState::Focused, false)));
    if let Some((state, opposite)) = state {
        let build_condition = |target| Condition {
            predicate: Predicate::HasState(target, state),
            negated: negated != opposite,
        };
        return Some(parse_noun_phrases(subject)?.into_iter().map(build_condition).collect());
    }
    if let Some(value) = rest.strip_prefix(
        "equal|equals|equal to|set to|has the value|have the value|has value|\
     have value|change to|changes to|changed to|updated to|match|matches|\
     comes to",
    ) {
        return parse_equality(subject, value, negated);
    }
    if let Some(value) = rest.strip_prefix("cost|costs") {
        let price = Target {
            within: Some(Box::new(parse_noun_phrase(subject)?)),
            ..target::from_name("price")
        };
        return parse_amount_condition(price, value, negated);
    }
    if let Some(contents) = rest.strip_prefix(CONTAINMENT_VERBS) {
        return parse_containment(
            subject,
            contents,
            rest.starts_with("say|says|read|reads|state|states"),
            negated,
        );
    }
    if copula { parse_equality(subject, rest, negated) } else { None }
}

fn parse_containment(
    subject: TokenSlice,
    contents: TokenSlice,
    is_text: bool,
    negated: bool,
) -> Option<Vec<Condition>> {
    let contents = contents.trim_prefix(":");
    let text = contents
        .strip_prefix("the text|text|the word|the words|the value")
        .and_then(TokenSlice::into_non_empty)
        .unwrap_or(contents);
    let bare = subject.strip_article();
    if let Some(title) =
        contents.strip_prefix("the title|title").filter(|_| bare.matches(PAGE_NOUNS))
    {
        return build_single_condition(
            Predicate::Title { text: title.into_non_empty()?.to_value(), exact: true },
            negated,
        );
    }
    if bare.matches(PAGE_NOUNS) {
        return parse_presence(text, None, negated);
    }
    let counts = contents.starts_with("no|only|just")
        || amount::parse_comparison(contents).is_some()
        || amount::parse_count(contents).is_some_and(|(_, target)| target.starts_plain());
    let describes = text.strip_plain_prefix("a|an|the").is_some()
        || (text.has_quotation()
            && text.split_items().iter().any(|item| item.get_quoted_text().is_none()));
    if !is_text && (counts || describes) && !is_url_subject(bare) && !is_title_subject(bare) {
        return parse_presence(contents, Some(parse_noun_phrase(subject)?), negated);
    }
    // Numbers match exactly: a counter with the value 10 does not match 1.
    if bare.ends_with("badge|counter|count|total|price|quantity")
        && amount::parse_amount(&text.to_value()).is_some()
    {
        return parse_text_condition(subject, text, true, negated);
    }
    let values = if text.has_quotation() { text.split_items() } else { vec![text] };
    Some(
        values
            .into_iter()
            .map(|value| parse_text_condition(subject, value, false, negated))
            .collect::<Option<Vec<_>>>()?
            .concat(),
    )
}

fn is_url_subject(subject: TokenSlice) -> bool {
    subject
        .trim_prefix("current")
        .trim_prefix("page|browser|page's")
        .matches("url|address bar|path|uri")
}

fn is_title_subject(subject: TokenSlice) -> bool {
    subject.matches(
        "title|page title|page's title|title of the page|browser title|tab title|\
     document title|window title",
    )
}

pub fn parse_equality(
    subject: TokenSlice,
    value: TokenSlice,
    negated: bool,
) -> Option<Vec<Condition>> {
    if let Some(counted) = subject.strip_article().strip_prefix("number of|count of") {
        let (compare, rest) = amount::parse_comparison(value)
            .map_or((ComparisonOperator::Equal, value), |(compare, _, rest)| (compare, rest));
        let (count, _) = amount::parse_count(rest).filter(|(_, rest)| rest.is_empty())?;
        return build_single_condition(
            Predicate::Count {
                subject: parse_noun_phrase(counted)?,
                compare,
                count: count as usize,
            },
            negated,
        );
    }
    if amount::parse_limits(value).is_some() {
        return parse_amount_condition(parse_noun_phrase(subject)?, value, negated);
    }
    // `The order is placed` and `The price is correct` are subjective, and give no value.
    let is_subjective = value.starts_plain() && !value.iter().any(|word| word.is_literal()) && {
        let names_state = subject.ends_with(
            "status|state|role|type|value|name|label|priority|visibility|colour|\
             color|username|tag",
        );
        !names_state
            || value.len() > 2
            || value.contains(
                "correct|right|valid|updated|changed|unchanged|wrong|ok|fine|saved|required",
            )
    };
    let describes = value.starts_plain()
        && value.len() > 1
        && value[0].is_alphabetic()
        && value.iter().any(|word| word.is_literal())
        && !value.starts_with("exactly");
    if is_subjective || describes {
        None
    } else {
        parse_text_condition(subject, value.trim_prefix("exactly"), true, negated)
    }
}

fn parse_amount_condition(
    subject: Target,
    value: TokenSlice,
    negated: bool,
) -> Option<Vec<Condition>> {
    let Some((limits, rest)) = amount::parse_limits(value) else {
        amount::parse_amount(&value.to_value())?;
        return build_single_condition(
            Predicate::HasText { subject, value: value.to_value(), exact: true },
            negated,
        );
    };
    // "Not between" is a disjunction of two predicates.
    let representable = rest.is_empty() && !(negated && limits.len() > 1);
    representable.then(|| {
        limits
            .into_iter()
            .map(|limit| Condition {
                predicate: Predicate::Amount { subject: subject.clone(), limit },
                negated,
            })
            .collect()
    })
}

fn parse_text_condition(
    subject: TokenSlice,
    value: TokenSlice,
    exact: bool,
    negated: bool,
) -> Option<Vec<Condition>> {
    let value = value.trim_prefix(":").into_non_empty()?;
    let is_ambiguous = value.has_quotation() || value.contains_plain(UNSUPPORTED);
    if value.get_quoted_text().is_none() && is_ambiguous {
        return None;
    }
    let (text, bare) = (value.to_value(), subject.strip_article());
    if is_url_subject(bare) {
        return build_single_condition(Predicate::Url { text, exact }, negated);
    }
    if is_title_subject(bare) && (bare.len() > 1 || bare.starts_plain()) {
        return build_single_condition(Predicate::Title { text, exact }, negated);
    }
    if let Some(Predicate::Message { severity: severity @ Some(_), text: None }) =
        parse_message(subject)
    {
        return build_single_condition(Predicate::Message { severity, text: Some(text) }, negated);
    }
    Some(
        parse_noun_phrases(subject)?
            .into_iter()
            .map(|subject| Condition {
                predicate: Predicate::HasText { subject, value: text.clone(), exact },
                negated,
            })
            .collect(),
    )
}
