//! A page as a model reads it: redacted lines with named controls in them, a part at a time.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::shortened;
use crate::{
    interaction::ElementRef,
    ml::llm::estimate_tokens,
    page::{Element, LocatorHints, Page},
    semantics::{
        items,
        values::get_displayed_value,
        words::{self, TextQuery},
    },
    session::Session,
};

const LONGEST_NAME: usize = 60;
/// Longer text is dealt into lines of about this many characters, which are ranked one by one.
const LONGEST_LINE: usize = 240;
const MOST_CONTROLS_IN_LINE: usize = 8;
const MOST_OPTIONS: usize = 8;
/// An item with more text than this is a section, and not a row.
const LONGEST_ROW: usize = 400;
const MOST_LINES_IN_ROW: usize = 8;

/// Something that the model may name.
#[derive(Clone)]
pub struct Control {
    pub name: String,
    pub spot: ElementRef,
}

impl Control {
    pub fn takes_value(&self) -> bool {
        self.spot.element().is_field()
    }

    pub fn is_pressable(&self) -> bool {
        let element = self.spot.element();
        element.tag != "select" && (!element.textual || element.readonly)
    }
}

#[derive(Default)]
struct Line {
    /// The element that it belongs to.
    owner: usize,
    text: String,
    controls: Vec<Control>,
    /// How much it matters, whatever the task.
    weight: f32,
}

/// One part of a page.
pub struct View {
    pub text: String,
    pub controls: Vec<Control>,
    pub has_more: bool,
}

/// The words of a control, or failing those, of its column or its markup.
pub fn label_of(element: Element<'_>) -> String {
    let is_icon = |it: char| ('\u{e000}'..='\u{f8ff}').contains(&it);
    let label = element.label().replace(is_icon, "");
    let markup = || {
        words::split_camel_case(if element.hints.is_empty() {
            &element.classes
        } else {
            &element.hints
        })
    };
    let column =
        element.find_column_header().filter(|_| element.is_field()).map(Element::to_single_line);
    [label, element.own_text.replace(is_icon, ""), column.unwrap_or_default(), markup()]
        .into_iter()
        .find(|it| !it.trim().is_empty())
        .unwrap_or("unnamed".into())
}

/// The row that tells an element from its likes.
pub fn find_row(element: Element<'_>) -> Option<Element<'_>> {
    items::find_enclosing_item(element).filter(|row| {
        let title = items::get_item_title(*row);
        let has_twin = || {
            row.parent()
                .is_some_and(|list| list.children().any(|it| it != *row && it.is_similar_to(*row)))
        };
        let is_listed = matches!(&*row.role, "row" | "listitem") || has_twin();
        is_listed && !title.is_empty() && title != element.label() && !items::is_site_chrome(*row)
    })
}

/// With its row, so that the spec names that too.
pub fn spot_of(page: &Arc<Page>, element: Element<'_>) -> ElementRef {
    let row = find_row(element)
        .filter(|row| matches!(&*row.role, "row" | "listitem" | "article") || !element.is_field());
    let wish = LocatorHints {
        scope: row.map(Element::element_id),
        key: row.map(items::get_item_title),
        ..LocatorHints::default()
    };
    ElementRef { hints: wish, ..ElementRef::from_element(page, element) }
}

/// Names are made of characters that no server's grammar has to escape.
pub fn name_from(session: &Session, text: &str) -> String {
    let name = shortened(&session.redact_text(text), LONGEST_NAME);
    name.replace(['"', '\\'], "'").replace('[', "(").replace(']', ")").replace(char::is_control, "")
}

fn kind_of(element: Element<'_>) -> &str {
    match (&*element.node().input, &*element.node().role) {
        _ if !element.control => "text",
        _ if element.tag == "select" => "select",
        (input @ ("password" | "date" | "time" | "number" | "file"), _) => input,
        (_, "") => "button",
        (_, role) => role,
    }
}

struct Reader<'a> {
    session: &'a Session,
    page: &'a Arc<Page>,
    cue: TextQuery,
    names: HashSet<String>,
    links: HashSet<String>,
    /// For each role and label, the different things that have them.
    bearers: HashMap<(String, String), HashSet<String>>,
}

