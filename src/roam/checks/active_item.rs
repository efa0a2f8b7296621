//! The entry of a menu or a row of filters that is pressed becomes the current one, and not its neighbour.

use crate::{
    page::Element,
    roam::violation::Violation,
    session::ActionEffect,
    trace::{Assertion, ComparisonOperator, Locator, LocatorPart},
};

const MARKS: [&str; 3] = ["active", "selected", "current"];

/// `effect` is that of pressing `link`.
pub fn misplaced(link: Element<'_>, effect: &ActionEffect) -> Option<Violation> {
    let page = &effect.after;
    let on_page = |it: Element| {
        page.root().controls().find(|now| now.href == it.href && now.label() == it.label())
    };
    let own = on_page(link).filter(|it| it.href == page.url && !it.is_current())?;
    let depth = link.ancestors().count();
    let bar = link.ancestors().take(2).find(|it| it.controls().nth(2).is_some())?;
    let neighbours =
        bar.controls().filter(|it| it.role == "link" && it.ancestors().count() == depth);
    // A section is rightly the current one on each of its pages.
    let is_elsewhere = |it: &Element| !page.url.starts_with(&it.href);
    let unmarked = neighbours.filter(|it| !it.is_current() && is_elsewhere(it));
    let other = unmarked.filter_map(on_page).find(|it| it.is_current())?;
    let (marked, mark) = other.self_and_ancestors().take(2).find_map(|it| {
        Some((it, it.node().classes.split(' ').find(|class| MARKS.contains(class))?))
    })?;
    let (label, neighbour) = (own.label(), other.label());
    let found = Violation::warning(
        "wrong-item-marked-current",
        format!("{label} marks"),
        format!("\"{label}\" marks \"{neighbour}\" as the current one"),
        format!("\"{neighbour}\" is not marked after \"{label}\" is chosen"),
        format!("It is, and \"{label}\" is not."),
    );
    let selector = format!("{}.{mark}", marked.tag).into();
    let on = Locator(vec![
        LocatorPart::Css { selector },
        LocatorPart::HasText { text: neighbour.into() },
    ]);
    Some(found.into_bug(Assertion::Count { on, compare: ComparisonOperator::Equal, count: 0 }))
}
