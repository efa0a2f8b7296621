//! Renders a `ContentAssertion` with the functions of `support/content.ts`.

use super::{
    expect::{build_expect, build_poll, get_matcher},
    js::{JsExpression, build_atom, build_object, build_string},
    scope::SpecScope,
};
use crate::trace::{ContentAssertion, Locator, MatchExtent, MessageKind, Text};

pub enum RenderedAssertion {
    /// An awaited assertion that retries.
    Polled(JsExpression),
    /// An assertion on past events, whose result a retry cannot change.
    Immediate(JsExpression),
}

pub fn render_content_check(
    scope: &mut SpecScope,
    on: &Locator,
    check: &ContentAssertion,
) -> RenderedAssertion {
    let subject = if on.0.is_empty() { scope.render_page() } else { scope.render_locator(on) };
    let empty_list = || [JsExpression::Array(Vec::new())];
    let flag = |name, is_set: bool| is_set.then(|| (name, build_atom(true)));
    RenderedAssertion::Polled(match check {
        ContentAssertion::Text { text, extent, negated, section } => {
            let labels =
                flag("labels", *negated && *extent == MatchExtent::Phrase && section.is_none());
            let headings =
                section.iter().flat_map(|section| [("from", &section.from), ("to", &section.to)]);
            let headings: Vec<_> = headings
                .filter(|(_, heading)| !heading.0.is_empty())
                .map(|(name, heading)| (name, scope.render_text(heading)))
                .collect();
            let arguments = with_options(vec![subject], labels.into_iter().chain(headings));
            let pattern = render_pattern(scope, text, *extent);
            build_poll(scope.call_content_helper("readShownText", arguments))
                .call_method(if *negated { "not.toMatch" } else { "toMatch" }, [pattern])
        }
        ContentAssertion::EachText { text, extent, negated } => {
            let pattern = render_pattern(scope, text, *extent);
            let helper = if *negated { "findRowsWith" } else { "findRowsWithout" };
            build_poll(scope.call_content_helper(helper, [subject, pattern]))
                .call_method("toEqual", empty_list())
        }
        ContentAssertion::Amount { template, style, compare, number } => {
            let options = [
                style.decimal_comma.then(|| ("decimal", build_string(","))),
                (style.scale != 1.0).then(|| ("scale", build_atom(style.scale))),
                flag("threeDecimals", style.has_three_decimals),
            ];
            let arguments = with_options(
                vec![subject, scope.render_text(template)],
                options.into_iter().flatten(),
            );
            build_poll(scope.call_content_helper("readAmount", arguments))
                .call_method(get_matcher(*compare), [build_atom(number)])
        }
        ContentAssertion::Count { compare, count } => {
            build_poll(scope.call_content_helper("countShown", [subject]))
                .call_method(get_matcher(*compare), [build_atom(count)])
        }
        ContentAssertion::NamedElement { name, negated } => {
            let arguments = [subject, scope.render_text(name)];
            build_poll(scope.call_content_helper("hasNamedElement", arguments))
                .call_method("toBe", [build_atom(!negated)])
        }
        ContentAssertion::Marked { negated } => {
            build_poll(scope.call_content_helper("isMarkedSelected", [subject]))
                .call_method("toBe", [build_atom(!negated)])
        }
        ContentAssertion::NoMessage { kind } => {
            let arguments = match kind {
                MessageKind::Error => vec![subject, build_string("error")],
                MessageKind::Success => vec![subject, build_string("success")],
                MessageKind::Any => vec![subject],
            };
            build_poll(scope.call_content_helper("readMessages", arguments))
                .call_method("toEqual", empty_list())
        }
        ContentAssertion::Ready { allows_error_page } => {
            let arguments = with_options(vec![subject], flag("allowErrorPage", *allows_error_page));
            build_poll(scope.call_content_helper("readPageState", arguments))
                .call_method("toBe", [build_string("ready")])
        }
        ContentAssertion::NeverText { text } => {
            let pattern = render_pattern(scope, text, MatchExtent::Phrase);
            let history = scope.declare_text_history().call_method("read", []);
            return RenderedAssertion::Immediate(build_expect(history, true, "toMatch", [pattern]));
        }
        ContentAssertion::NoScriptError { console } => {
            let arguments = with_options(vec![subject], flag("console", *console));
            build_poll(scope.call_content_helper("readScriptErrors", arguments))
                .call_method("toEqual", empty_list())
        }
    })
}

fn render_pattern(scope: &mut SpecScope, text: &Text, extent: MatchExtent) -> JsExpression {
    let helper = match extent {
        MatchExtent::Phrase => "phrasePattern",
        MatchExtent::Lines => "linePattern",
        MatchExtent::Whole => "wholePattern",
    };
    let text = scope.render_text(text);
    scope.call_content_helper(helper, [text])
}

/// Appends an options object to `arguments`, unless `options` is empty.
fn with_options(
    mut arguments: Vec<JsExpression>,
    options: impl IntoIterator<Item = (&'static str, JsExpression)>,
) -> Vec<JsExpression> {
    let options: Vec<_> = options.into_iter().collect();
    arguments.extend((!options.is_empty()).then(|| build_object(options)));
    arguments
}