impl<'a> Reader<'a> {
    fn is_offered(&self, element: Element<'_>) -> bool {
        if !element.control {
            // A row with no link is opened or edited by its words.
            return !element.hidden
                && !element.own_text.trim().is_empty()
                && !element.ancestors().any(|it| it.control && !it.is_wrapper())
                && items::find_enclosing_item(element).is_some_and(|row| {
                    matches!(&*row.role, "row" | "listitem")
                        && row.controls().any(|it| it.checked.is_some())
                        && row.controls().all(|it| it.is_field())
                        && items::get_item_title(row) == element.text()
                });
        }
        let is_within_reach = || {
            let is_in_row =
                element.parent().is_some_and(|it| !it.hidden) && find_row(element).is_some();
            !element.is_field() && (is_in_row || self.cue.count_shared_terms(element.label()) > 0)
        };
        // A picture's link has a twin with words, and an empty box is a library's plumbing.
        let is_spare = || {
            let has_twin = |around: Element| {
                around.controls().any(|it| it.href == element.href && !it.label().is_empty())
            };
            element.label().is_empty()
                && (!element.href.is_empty() && element.ancestors().take(4).any(has_twin)
                    || element.role.is_empty() && element.parent() == Some(self.page.root()))
        };
        !element.is_wrapper() && (!element.hidden || is_within_reach()) && !is_spare()
    }

    /// `None` for a link that is there already.
    fn name(&mut self, element: Element<'_>) -> Option<String> {
        let label = label_of(element);
        let mut name = name_from(self.session, &label);
        if self
            .bearers
            .get(&(element.role.clone(), label.clone()))
            .is_some_and(|bearers| bearers.len() > 1)
        {
            let place = find_row(element)
                .map(items::get_item_title)
                .or(element.find_preceding_heading().map(Element::to_single_line));
            if let Some(place) = place.filter(|place| *place != label) {
                name += &format!(" ({})", name_from(self.session, &place));
            }
        } else if !element.href.is_empty() && !self.links.insert(label) {
            return None;
        } else if self.names.contains(&name) {
            name += &format!(" ({})", kind_of(element));
        }
        let numbered = (2..).map(|number| format!("{name} #{number}"));
        let name =
            std::iter::once(name.clone()).chain(numbered).find(|it| !self.names.contains(it))?;
        self.names.insert(name.clone());
        Some(name)
    }

    fn state_of(&self, element: Element<'_>) -> String {
        let value = |text: &str| shortened(&self.session.redact_text(text), 80);
        let mut state = match element.checked {
            Some(checked) => format!("={}", if checked { "yes" } else { "no" }),
            None if !element.is_field() => String::new(),
            None if element.input == "password" && !get_displayed_value(element).is_empty() => {
                "=(filled)".into()
            }
            None => format!("=\"{}\"", value(&get_displayed_value(element))),
        };
        if !element.options.is_empty() {
            let mut options: Vec<_> = element.options.iter().collect();
            if options.len() > MOST_OPTIONS {
                options.sort_by_cached_key(|it| std::cmp::Reverse(self.cue.count_shared_terms(it)));
            }
            let listed: Vec<_> =
                options.iter().take(MOST_OPTIONS).map(|it| name_from(self.session, it)).collect();
            let rest = if options.len() > MOST_OPTIONS { "|…" } else { "" };
            state += &format!(" of {}{rest}", listed.join("|"));
        }
        let marks = [
            (element.required, " required"),
            (element.disabled, " disabled"),
            (element.expanded == Some(false) && !element.is_field(), " closed"),
            (element.marked && element.checked.is_none(), " current"),
        ];
        state + &marks.iter().filter(|(is, _)| *is).map(|(_, mark)| *mark).collect::<String>()
    }

