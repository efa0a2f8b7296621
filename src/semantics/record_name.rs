//! Decides whether a text in a row or card identifies that record by a given name.

use super::{
    lexicon::{WordList, names},
    matcher::{NameKind, NameMatch, NameQuery, find_shared_terms},
    words::{self, EQUIVALENT_SCORE, TextQuery},
};
use crate::page::{Element, normalize_whitespace};

/// The score of a name that a record spells with a noun or an annotation.
const PARTIAL_SCORE: f32 = 0.75;
/// Ranks a match outside the record's first field below one inside it.
const SECONDARY_FIELD_PENALTY: f32 = 0.03;
const MAX_PEERS: usize = 20;

/// The words that a step identifies a record by.
pub struct RecordQuery {
    pub name: NameQuery,
    /// The kind of record, where it stands outside a quoted name.
    pub noun: String,
    /// The step asks for a row that contains the name, in any field.
    pub matches_content: bool,
}

pub struct RecordMatch {
    pub score: f32,
    /// The text that identifies the record, as the page spells it.
    pub key: String,
}

impl RecordQuery {
    /// Returns whether `text` can match at all. This is cheap enough to run on every text of a
    /// page.
    pub fn is_candidate(&self, text: &str) -> bool {
        let (terms, query) = (words::extract_terms(text), &self.name.words);
        let has_digit =
            |term: &&String| term.contains(|character: char| character.is_ascii_digit());
        query.terms.iter().filter(has_digit).all(|term| terms.contains(term))
            && (query.terms.iter().any(|term| terms.contains(term)) || query.score(text) > 0.0)
    }

    /// Matches the text of `field`, which is in `row`. `get_list_terms` returns the page's terms
    /// for this record type.
    pub fn match_field(
        &self,
        field: Element<'_>,
        row: Element<'_>,
        get_list_terms: &dyn Fn() -> Vec<String>,
    ) -> Option<RecordMatch> {
        if self.matches_content
            && let Some(matched_text) = words::find_substring(field.text(), &self.name.words.text)
        {
            let score = self.name.words.score(field.text()).max(PARTIAL_SCORE);
            return Some(RecordMatch { score, key: normalize_whitespace(matched_text) });
        }
        get_field_texts(field).into_iter().find_map(|text| {
            let (score, noun) = match self.match_whole_name(field, row, &text) {
                Some(score) => (score, self.noun.clone()),
                None => (PARTIAL_SCORE, self.find_noun(field, row, &text, get_list_terms)?),
            };
            let penalty = if is_first_field(field, row) { 0.0 } else { SECONDARY_FIELD_PENALTY };
            self.is_identifying(field, row, &noun)
                .then(|| RecordMatch { score: score - penalty, key: self.get_key(&text) })
        })
    }

    /// Returns whether `heading` names the record, as the heading of its own page or card does.
    pub fn matches_heading(&self, heading: Element<'_>) -> bool {
        let get_context = || {
            let peers = heading.page.visible_elements().filter(|peer| peer.tag == heading.tag);
            let mut terms = find_shared_terms(peers.take(MAX_PEERS).map(Element::text));
            terms.extend(words::extract_terms(&format!("edit view details profile {}", self.noun)));
            terms.extend(get_path_terms(heading));
            terms
        };
        get_field_texts(heading).iter().any(|text| {
            self.name.compare(text, NameKind::Record, get_context) == NameMatch::Compatible
        })
    }

    /// Returns the first line of `text` that has the name, or the name alone if that line has a
    /// time.
    fn get_key(&self, text: &str) -> String {
        let line = text.lines().find(|line| self.is_candidate(line)).unwrap_or(text);
        let has_time = line.contains(':') || line.contains(" ago");
        normalize_whitespace(
            words::find_substring(line, &self.name.words.text).filter(|_| has_time).unwrap_or(line),
        )
    }

    fn match_whole_name(&self, field: Element<'_>, row: Element<'_>, text: &str) -> Option<f32> {
        let query = &self.name;
        if query.is_quoted && words::find_substring(text, &query.words.text).is_none() {
            return None;
        }
        // Every row has the same buttons, so the terms that their labels share are not context
        // terms.
        let is_action = query.is_action()
            || field.self_and_ancestors().take(3).any(|owner| owner.role == "button");
        let get_context = || {
            let mut terms = words::extract_terms(&self.noun);
            // What other fields share may be a phrase such as "See ...", which refers to another
            // record.
            if !is_action && (is_first_field(field, row) || is_name_column(field)) {
                terms.extend(
                    field
                        .find_column_header()
                        .into_iter()
                        .flat_map(|header| words::extract_terms(header.text())),
                );
                terms.extend(find_shared_terms(get_peer_texts(field).iter().map(String::as_str)));
            }
            terms
        };
        let is_match = match query.compare(text, NameKind::Record, get_context) {
            NameMatch::Compatible => true,
            NameMatch::NearMiss => {
                !is_action && !is_free_text(field, row) && self.is_short_name(field, text)
            }
            NameMatch::Unrelated => false,
        };
        is_match.then(|| query.words.score(text).max(PARTIAL_SCORE))
    }

