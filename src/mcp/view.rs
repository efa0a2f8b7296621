//! Tracks the outline last sent to the client, and renders snapshots and diffs within a token budget.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::outline::{LineKind, OutlineLine, PageOutline, quote_text};
use crate::{
    page::{ElementId, compute_hash},
    text::truncate::truncate_bytes,
};

const MAX_REMOVED_LINES: usize = 5;
const MAX_REMOVED_TEXT_LENGTH: usize = 40;
/// The maximum length of a value or a name, in bytes.
const MAX_FIELD_LENGTH: usize = 600;
/// The token cost of a marker for omitted lines. `REF_TOKEN_COST` is that of a ref.
const GAP_TOKEN_COST: usize = 14;
const REF_TOKEN_COST: usize = 8;

/// Returns a conservative estimate of the token count of `text`.
pub fn estimate_tokens(text: &str) -> usize {
    let twelfths = text.chars().map(|character| match character {
        ' ' => 0,
        'a'..='z' => 3,
        'A'..='Z' => 6,
        '0'..='9' => 7,
        _ if character.is_ascii() => 9,
        _ => 6 * character.len_utf8(),
    });
    twelfths.sum::<usize>().div_ceil(12)
}

#[derive(Debug, thiserror::Error)]
pub enum RefError {
    #[error("ref e{0} is stale: its element is gone, or now stands for something else")]
    Stale(usize),
    #[error("there is no ref e{0}. Take one from browser_snapshot")]
    Unknown(usize),
}

#[derive(Default)]
pub struct ClientPageView {
    /// The page as of the last reply.
    last_outline: PageOutline,
    refs: HashMap<(ElementId, u64), usize>,
    elements_by_ref: HashMap<usize, (ElementId, u64)>,
    /// Ref numbers are never reused, even in a new browser.
    last_ref: usize,
}

impl ClientPageView {
    /// Invalidates all refs, for a new browser.
    pub fn invalidate_refs(&mut self) {
        *self = ClientPageView { last_ref: self.last_ref, ..ClientPageView::default() };
    }

    pub fn last_outline(&self) -> &PageOutline {
        &self.last_outline
    }

    pub fn set_last_outline(&mut self, outline: PageOutline) {
        self.last_outline = outline;
    }

    /// Returns the line of `outline` with the element and identity that `ref_number` was assigned to.
    pub fn resolve_ref(&self, ref_number: usize, outline: &PageOutline) -> Result<usize, RefError> {
        let found = self.elements_by_ref.get(&ref_number).and_then(|(key, identity)| {
            (0..outline.lines.len()).find(|line| {
                outline.lines[*line].identity == *identity
                    && outline.get_element(*line).element_id() == *key
            })
        });
        found.ok_or_else(|| match (1..=self.last_ref).contains(&ref_number) {
            true => RefError::Stale(ref_number),
            false => RefError::Unknown(ref_number),
        })
    }

    /// Renders the highest-ranked `lines` that fit in `token_budget`, with their ancestors.
    pub fn render_ranked(
        &mut self,
        outline: &PageOutline,
        lines: Vec<usize>,
        token_budget: usize,
    ) -> String {
        let (ranks, mut by_rank) = (rank_lines(outline), lines.clone());
        by_rank.sort_by_key(|line| ranks[*line]);
        self.render_within_budget(outline, &lines, &by_rank, token_budget)
    }

    /// Renders the leading `lines` that fit in `token_budget`.
    pub fn render_in_order(
        &mut self,
        outline: &PageOutline,
        lines: Vec<usize>,
        token_budget: usize,
    ) -> String {
        self.render_within_budget(outline, &lines, &lines, token_budget)
    }

    fn render_within_budget(
        &mut self,
        outline: &PageOutline,
        lines: &[usize],
        by_rank: &[usize],
        token_budget: usize,
    ) -> String {
        let index_by_line: HashMap<_, _> =
            lines.iter().enumerate().map(|(index, line)| (*line, index)).collect();
        let (mut kept, mut cost) = (BTreeSet::new(), GAP_TOKEN_COST);
        for line in by_rank {
            let missing: Vec<_> =
                outline.ancestors(*line).filter(|ancestor| !kept.contains(ancestor)).collect();
            for line in missing.into_iter().rev() {
                cost += REF_TOKEN_COST + estimate_tokens(&format_line(&outline.lines[line], ""));
                // Including a line can add or remove a gap marker next to it.
                if let Some(index) = index_by_line.get(&line) {
                    let is_closed = |neighbor: Option<usize>| {
                        neighbor
                            .and_then(|neighbor| lines.get(neighbor))
                            .is_none_or(|neighbor_line| kept.contains(neighbor_line))
                    };
                    let closed_count = usize::from(is_closed(index.checked_sub(1)))
                        + usize::from(is_closed(Some(index + 1)));
                    cost = (cost + GAP_TOKEN_COST).saturating_sub(closed_count * GAP_TOKEN_COST);
                }
                kept.insert(line);
            }
            if cost > token_budget {
                break;
            }
        }
        let all: BTreeSet<_> = lines.iter().chain(&kept).copied().collect();
        let (mut text, mut rest) = (String::new(), all.into_iter().peekable());
        while let Some(line) = rest.next() {
            text += &"  ".repeat(outline.lines[line].depth);
            text += &match kept.contains(&line) {
                true => format!("- {}\n", self.render_line(outline, line)),
                false => {
                    let count = 1 + std::iter::from_fn(|| {
                        rest.next_if(|next_line| !kept.contains(next_line))
                    })
                    .count();
                    format!("- … {count} more from offset {line}\n")
                }
            };
        }
        if lines.iter().any(|line| !kept.contains(line)) {
            text += "Cut to fit. For the rest, call browser_snapshot with `find` or `offset`.\n";
        }
        text
    }