    fn lines(&mut self, area: Element<'a>) -> Vec<Line> {
        let offered: HashSet<_> =
            area.subtree().filter(|it| self.is_offered(*it)).map(|it| it.index).collect();
        for element in offered.iter().map(|index| self.page.get_element(*index)) {
            let is_link = element.href.starts_with("http") && !element.href.ends_with('#');
            let identity = if is_link { element.href.clone() } else { element.index.to_string() };
            self.bearers
                .entry((element.role.clone(), label_of(element)))
                .or_default()
                .insert(identity);
        }
        let (mut lines, mut said_until, mut last_block) = (Vec::<Line>::new(), 0, 0);
        // Text waits here until a control or a line's end, so that a secret across elements is whole.
        let mut pending = String::new();
        for node in area.nodes() {
            let is_offered = offered.contains(&node.index);
            let words = if node.index < said_until { "" } else { &node.node().own_text };
            if !is_offered
                && (words.is_empty()
                    || node.hidden
                    || words.trim().is_empty() && pending.is_empty())
            {
                continue;
            }
            let block =
                node.self_and_ancestors().find(|it| it.block && !it.control).unwrap_or(area);
            let is_row = |it: &Element| {
                it.role == "row"
                    || it.is_item()
                        && it.text().lines().count() <= MOST_LINES_IN_ROW
                        && it.subtree().filter(|it| it.is_heading()).count() < 2
                        && !it.controls().any(|it| it.textual && it.input != "number")
            };
            let row = node
                .self_and_ancestors()
                .take_while(|it| it.text().len() < LONGEST_ROW)
                .filter(is_row)
                .last();
            let owner = row.unwrap_or(block);
            let is_full = |line: &Line| {
                line.controls.len() >= MOST_CONTROLS_IN_LINE
                    || is_offered && line.text.len() > 2 * LONGEST_LINE
            };
            if lines.last().is_none_or(|line| line.owner != owner.index || is_full(line)) {
                self.flush(&mut pending, &mut lines);
                lines.push(Line { owner: owner.index, ..Line::default() });
            } else if words.trim().is_empty() && !is_offered {
                pending.push(' ');
                continue;
            } else if block.index != last_block && !is_offered && !pending.trim().is_empty() {
                pending += " | ";
            }
            last_block = block.index;
            if !is_offered {
                pending += words;
                continue;
            }
            let label = label_of(node);
            if node.is_field()
                && pending.trim().trim_end_matches([':', '*', ' '])
                    == label.trim_end_matches([':', '*', ' '])
            {
                pending.clear();
            }
            self.flush(&mut pending, &mut lines);
            let is_said = node.is_text_value()
                || node.tag == "select"
                || label.len() <= LONGEST_NAME && node.to_single_line().len() <= label.len();
            said_until = said_until.max(if is_said { node.end() } else { 0 });
            let Some((name, line)) = self.name(node).zip(lines.last_mut()) else { continue };
            line.text += &format!(" {}[{name}]{}", kind_of(node), self.state_of(node));
            line.weight = line.weight.max(match () {
                _ if node.hidden || node.disabled => 0.0,
                _ if node.textual || node.tag == "select" || node.submits => 2.0,
                _ => 1.0,
            });
            if !node.disabled {
                line.controls.push(Control { name, spot: spot_of(self.page, node) });
            }
        }
        self.flush(&mut pending, &mut lines);
        lines.retain(|line| !line.text.trim().is_empty());
        lines
    }

    fn flush(&self, pending: &mut String, lines: &mut Vec<Line>) {
        // Brackets are kept for controls, so that a page cannot draw one in words.
        let text =
            self.session.redact_text(&std::mem::take(pending)).replace('[', "(").replace(']', ")");
        let mut length = 0;
        // Some scripts have no spaces, so a long run of letters is dealt out too.
        let letters: Vec<Vec<char>> =
            text.split_whitespace().map(|word| word.chars().collect()).collect();
        for word in letters.iter().flat_map(|word| word.chunks(LONGEST_NAME)).map(String::from_iter)
        {
            if length > LONGEST_LINE {
                length = 0;
                lines.push(Line {
                    owner: lines.last().map_or(0, |line| line.owner),
                    ..Line::default()
                });
            }
            length += word.len() + 1;
            lines.last_mut().into_iter().for_each(|line| line.text += &format!(" {word}"));
        }
    }
}

impl View {
    /// The most that the lines about the page itself add.
    pub const HEAD_TOKENS: usize = 250;