    /// Returns whether the name is an evident short form of `text`: the head noun of "Blue mug",
    /// or one word where every record's name has several.
    fn is_short_name(&self, field: Element<'_>, text: &str) -> bool {
        let (query, mut tokens) = (&self.name, words::tokenize_text(text));
        let changes_meaning = |token: &String| {
            !query.words.tokens.contains(token)
                && (names::NEGATIONS.contains(token) || names::DISTINGUISHING.contains(token))
        };
        if query.is_quoted || query.is_high_risk || tokens.iter().any(changes_meaning) {
            return false;
        }
        let has_digit = |token: &str| token.contains(|character: char| character.is_ascii_digit());
        if query.is_common_noun() {
            while tokens
                .pop_if(|last| has_digit(last) || names::MODEL_SUFFIXES.contains(last))
                .is_some()
            {}
            return text.contains(' ')
                && words::extract_terms(&tokens.join(" ")).ends_with(&query.words.terms);
        }
        let is_longer = |name: &String| name.split_whitespace().count() > query.words.tokens.len();
        let peers = get_peer_texts(field);
        !has_digit(&query.words.text)
            && tokens.starts_with(&query.words.tokens)
            && tokens.len() <= query.words.tokens.len() + 3
            && peers.len() > 1
            && peers.iter().all(is_longer)
    }

    /// Splits the name into a part that `text` spells and a noun, as in "invoice 1042". Returns
    /// the noun if the list or the row's other fields account for it.
    fn find_noun(
        &self,
        field: Element<'_>,
        row: Element<'_>,
        text: &str,
        get_list_terms: &dyn Fn() -> Vec<String>,
    ) -> Option<String> {
        let parts: Vec<_> = self.name.words.text.split_whitespace().collect();
        let split_count = if self.name.is_quoted { 0 } else { parts.len() };
        let mut splits = (1..split_count).flat_map(|index| {
            let (head, tail) = (parts[..index].join(" "), parts[index..].join(" "));
            [(head.clone(), tail.clone(), true), (tail, head, false)]
        });
        let has_digit = |text: &str| text.contains(|character: char| character.is_ascii_digit());
        let split = splits.find(|(noun, name, is_leading)| {
            let query = NameQuery::for_value(name, false, self.name.is_high_risk);
            let is_abbreviated = is_prefixed_number(text, name, noun, field);
            let is_spelled = query.words.score(text) >= EQUIVALENT_SCORE
                && query.compare(text, NameKind::Record, Vec::new) == NameMatch::Compatible;
            let noun_terms = words::extract_terms(noun);
            let is_qualifier = words::tokenize_text(noun).iter().any(|token| {
                names::NEGATIONS.contains(token) || names::DISTINGUISHING.contains(token)
            });
            if has_digit(noun) || is_qualifier || !is_spelled && !is_abbreviated {
                return false;
            }
            let is_common = !noun.contains(char::is_uppercase);
            // Any noun may stand before a name, as in "user ann", but a number needs its list to
            // confirm it.
            let is_apposed = *is_leading
                && is_common
                && noun_terms.len() == 1
                && text.contains(char::is_alphabetic);
            let is_other_field = || {
                let noun = TextQuery::new(noun);
                row.text_elements()
                    .any(|other| other != field && noun.score(other.text()) >= EQUIVALENT_SCORE)
            };
            let is_list_noun = || {
                let list_terms = get_list_terms();
                (is_common || has_digit(name))
                    && noun_terms.iter().all(|term| list_terms.contains(term))
            };
            is_apposed || is_abbreviated || is_other_field() || is_list_noun()
        });
        split.map(|(noun, ..)| noun)
    }

    /// Returns whether `field` identifies `row`, as opposed to describing it or referring to
    /// another record.
    fn is_identifying(&self, field: Element<'_>, row: Element<'_>, noun: &str) -> bool {
        let caption = get_caption(field);
        let tokens = words::tokenize_text(&caption);
        let has_caption_in = |list: &WordList| tokens.iter().any(|token| list.contains_noun(token));
        let is_noun = |caption: &str| {
            !noun.is_empty() && TextQuery::new(noun).score(caption) >= EQUIVALENT_SCORE
        };
        if is_first_field(field, row) && caption.is_empty() | field.find_column_header().is_some()
            || is_noun(&caption)
        {
            return true;
        }
        let is_number = self.name.words.tokens.iter().any(|token| token.parse::<u64>().is_ok())
            && field.text().matches(char::is_alphabetic).count() <= 5;
        let is_strict = self.name.is_high_risk || is_number;
        if is_free_text(field, row) {
            // A list may have no other name for its entries than their description.
            return !is_strict && self.name.words.score(field.text()) >= EQUIVALENT_SCORE;
        }
        if !is_strict {
            return true;
        }
        let mut headers = row.children().filter_map(Element::find_column_header);
        if headers.any(|header| is_noun(header.text()))
            || has_caption_in(names::RELATIONS) && tokens != ["by"]
        {
            return false;
        }
        if caption.is_empty() {
            let is_leading = row.text_elements().take(2).any(|leading| leading == field);
            return !is_number || is_leading || field.text().parse::<f64>().is_err();
        }
        has_caption_in(names::ID_HEADERS)
            || caption == "#"
            || !is_number && (has_caption_in(names::NAME_HEADERS) || tokens == ["by"])
    }
}