    fn render_line(&mut self, outline: &PageOutline, line: usize) -> String {
        if outline.lines[line].kind == LineKind::Option {
            return format_line(&outline.lines[line], "");
        }
        let ref_key = (outline.get_element(line).element_id(), outline.lines[line].identity);
        let ref_number = *self.refs.entry(ref_key).or_insert_with(|| {
            self.last_ref += 1;
            self.elements_by_ref.insert(self.last_ref, ref_key);
            self.last_ref
        });
        format_line(&outline.lines[line], &format!(" [ref=e{ref_number}]"))
    }

    /// Renders all of `outline` if it is a different page, and otherwise the diff from the last reply.
    pub fn render_changes(&mut self, outline: &PageOutline, token_budget: usize) -> String {
        let previous = &self.last_outline;
        let is_same_page = !previous.page.nodes.is_empty()
            && previous.page.root().document == outline.page.root().document;
        let page_header = match is_same_page
            && (&previous.page.url, &previous.page.title)
                == (&outline.page.url, &outline.page.title)
        {
            true => String::new(),
            false => format_page_header(outline),
        };
        let (previous_hashes, current_hashes) = (hash_lines(previous), hash_lines(outline));
        let (added, removed) = (
            subtract_lines(&current_hashes, &previous_hashes),
            subtract_lines(&previous_hashes, &current_hashes),
        );
        let get_retained_hashes =
            |hashes: &[(usize, u64)], excluded: &BTreeSet<usize>| -> Vec<u64> {
                hashes
                    .iter()
                    .filter(|(line, _)| !excluded.contains(line))
                    .map(|(_, hash)| *hash)
                    .collect()
            };
        let is_reordered = get_retained_hashes(&current_hashes, &added)
            != get_retained_hashes(&previous_hashes, &removed);
        if !is_same_page || is_reordered || added.len() * 4 > outline.lines.len() * 3 {
            return format!(
                "{page_header}Snapshot:\n{}",
                self.render_ranked(outline, (0..outline.lines.len()).collect(), token_budget)
            );
        }
        let removed_text = format_removed_lines(previous, outline, &removed);
        let changed = match added.is_empty() {
            true if removed_text.is_empty() && page_header.is_empty() => {
                "The page did not change.\n".into()
            }
            true => String::new(),
            false => {
                format!(
                    "New or changed:\n{}",
                    self.render_ranked(outline, added.into_iter().collect(), token_budget)
                )
            }
        };
        page_header + &changed + &removed_text
    }
}

pub fn format_page_header(outline: &PageOutline) -> String {
    let truncation_notice =
        if outline.page.truncated { "The page is too large to read to its end.\n" } else { "" };
    let [url, title] = [&outline.page.url, &quote_text(&outline.page.title)]
        .map(|text| truncate_bytes(text, MAX_FIELD_LENGTH));
    format!("Page: {url} {title}\n{truncation_notice}")
}

fn format_line(line: &OutlineLine, reference: &str) -> String {
    let colon = if line.content.is_empty() { "" } else { ": " };
    format!(
        "{}{reference}{colon}{}",
        truncate_bytes(&line.descriptor, MAX_FIELD_LENGTH),
        truncate_bytes(&line.content, MAX_FIELD_LENGTH)
    )
}

/// Hashes each line of `outline` for diffing. A re-rendered control has a new ref, and so counts
/// as changed. Timer-driven text, such as a clock, does not.
fn hash_lines(outline: &PageOutline) -> Vec<(usize, u64)> {
    let lines = outline.lines.iter().enumerate();
    let hashes = lines.map(|(index, OutlineLine { kind, descriptor, content, identity, .. })| {
        let element = outline.get_element(index);
        let ref_key = (*kind == LineKind::Control).then(|| (element.element_id(), identity));
        let is_timer_driven =
            element.volatile && element.text().contains(char::is_numeric) && !element.is_field();
        (
            index,
            compute_hash((
                ref_key,
                (!is_timer_driven).then_some((descriptor, content)),
                is_timer_driven.then(|| element.element_id()),
            )),
        )
    });
    hashes.collect()
}

