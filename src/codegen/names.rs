//! Generates valid file and variable names from arbitrary text.

use std::collections::HashSet;

const MAX_NAME_LENGTH: usize = 60;

/// Windows device names, and the directories that `tests/` always has.
const RESERVED_FILES: &str = "con prn aux nul com1 com2 com3 com4 com5 com6 com7 com8 com9 \
    lpt1 lpt2 lpt3 lpt4 lpt5 lpt6 lpt7 lpt8 lpt9 support files";

/// JavaScript's reserved words, and the names that a spec imports or receives as fixtures.
const RESERVED_VARIABLES: &str = "arguments async await break case catch class const continue \
    debugger default delete do else enum eval export exports extends false finally for function if \
    implements import in instanceof interface let module new null package private protected public \
    require return static super switch this throw true try typeof undefined var void while with \
    yield test expect page context dialogs watch watchPage comesBefore secret address amount containing readNumber readText \
    countShown findRowsWith findRowsWithout hasNamedElement isMarkedSelected linePattern phrasePattern \
    readAmount readMessages readPageState readScriptErrors readShownText recordShownText textHistory \
    wholePattern letThrough readValue responseTo scrollUntil uniqueToken upload urlContaining watchDialogs";

fn split_words(text: &str) -> Vec<String> {
    let ascii = deunicode::deunicode_with_tofu(text, " ").to_lowercase().replace('\'', "");
    let mut length = 0;
    let words = ascii.split(|character: char| !character.is_ascii_alphanumeric());
    let words =
        words.filter(|word| !word.is_empty()).map(|word| &word[..word.len().min(MAX_NAME_LENGTH)]);
    let words = words.take_while(|word| {
        length += word.len() + 1;
        length <= MAX_NAME_LENGTH + 1
    });
    words.map(str::to_owned).collect()
}

fn allocate_unique_name(
    taken: &mut HashSet<String>,
    reserved: &str,
    stem: &str,
    separator: &str,
) -> String {
    let numbered = (2..).map(|number| format!("{stem}{separator}{number}"));
    std::iter::once(stem.to_owned())
        .chain(numbered)
        .find(|name| !reserved.split(' ').any(|word| word == name) && taken.insert(name.clone()))
        .expect("the sequence of names is infinite")
}

/// Allocates names that are valid and distinct on every file system.
#[derive(Default)]
pub struct FileNames(HashSet<String>);

impl FileNames {
    pub fn allocate_name(&mut self, text: &str) -> String {
        let stem = split_words(text).join("-");
        allocate_unique_name(
            &mut self.0,
            RESERVED_FILES,
            if stem.is_empty() { "unnamed" } else { &stem },
            "-",
        )
    }
}

#[derive(Default)]
pub struct VariableNames(HashSet<String>);

impl VariableNames {
    pub fn allocate_name(&mut self, text: &str) -> String {
        let mut words = split_words(text);
        if !words.first().is_some_and(|word| word.starts_with(char::is_alphabetic)) {
            words.insert(0, "value".into());
        }
        words.iter_mut().skip(1).for_each(|word| word[..1].make_ascii_uppercase());
        allocate_unique_name(&mut self.0, RESERVED_VARIABLES, &words.concat(), "")
    }

    pub fn release(&mut self, name: &str) {
        self.0.remove(name);
    }
}