/// Returns whether `field` is a note or description of `row`, which may mention other records.
pub fn is_free_text(field: Element<'_>, row: Element<'_>) -> bool {
    let classes = field
        .self_and_ancestors()
        .take_while(|owner| *owner != row)
        .map(|owner| &*owner.node().classes);
    let caption = get_caption(field);
    let mut tokens = classes.chain([&*caption]).flat_map(words::tokenize_text);
    !is_first_field(field, row) && tokens.any(|token| names::FREE_TEXT.contains_noun(&token))
}

/// Returns whether `title` names an accessory of `noun`, as "Monitor stand" does.
pub fn is_accessory(title: &str, noun: &TextQuery) -> bool {
    words::tokenize_text(title).windows(2).any(|pair| {
        noun.terms.last() == words::extract_terms(&pair[0]).first()
            && names::ACCESSORIES.contains_noun(&pair[1])
    })
}

/// Returns the text of `field`, and each run of it between its child elements.
fn get_field_texts(field: Element<'_>) -> Vec<String> {
    let is_highlight =
        |element: Element| element.tag == "mark" || element.classes.contains("highlight");
    if is_highlight(field) && !field.block {
        return field.parent().map(|parent| parent.text().to_owned()).into_iter().collect();
    }
    let runs = field
        .nodes()
        .filter(|node| node.tag.is_empty() && node.parent() == Some(field))
        .filter(|_| !field.children().any(is_highlight))
        .map(|node| node.text().to_owned());
    runs.chain([field.text().to_owned()]).filter(|text| !text.is_empty()).collect()
}

/// Returns the text at the position of `field` in each row of its list.
fn get_peer_texts(field: Element<'_>) -> Vec<String> {
    let is_header =
        |peer: &Element| peer.self_and_ancestors().take(3).any(|cell| cell.role == "columnheader");
    let peers = field.get_column().into_iter().filter(|peer| !is_header(peer)).take(MAX_PEERS);
    peers.filter_map(|peer| get_field_texts(peer).into_iter().next()).collect()
}

/// Returns the caption of `field`: the text before it in its sentence, or its column's header.
fn get_caption(field: Element<'_>) -> String {
    let lead =
        field.index.checked_sub(1).map(|index| field.page.get_element(index)).filter(|node| {
            !field.block
                && node.tag.is_empty()
                && node.parent() == field.parent()
                && node.text().contains(char::is_alphabetic)
        });
    lead.or_else(|| field.find_column_header()).map_or(String::new(), Element::to_single_line)
}

fn is_name_column(field: Element<'_>) -> bool {
    let tokens = field
        .find_column_header()
        .map(|header| words::tokenize_text(header.text()))
        .unwrap_or_default();
    tokens
        .iter()
        .any(|token| names::NAME_HEADERS.contains_noun(token) || names::ID_HEADERS.contains(token))
}

fn is_first_field(field: Element<'_>, row: Element<'_>) -> bool {
    let is_content = |text: &Element| {
        text.text().contains(char::is_alphanumeric)
            && !text
                .self_and_ancestors()
                .take(3)
                .any(|owner| owner.role == "button" && owner != row)
    };
    field.self_and_ancestors().take(3).any(|owner| matches!(&*owner.role, "heading" | "rowheader"))
        || row.text_elements().find(is_content) == Some(field)
}

/// Returns whether `text` is `number` behind a code for `noun`, as "INV-1042" is for "invoice
/// 1042".
fn is_prefixed_number(text: &str, number: &str, noun: &str, field: Element<'_>) -> bool {
    let ([prefix, digits], [expected]) =
        (&words::tokenize_text(text)[..], &words::tokenize_text(number)[..])
    else {
        return false;
    };
    let mut letters = noun.chars().flat_map(char::to_lowercase);
    let abbreviates_noun = noun.to_lowercase().chars().next() == prefix.chars().next()
        && prefix.chars().all(|letter| letters.any(|other| other == letter));
    let is_column_noun = || {
        field
            .find_column_header()
            .is_some_and(|header| TextQuery::new(noun).score(header.text()) >= EQUIVALENT_SCORE)
            && get_peer_texts(field)
                .iter()
                .all(|peer| words::tokenize_text(peer).first() == Some(prefix))
    };
    digits == expected && digits.parse::<u64>().is_ok() && (abbreviates_noun || is_column_noun())
}

/// Returns the terms of the URL's path less its last segment, such as `user` in `/users/7`.
fn get_path_terms(element: Element<'_>) -> Vec<String> {
    let url = element.page.url.split('?').next().unwrap_or_default().trim_end_matches('/');
    let segments: Vec<_> = url.split('/').skip(3).collect();
    let directories = segments.split_last().map_or(&[][..], |(_, directories)| directories);
    directories
        .iter()
        .filter(|segment| segment.chars().all(char::is_alphabetic))
        .flat_map(|segment| words::extract_terms(segment))
        .collect()
}