/// Returns the lines in the multiset difference of `left` and `right`, compared by hash.
fn subtract_lines(left: &[(usize, u64)], right: &[(usize, u64)]) -> BTreeSet<usize> {
    let mut unmatched = HashMap::<u64, isize>::new();
    right.iter().for_each(|(_, hash)| *unmatched.entry(*hash).or_default() += 1);
    let extra = left.iter().filter(|(_, hash)| {
        let count = unmatched.entry(*hash).or_default();
        *count -= 1;
        *count < 0
    });
    extra.map(|(line, _)| *line).collect()
}

/// Lists the `removed` lines of `previous`, except those that only changed or were re-rendered,
/// and descendants of other removed lines.
fn format_removed_lines(
    previous: &PageOutline,
    current: &PageOutline,
    removed: &BTreeSet<usize>,
) -> String {
    // An element that is reused for another row counts as removed, not as changed.
    let get_line_key = |outline: &PageOutline, line: usize| {
        let OutlineLine { kind, identity, .. } = &outline.lines[line];
        (outline.get_element(line).element_id(), (*kind == LineKind::Item).then_some(*identity))
    };
    let current_keys: HashSet<_> =
        (0..current.lines.len()).map(|line| get_line_key(current, line)).collect();
    let hash_contents = |outline: &PageOutline| -> Vec<_> {
        outline
            .lines
            .iter()
            .map(|line| compute_hash((&line.descriptor, &line.content, line.identity)))
            .enumerate()
            .collect()
    };
    let (previous_hashes, current_hashes) = (hash_contents(previous), hash_contents(current));
    let removed_hashes: HashSet<_> = subtract_lines(&previous_hashes, &current_hashes)
        .into_iter()
        .map(|line| previous_hashes[line].1)
        .collect();
    let is_removed = |line: &usize| {
        let is_replaced = current_keys.contains(&get_line_key(previous, *line));
        removed.contains(line) && removed_hashes.contains(&previous_hashes[*line].1) && !is_replaced
    };
    let removed_roots: Vec<_> = removed
        .iter()
        .filter(|line| {
            is_removed(line)
                && !previous.ancestors(**line).skip(1).any(|ancestor| is_removed(&ancestor))
        })
        .collect();
    let format_name = |line: &&usize| match &previous.lines[**line] {
        OutlineLine { descriptor, content, kind, .. }
            if content.is_empty() || *kind == LineKind::Control =>
        {
            truncate_bytes(descriptor, 2 * MAX_REMOVED_TEXT_LENGTH)
        }
        OutlineLine { descriptor, content, .. } => {
            // Truncate at a word boundary, so that no secret is split.
            let first = content.split(" | ").next().unwrap_or(content);
            let words = first.split(' ').scan(0, |length, word| {
                (*length < MAX_REMOVED_TEXT_LENGTH)
                    .then(|| *length += word.len() + 1)
                    .map(|()| word)
            });
            format!(
                "{descriptor} {}",
                quote_text(&truncate_bytes(&words.collect::<Vec<_>>().join(" "), MAX_FIELD_LENGTH))
            )
        }
    };
    let names = removed_roots
        .iter()
        .take(MAX_REMOVED_LINES)
        .map(format_name)
        .collect::<Vec<_>>()
        .join(", ");
    match removed_roots.len() {
        0 => String::new(),
        1..=MAX_REMOVED_LINES => format!("Gone: {names}\n"),
        count => format!("Gone: {names} and {} more\n", count - MAX_REMOVED_LINES),
    }
}

/// Returns a rank for each line of `outline`; lower is more useful. The rank grows with each sibling
/// of the same role, so the end of a long list is omitted before the buttons after it.
fn rank_lines(outline: &PageOutline) -> Vec<usize> {
    let dialog = outline.page.find_dialog();
    let (mut ranks, mut counts) =
        (Vec::<usize>::with_capacity(outline.lines.len()), HashMap::<_, usize>::new());
    for (index, line) in outline.lines.iter().enumerate() {
        let element = outline.get_element(index);
        let count = counts.entry((line.parent, line.descriptor.split(' ').next())).or_default();
        *count += 1;
        let rank = match line.kind {
            _ if element.is_message() || element.focused && line.kind == LineKind::Control => 0,
            LineKind::Control if element.role == "link" => 10 + *count,
            LineKind::Control | LineKind::Heading | LineKind::Group => *count,
            LineKind::Option if line.descriptor.ends_with("[selected]") => 0,
            LineKind::Text | LineKind::Item => 5 + *count,
            LineKind::Option => 5 + 4 * *count,
        };
        let is_behind_dialog =
            dialog.is_some_and(|dialog| !dialog.contains(element) && !element.contains(dialog));
        let rank = rank + if is_behind_dialog { 100 } else { 0 };
        ranks.push(line.parent.map_or(rank, |parent| rank.max(ranks[parent])));
    }
    ranks
}