    /// Deals the page's lines into parts of `tokens` each, those that bear most on `cue` first.
    /// What was not on the `earlier` page comes forward too.
    pub fn of(
        session: &Session,
        page: &Arc<Page>,
        earlier: Option<&Page>,
        cue: &str,
        (part, tokens): (usize, usize),
    ) -> View {
        let (names, links, bearers) = Default::default();
        let mut reader = Reader { session, page, cue: TextQuery::new(cue), names, links, bearers };
        let mut lines = reader.lines(page.find_dialog().unwrap_or(page.root()));
        // A field's label often stands on a line of its own.
        lines.dedup_by(|next, label| {
            let bare = |text: &str| text.trim().trim_end_matches([':', '*', ' ']).to_owned();
            let is_label = label.controls.is_empty()
                && next
                    .controls
                    .first()
                    .is_some_and(|it| it.takes_value() && bare(&it.name) == bare(&label.text));
            if is_label {
                std::mem::swap(next, label);
            }
            is_label
        });
        let order = ranked(&lines, page, earlier, &reader.cue);
        let (mut chosen, mut current, mut used, mut has_more) = (Vec::new(), 0, 0, false);
        for index in order {
            let size = estimate_tokens(&lines[index].text) + 3;
            if used + size > tokens && used > 0 {
                (current, used) = (current + 1, 0);
            }
            used += size;
            has_more = current > part;
            if has_more {
                break;
            }
            chosen.extend((current == part && size <= tokens).then_some(index));
        }
        chosen.sort_unstable();
        let address =
            url::Url::parse(&page.url).map(|url| session.format_flow_url(&url)).unwrap_or_default();
        let [title, address] =
            [&page.title, &address].map(|it| shortened(&session.redact_text(it), 50));
        let dialog = if page.find_dialog().is_some() { ", in a dialog" } else { "" };
        let (mut text, mut next) = (format!("Page \"{title}\" at {address}{dialog}:"), 0);
        for index in &chosen {
            let heading =
                if page.get_element(lines[*index].owner).is_heading() { "# " } else { "" };
            let gap = if *index > next { "\n…" } else { "" };
            text += &format!("{gap}\n{heading}{}", lines[*index].text.trim());
            next = index + 1;
        }
        if chosen.len() < lines.len() {
            text += &format!("\n({} of {} lines shown)", chosen.len(), lines.len());
        }
        let controls = chosen.iter().flat_map(|index| lines[*index].controls.clone()).collect();
        View { text, controls, has_more }
    }

    pub fn control(&self, name: &str) -> Option<&Control> {
        self.controls.iter().find(|control| control.name == name)
    }

    pub fn names(&self, suits: impl Fn(&Control) -> bool) -> Vec<&str> {
        self.controls.iter().filter(|it| suits(it)).map(|it| it.name.as_str()).collect()
    }
}

/// The indices of the lines, best first. A word of the cue counts for more where few lines have it.
fn ranked(lines: &[Line], page: &Page, earlier: Option<&Page>, cue: &TextQuery) -> Vec<usize> {
    let terms: Vec<_> = lines.iter().map(|line| words::extract_terms(&line.text)).collect();
    let mut bearing = vec![0.0; lines.len()];
    for term in cue.terms.iter().collect::<indexmap::IndexSet<_>>() {
        let holders: Vec<_> =
            (0..lines.len()).filter(|index| terms[*index].contains(term)).collect();
        holders.iter().for_each(|index| bearing[*index] += 4.0 / (holders.len() as f32).sqrt());
    }
    let known: Option<HashSet<_>> =
        earlier.map(|page| page.text().lines().map(str::trim).collect());
    let score = |index: usize| {
        let owner = page.get_element(lines[index].owner);
        let is_new = known
            .as_ref()
            .is_some_and(|known| owner.text().lines().take(3).any(|it| !known.contains(it.trim())));
        let is_message = owner.self_and_ancestors().take(3).any(Element::is_message);
        let beside = bearing[index.saturating_sub(2)..lines.len().min(index + 2)]
            .iter()
            .copied()
            .fold(0.0, f32::max);
        // A long list's rows give way to what surrounds it, such as its paging.
        let is_late_row = index >= 5
            && owner.is_item()
            && !items::is_site_chrome(owner)
            && (index - 5..index).all(|it| page.get_element(lines[it].owner).is_similar_to(owner));
        lines[index].weight
            + bearing[index]
            + 0.4 * beside
            + 1.0 * f32::from(is_new)
            + 5.0 * f32::from(is_message)
            + 1.5 * f32::from(owner.is_heading())
            - 0.4 * f32::from(items::is_site_chrome(owner))
            - 2.0 * f32::from(is_late_row)
    };
    let mut scored: Vec<_> = (0..lines.len()).map(|index| (score(index), index)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, index)| index).collect()
}
