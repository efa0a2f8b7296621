//! Loads the language files, and declares the Rust items for their lists.

use std::{collections::BTreeMap, iter::Copied, ops::Deref, slice, sync::LazyLock};

use indexmap::IndexMap;
use serde::Deserialize;

/// To add a language, add its file here. It may omit any key, and its words follow those of the
/// earlier files, in every list that includes them.
const LANGUAGE_FILES: [&str; 1] = [include_str!("en.yaml")];

pub(super) static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::parse(&LANGUAGE_FILES));

/// Lower-case words or phrases, in the order of the language files.
pub struct WordList(WordListSource);

enum WordListSource {
    Loaded(Vec<&'static str>),
    /// Looks the list up on first use, which lets a `const` name it.
    Deferred(fn() -> &'static WordList),
}

impl WordList {
    pub(super) const fn from_loader(load: fn() -> &'static WordList) -> Self {
        WordList(WordListSource::Deferred(load))
    }

    /// Leaks `phrases`, since the lexicon is loaded once and never dropped.
    fn from_phrases(phrases: Vec<String>) -> Self {
        WordList(WordListSource::Loaded(
            phrases.into_iter().map(|phrase| &*phrase.leak()).collect(),
        ))
    }

    /// Returns whether `token` is in the list.
    pub fn contains(&self, token: &str) -> bool {
        <[&str]>::contains(self, &token)
    }

    /// Returns whether `token` or its singular is in the list.
    pub fn contains_noun(&self, token: &str) -> bool {
        self.contains(token) || token.strip_suffix('s').is_some_and(|noun| self.contains(noun))
    }

    /// Iterates over the phrases in order.
    pub fn iter(&self) -> Copied<slice::Iter<'_, &str>> {
        <[&str]>::iter(self).copied()
    }
}

impl<'a> IntoIterator for &'a WordList {
    type Item = &'a str;
    type IntoIter = Copied<slice::Iter<'a, &'a str>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl Deref for WordList {
    type Target = [&'static str];

    fn deref(&self) -> &Self::Target {
        match &self.0 {
            WordListSource::Loaded(phrases) => phrases,
            WordListSource::Deferred(load) => load(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LanguageFile {
    /// By section and name.
    lists: BTreeMap<String, BTreeMap<String, Vec<String>>>,
    synonyms: Vec<Vec<String>>,
    control_symbols: IndexMap<String, Vec<String>>,
    collocations: Vec<Collocation<Vec<String>>>,
    action_families: Vec<Vec<String>>,
    contrasts: Vec<Vec<String>>,
    failure_patterns: Vec<String>,
    error_title_patterns: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Collocation<List = WordList> {
    pub heads: List,
    pub extras: List,
}

/// The merged language files, with their includes expanded.
#[derive(Default)]
pub(super) struct Lexicon {
    /// By the result of `normalize_key`.
    pub lists: BTreeMap<String, WordList>,
    pub synonyms: Vec<WordList>,
    pub control_symbols: Vec<(&'static str, WordList)>,
    pub collocations: Vec<Collocation>,
    pub action_families: Vec<WordList>,
    pub contrasts: Vec<WordList>,
    pub failure_patterns: Vec<&'static str>,
    pub error_title_patterns: Vec<&'static str>,
}

impl Lexicon {
    /// Panics if one of `sources` is invalid. They are compiled in, and a unit test loads them.
    fn parse(sources: &[&str]) -> Self {
        let mut lexicon = Lexicon::default();
        let mut entries: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for source in sources {
            let mut file: LanguageFile = serde_saphyr::from_str(source)
                .unwrap_or_else(|error| panic!("invalid language file: {error}"));
            for (section, lists) in std::mem::take(&mut file.lists) {
                for (name, phrases) in lists {
                    let key = normalize_key(&format!("{section}.{name}"));
                    entries.entry(key).or_default().extend(phrases);
                }
            }
            lexicon.extend_groups(file);
        }
        for key in entries.keys() {
            lexicon.lists.insert(key.clone(), WordList::from_phrases(expand_list(&entries, key)));
        }
        lexicon
    }

    /// Appends everything in `file` except its `lists`.
    fn extend_groups(&mut self, file: LanguageFile) {
        let leak = |text: String| -> &'static str { text.leak() };
        let to_list = WordList::from_phrases;
        self.synonyms.extend(file.synonyms.into_iter().map(to_list));
        self.action_families.extend(file.action_families.into_iter().map(to_list));
        self.contrasts.extend(file.contrasts.into_iter().map(to_list));
        self.failure_patterns.extend(file.failure_patterns.into_iter().map(leak));
        self.error_title_patterns.extend(file.error_title_patterns.into_iter().map(leak));
        for (word, symbols) in file.control_symbols {
            self.control_symbols.push((leak(word), to_list(symbols)));
        }
        for Collocation { heads, extras } in file.collocations {
            self.collocations.push(Collocation { heads: to_list(heads), extras: to_list(extras) });
        }
    }

    pub fn get_list(&self, key: &str) -> &WordList {
        let list = self.lists.get(&normalize_key(key));
        list.unwrap_or_else(|| panic!("no language file has the list `{key}`"))
    }
}

/// Returns the phrases of the list `key`, with each `$section.name` replaced by that list.
fn expand_list(entries: &BTreeMap<String, Vec<String>>, key: &str) -> Vec<String> {
    let list = entries.get(&normalize_key(key));
    let list = list.unwrap_or_else(|| panic!("a language file includes the unknown list `{key}`"));
    let expand_entry = |entry: &String| match entry.strip_prefix('$') {
        Some(included) => expand_list(entries, included),
        None => vec![entry.clone()],
    };
    list.iter().flat_map(expand_entry).collect()
}

/// Maps `NEXT_PAGE`, `NextPage` and `next_page` to one key.
pub(super) fn normalize_key(key: &str) -> String {
    key.replace('_', "").to_lowercase()
}

/// Evaluates to the `&'static WordList` called `$name` in `$section`.
macro_rules! load_word_list {
    ($section:literal, $name:ident) => {{
        use $crate::semantics::lexicon::data::{LEXICON, WordList};
        static LIST: std::sync::LazyLock<&WordList> = std::sync::LazyLock::new(|| {
            LEXICON.get_list(concat!($section, ".", stringify!($name)))
        });
        *LIST
    }};
}

/// Declares a `&WordList` constant for each list of a section.
macro_rules! define_word_lists {
    ($section:literal: $($(#[$attribute:meta])* $name:ident,)+) => {
        $(
            $(#[$attribute])*
            pub const $name: &super::WordList =
                &super::WordList::from_loader(|| super::data::load_word_list!($section, $name));
        )+
        #[cfg(test)]
        pub(super) const KEYS: &[&str] = &[$(concat!($section, ".", stringify!($name))),+];
    };
}

/// Declares an enum with a variant for each list of a section.
macro_rules! define_word_classes {
    (
        $(#[$enum_attribute:meta])* $class:ident in $section:literal:
        $($(#[$attribute:meta])* $name:ident,)+
    ) => {
        $(#[$enum_attribute])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $class {
            $($(#[$attribute])* $name,)+
        }

        impl $class {
            #[cfg(test)]
            pub(crate) const ALL: &[Self] = &[$(Self::$name),+];
            #[cfg(test)]
            pub(super) const KEYS: &[&str] = &[$(concat!($section, ".", stringify!($name))),+];

            pub fn phrases(self) -> &'static super::WordList {
                match self {
                    $(Self::$name => super::data::load_word_list!($section, $name),)+
                }
            }
        }
    };
}

pub(super) use {define_word_classes, define_word_lists, load_word_list};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn second_language_extends_a_list_and_the_lists_that_include_it() {
        let german = "lists: { control_intents: { cancel: [abbrechen] } }";
        let lexicon = Lexicon::parse(&[LANGUAGE_FILES[0], german]);
        assert_eq!(**lexicon.get_list("control_intents.cancel"), ["cancel", "abbrechen"]);
        assert!(lexicon.get_list("control_intents.decline").contains("abbrechen"));
    }
}
