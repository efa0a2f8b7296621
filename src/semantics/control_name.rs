//! Applies the name matcher to a control, with its labels and the context terms from the page.

use super::{
    lexicon::{ControlIntent, names},
    matcher::{NameKind, NameMatch, NameQuery, find_shared_terms},
    words::{self, EQUIVALENT_SCORE},
};
use crate::page::Element;

/// How many parts of a card, or peers of an option, are read.
const MAX_PARTS: usize = 12;

/// The context of a control, whose terms are allowed as extra words in its label.
#[derive(Clone, Copy, Default)]
pub struct ControlScope<'a> {
    pub row: Option<Element<'a>>,
    /// The step's other words, such as the name of the section.
    pub step_terms: &'a [String],
}

/// Returns whether `element` has the words of `query` in a label that means something else.
pub fn is_near_miss(element: Element<'_>, query: &NameQuery, scope: ControlScope<'_>) -> bool {
    if !element.control && is_fragment_of_near_miss(element, query, scope) {
        return true;
    }
    let kind = get_name_kind(element);
    let compare_all = |labels: &[&str]| {
        let matches = labels
            .iter()
            .filter(|label| !label.is_empty())
            .map(|label| query.compare(label, kind, || get_context_terms(element, query, scope)));
        matches
            .filter(|name_match| *name_match != NameMatch::Unrelated)
            .reduce(|best, next| if next == NameMatch::Compatible { next } else { best })
    };
    let text = if element.is_text_value() { "" } else { element.text() };
    let column =
        element.find_column_header().filter(|_| element.is_field()).map_or("", Element::text);
    let icons = element.subtree().skip(1).filter(|part| is_icon(*part) && !part.text().is_empty());
    let without_icons = icons.fold(text.to_owned(), |text, icon| text.replacen(icon.text(), "", 1));
    let annotated = get_annotated_label(element, query).unwrap_or_default();
    let verdict =
        compare_all(&[&element.name, text, &without_icons, &annotated, &element.adjacent_text])
            .or_else(|| compare_all(&[&element.placeholder, &element.tooltip, column]));
    match verdict {
        Some(NameMatch::NearMiss) => !has_named_part(element, query),
        Some(_) => false,
        None => has_widened_markup(element, query),
    }
}

/// Returns whether `element` contains an SVG text label that matches `query`. That label is then
/// the target.
pub fn is_drawing_with_label(element: Element<'_>, query: &NameQuery) -> bool {
    let is_label = |part: Element| {
        part.text() != element.text()
            && query.words.score(part.text()) > 0.0
            && part.ancestors().any(|ancestor| ancestor.tag == "svg")
    };
    !matches!(&*element.role, "button" | "link") && element.text_elements().any(is_label)
}

/// Returns whether the label of the field `element` is `query`, followed by a description.
pub fn has_described_name(element: Element<'_>, query: &NameQuery) -> bool {
    let starts_with_name = |label: String| {
        label
            .split(['\n', '('])
            .next()
            .is_some_and(|name| query.words.score(name) >= EQUIVALENT_SCORE)
    };
    element.is_field() && get_annotated_label(element, query).is_some_and(starts_with_name)
}

/// Returns `Name (description)` for a label whose markup sets a description apart from its name,
/// as `<label>Email <small>For the receipt</small>` does, or the lines of a field's label.
fn get_annotated_label<'a>(element: Element<'a>, query: &NameQuery) -> Option<String> {
    let label = match element.is_field() {
        true => {
            let container = element.ancestors().take(3).last()?;
            // The label is a `<label>`, or any element that `aria-labelledby` refers to.
            let get_letters = |text: &'a str| text.chars().filter(|letter| !letter.is_whitespace());
            let name = &element.node().name;
            container
                .subtree()
                .find(|label| !name.is_empty() && get_letters(label.text()).eq(get_letters(name)))?
        }
        false => element,
    };
    let mut runs = label.nodes().filter(|node| !node.own_text.trim().is_empty());
    if element.is_field() && label.text().contains('\n') {
        return Some(label.text().into());
    }
    let (name, description) = (runs.next()?, runs.next()?);
    let is_separate = !description.tag.is_empty()
        && !matches!(&*description.tag, "a" | "b" | "strong" | "em" | "mark");
    // The object of a verb may have an element of its own, as in `Save <span>template</span>`.
    let may_be_object =
        !element.is_field() && query.is_action() && !matches!(&*description.tag, "small" | "kbd");
    let rest = label.text().strip_prefix(name.text())?;
    (is_separate && !may_be_object && query.words.score(name.text()) >= EQUIVALENT_SCORE)
        .then(|| format!("{} ({})", name.text(), rest.trim()))
}

fn get_name_kind(element: Element<'_>) -> NameKind {
    match &*element.role {
        "radio" | "option" | "menuitemradio" => NameKind::Option,
        _ if element.checked.is_some() => NameKind::Toggle,
        _ if element.is_field() || !element.adjacent_text.is_empty() => NameKind::Field,
        "radiogroup" => NameKind::Field,
        _ => NameKind::Command,
    }
}

/// The "save" of `Don't <b>save</b>` is not a target of its own.
fn is_fragment_of_near_miss(
    element: Element<'_>,
    query: &NameQuery,
    scope: ControlScope<'_>,
) -> bool {
    let mut ancestors = element.ancestors().take(3);
    let owner = ancestors.find(|ancestor| {
        element.tag == "mark"
            || ancestor.tag == "label"
            || ancestor.control && !ancestor.role.is_empty()
    });
    owner.is_some_and(|owner| is_near_miss(owner, query, scope))
}

