//! Classifies one operation name: a path segment, an RPC method or the value of `action=`.

use super::vocabulary::*;
use crate::guard::controls::split_words;

/// A longer name is the title of an article.
const MAX_COMMAND_WORDS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum OperationIntent {
    Read,
    Unknown,
    Write,
}

/// How certain it is that a name or a label changes state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommandStrength {
    #[default]
    None,
    /// The verb also names pages, as `archive` does.
    Ambiguous,
    Certain,
}

/// The lower-case words of each dot-separated part: `user.markRead` is `[[user], [mark, read]]`.
#[derive(Debug, Clone, Default)]
pub struct OperationName(Vec<Vec<String>>);

impl OperationName {
    pub fn parse(text: &str) -> OperationName {
        OperationName(
            text.split(['.', ':', '/']).map(split_words).filter(|part| !part.is_empty()).collect(),
        )
    }

    fn words(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flatten()
    }

    /// Returns the last part, which holds the verb of an RPC method.
    fn get_method(&self) -> &[String] {
        self.0.last().map_or(&[], Vec::as_slice)
    }

    pub fn has_word(&self, list: &str) -> bool {
        self.words().any(|word| contains_word(list, word))
    }

    /// Checks whether the last part, without its separators, is in `list`.
    pub fn is_any_of(&self, list: &str) -> bool {
        contains_word(list, &self.get_method().concat())
    }

    pub fn starts_with_any(&self, list: &str) -> bool {
        self.get_method().first().is_some_and(|word| contains_word(list, word))
    }

    pub fn ends_with_any(&self, list: &str) -> bool {
        self.get_method().last().is_some_and(|word| contains_word(list, word))
    }

    /// Checks for a record id: `1042`, a UUID. An API version such as `v2` is not an id.
    pub fn is_id(&self) -> bool {
        let is_version = self.starts_with_any("v oauth") && self.words().count() == 2;
        let has_number =
            self.words().any(|word| word.starts_with(|character: char| character.is_numeric()));
        has_number && !is_version && self.get_command_strength() == CommandStrength::None
    }

    /// Returns how certainly a GET with this name changes state.
    pub fn get_command_strength(&self) -> CommandStrength {
        let method = self.get_method();
        let marks = self.starts_with_any("mark")
            && method.get(1).is_some_and(|object| contains_word(MARK_OBJECTS, object));
        if method.len() > MAX_COMMAND_WORDS {
            CommandStrength::None
        } else if marks || self.starts_with_any(COMMAND_VERBS) || self.is_any_of(COMMAND_VERBS) {
            // `remove_filter` changes only the view.
            let is_view = self.has_word("filter filters sort search menu sidebar");
            if is_view { CommandStrength::None } else { CommandStrength::Certain }
        } else if self.starts_with_any(AMBIGUOUS_VERBS) && !self.has_word("history log logs list") {
            CommandStrength::Ambiguous
        } else {
            CommandStrength::None
        }
    }

    /// Returns what a POST with this name does.
    pub fn get_intent(&self) -> OperationIntent {
        // `eth_getBalance` has a namespace before the verb.
        let has_read_verb = self.starts_with_any(READ_VERBS)
            || matches!(self.get_method(), [namespace, verb, _, ..]
                if verb == "get" && !contains_word(WRITE_WORDS, namespace));
        let has_write_word = [WRITE_WORDS, COMMAND_VERBS, TRACKING_WORDS]
            .iter()
            .any(|list| self.get_method().iter().any(|word| contains_word(list, word)));
        let is_search = self.has_word(SEARCH_WORDS) && !self.has_word(STORED_SEARCH_WORDS);
        let is_compound = self.has_word("and or");
        // `getDraft` reads, `getOrCreate` and `selectAndDelete` write.
        if has_read_verb && !(has_write_word && is_compound) {
            // `select-plan` and `all-done` are not queries.
            let needs_no_object = self.starts_with_any("select all") && self.get_method().len() > 1;
            if needs_no_object { OperationIntent::Unknown } else { OperationIntent::Read }
        } else if has_write_word {
            OperationIntent::Write
        } else if is_search {
            OperationIntent::Read
        } else {
            OperationIntent::Unknown
        }
    }
}