/// Returns whether a field of the card `element` matches `query`, even if fields share a line.
fn has_named_part(element: Element<'_>, query: &NameQuery) -> bool {
    let parts: Vec<_> = element.text_elements().take(MAX_PARTS).collect();
    let is_named = |part: &Element| {
        query.words.score(part.text()) >= EQUIVALENT_SCORE
            && !part.parent().is_some_and(|parent| parts.contains(&parent))
            && query.compare(part.text(), NameKind::Command, Vec::new) == NameMatch::Compatible
    };
    let is_card = parts.len() > 2 || element.role != "button" && parts.len() > 1;
    is_card && !query.is_action() && parts.iter().any(is_named)
}

/// Returns whether a markup hint widens `query`: an icon of class `delete-all` is not "Delete".
fn has_widened_markup(element: Element<'_>, query: &NameQuery) -> bool {
    element.hints.split(' ').map(words::split_camel_case).any(|hint| {
        query.words.score(&hint) > 0.0
            && words::tokenize_text(&hint)
                .iter()
                .any(|token| names::WIDENING.contains(token) && !query.words.tokens.contains(token))
    })
}

/// Returns the terms that may appear in the label of `element` without changing what it names.
fn get_context_terms(
    element: Element<'_>,
    query: &NameQuery,
    scope: ControlScope<'_>,
) -> Vec<String> {
    let mut terms = scope.step_terms.to_vec();
    let decorations = element.subtree().skip(1).filter(|part| is_decoration(*part));
    terms.extend(decorations.flat_map(|part| words::extract_terms(part.label())));
    if element.role == "combobox" {
        terms.extend(words::extract_terms(element.text()));
    }
    if get_name_kind(element) == NameKind::Option {
        let peers = element
            .page
            .root()
            .controls()
            .filter(|peer| peer.role == element.role && peer.group == element.group);
        terms.extend(find_shared_terms(peers.take(MAX_PARTS).map(Element::label)));
        let legend = element.find_preceding_heading().filter(|heading| heading.tag == "legend");
        terms.extend(legend.into_iter().flat_map(|legend| words::extract_terms(legend.text())));
        return terms;
    }
    let row_terms = scope.row.map(|row| get_row_terms(row, element)).unwrap_or_default();
    let is_row_action = !row_terms.is_empty() && !query.words.is_subset_of(&row_terms);
    if is_row_action {
        terms.extend(row_terms);
    }
    let has_selection = || {
        let is_selected_row = |control: Element| {
            control.checked == Some(true) && control.ancestors().take(4).any(Element::is_item)
        };
        element.page.root().controls().any(is_selected_row)
    };
    if words::contains_any_phrase(element.label(), &["selected"]) && has_selection() {
        terms.extend(words::extract_terms("selected"));
        terms.extend(get_subject_terms(element));
    }
    // A dialog repeats the action that opened it; "Cancel" there is not "Cancel subscription".
    let dialog = element.ancestors().find(|ancestor| ancestor.is_dialog());
    let is_dismissal =
        query.words.tokens.iter().any(|token| ControlIntent::Decline.phrases().contains(token));
    if let Some(dialog) = dialog.filter(|_| !is_dismissal) {
        terms.extend(get_row_terms(dialog, element));
    }
    if !query.is_high_risk || is_row_action && is_in_list(scope.row) {
        terms.extend(get_subject_terms(element));
    }
    terms
}

fn is_in_list(row: Option<Element<'_>>) -> bool {
    row.is_some_and(|row| matches!(&*row.role, "row" | "listitem" | "article"))
}

/// An icon font renders a word such as `file_download` as a symbol.
fn is_icon(part: Element<'_>) -> bool {
    part.classes.contains("icon") || part.classes.contains("symbols")
}

/// Images, badges and shortcuts are not words of the label.
fn is_decoration(part: Element<'_>) -> bool {
    matches!(&*part.tag, "kbd" | "svg" | "img" | "sup")
        || part.role == "img"
        || part.text().parse::<u32>().is_ok()
        || ["badge", "count"].iter().any(|class| part.classes.contains(class))
}

/// Returns the terms of the text in `container`, less those of `control` and of other buttons.
fn get_row_terms(container: Element<'_>, control: Element<'_>) -> Vec<String> {
    let is_content = |node: &Element| {
        !control.contains(*node)
            && !node.self_and_ancestors().take(3).any(|owner| owner.role == "button")
    };
    container
        .nodes()
        .filter(is_content)
        .flat_map(|node| words::extract_terms(&node.node().own_text))
        .collect()
}

/// Returns the terms of the headings that say what the page, form or list of `element` is about.
pub fn get_subject_terms(element: Element<'_>) -> Vec<String> {
    let page = element.page;
    let main_heading = page.visible_elements().find(|heading| heading.tag == "h1");
    let first_column = element
        .ancestors()
        .find(|ancestor| ancestor.role == "row")
        .and_then(|row| row.children().find(|cell| !cell.text().is_empty())?.find_column_header());
    let headings =
        [element.find_preceding_heading(), main_heading, first_column].into_iter().flatten();
    let container_names = element
        .ancestors()
        .filter(|ancestor| !ancestor.control)
        .map(|ancestor| &*ancestor.node().name);
    let texts = headings
        .filter(|heading| !heading.contains(element))
        .map(Element::text)
        .chain(container_names)
        .chain([&*page.title]);
    let is_word = |term: &String| !term.contains(|character: char| character.is_ascii_digit());
    texts.flat_map(words::extract_terms).filter(is_word).collect()
}
