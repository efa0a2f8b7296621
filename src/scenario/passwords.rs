//! Finds the passwords that are written into sentences.

use std::sync::LazyLock;

use regex::Regex;

use super::language::{
    Clause, Condition, InputValue, Instruction, Predicate, Sentence, Statement, Target, Task,
};

/// Endings of words for "password", in ASCII.
const PASSWORD_SUFFIXES: &str = "password passwords passwd passphrase passcode passwort kennwort wachtwoord \
                        contrasena senha haslo heslo losenord adgangskode passord salasana jelszo \
                        parol sifre pasuwado";
/// Password terms that match only as whole words.
const PASSWORD_PHRASES: [&str; 10] = [
    "pwd",
    "pw",
    "pin",
    "secret",
    "token",
    "apikey",
    "api key",
    "mot de passe",
    "mi ma",
    "bimilbeonho",
];
/// Words that mark a label as password metadata: `Password hint`, `Show password`.
const METADATA_WORDS: &str = "email expires expiry file forgot hint length name page path policy \
                                port question remember show strength type url";

/// `with the token X`, `using API key "X"`
static INLINE_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let lead = r"\b(?:with|using|use|via|and) (?:(?:the|my|an?|this) )?(?:[a-z]+ ){0,2}?";
    let label = "(?:token|passcode|pin|secret|(?:api|access|secret|private) key)";
    Regex::new(&format!(r#"(?i){lead}{label}(?: is|:| =)? ["'“]?([^\s"'”]+)"#))
        .expect("the pattern is valid")
});

/// Splits `text` into lower-case ASCII words.
pub(super) fn split_ascii_words(text: &str) -> Vec<String> {
    let ascii = deunicode::deunicode(text).replace('\'', "").to_lowercase();
    let words = ascii.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

pub(super) fn mentions_password(text: &str) -> bool {
    let words = split_ascii_words(text);
    let spaced = format!(" {} ", words.join(" "));
    let has_password_suffix = |word: &String| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        PASSWORD_SUFFIXES.split(' ').any(|ending| word.ends_with(ending))
    };
    words == ["pass"]
        || words.iter().any(has_password_suffix)
        || PASSWORD_PHRASES.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
}

/// Whether a field with this label takes a password, PIN, token or key.
pub fn is_password_label(label: &str) -> bool {
    let is_metadata_word = |word: &String| METADATA_WORDS.split(' ').any(|other| other == word);
    let words = split_ascii_words(label);
    // `Email password` is a password, but `Password reset email` and `Show password` are not.
    mentions_password(label)
        && !words.last().is_some_and(is_metadata_word)
        && !words.first().is_some_and(|word| ["show", "remember", "forgot"].contains(&&**word))
}

/// Whether an environment variable's name says that it holds a secret.
pub(super) fn is_secret_variable(variable: &str) -> bool {
    variable != "PWD" && (is_password_label(variable) || variable.to_uppercase().ends_with("_PASS"))
}

/// Returns the values that `sentences` enter as passwords.
pub(super) fn find_passwords(sentences: &[Sentence]) -> Vec<String> {
    let mut found = Vec::new();
    // Whether "it" is a password field.
    let mut is_password_focused = false;
    for Clause { text, statement, .. } in sentences.iter().flat_map(|sentence| &sentence.clauses) {
        let Statement::Do(instruction) = statement else {
            match statement {
                Statement::NotUnderstood(_) | Statement::Comment => {
                    found.extend(find_in_unparsed_text(text))
                }
                // `The password is Blue-77`
                Statement::Verify(Condition {
                    predicate: Predicate::HasText { subject, value, exact: true },
                    ..
                }) if is_password(subject) && is_password_like(value) => found.push(value.clone()),
                _ => {}
            }
            continue;
        };
        let tokens = INLINE_TOKEN
            .captures_iter(text)
            .map(|captures| captures[1].trim_end_matches(['.', ',', ';']).to_owned());
        found.extend(tokens.filter(|token| {
            is_password_like(token) && token.contains(|letter: char| letter.is_ascii_digit())
        }));
        match instruction {
            Instruction::SignIn { password, .. } => found.extend(password.clone()),
            Instruction::FillForm { fields, .. } => {
                let passwords = fields.iter().filter(|(label, _)| is_password_label(label));
                found.extend(passwords.map(|(_, value)| value.clone()));
            }
            Instruction::Locate(target)
            | Instruction::Click(target, _)
            | Instruction::Clear(target) => {
                is_password_focused =
                    is_password(target) || is_password_focused && target.is_back_reference;
            }
            Instruction::Fill { target, value } => {
                if let Some(target) = target {
                    is_password_focused =
                        is_password(target) || is_password_focused && target.is_back_reference;
                }
                match value {
                    InputValue::Literal(value) if is_password_focused => found.push(value.clone()),
                    InputValue::Ambiguous(value)
                        if is_password_focused && !describes_password(value) =>
                    {
                        found.push(value.clone());
                    }
                    _ => {}
                }
            }
            // `Choose the password "Blue-77"`
            Instruction::Select { options, .. } => {
                let passwords = options.iter().filter(|option| is_password_label(&option.noun));
                found.extend(passwords.map(|option| option.name.clone()));
            }
            Instruction::Task(task) => found.extend(find_in_task(task)),
            _ => {}
        }
    }
    // A value with `{{name}}` in it is not known until the run.
    found.retain(|value| !value.is_empty() && !value.contains("{{"));
    found
}

fn is_password(target: &Target) -> bool {
    is_password_label(&target.name) || is_password_label(&target.noun)
}

/// Returns whether `text` describes a password, as `the new password` does, instead of being one.
fn describes_password(text: &str) -> bool {
    text.contains(' ') && mentions_password(text)
}

fn find_in_task(task: &Task) -> Vec<String> {
    let changes_password = task.objects.iter().any(is_password);
    let objects = task.objects.iter().map(|object| ("", object));
    let parts =
        objects.chain(task.details.iter().map(|detail| (&*detail.preposition, &detail.target)));
    let passwords = parts.filter_map(|(preposition, Target { name, noun, quoted, .. })| {
        let is_new_value = changes_password && ["to", "from"].contains(&preposition);
        match name.rsplit_once(' ') {
            _ if *quoted => (is_new_value || is_password_label(noun)).then_some(&**name),
            Some((label, value))
                if is_password_label(label) && is_password_label(label.rsplit(' ').next()?) =>
            {
                // `Request a password reset` contains no password value.
                (preposition == "with" || is_password_like(value)).then_some(value)
            }
            _ => (is_new_value && !describes_password(name)).then_some(&**name),
        }
    });
    passwords.map(str::to_owned).collect()
}

/// Returns the quoted or non-alphabetic word after "password" in `text`. An unparsed sentence is
/// still displayed, so a likely password in it must be redacted too.
fn find_in_unparsed_text(text: &str) -> Option<String> {
    let mut rest = text.split_whitespace().skip_while(|word| !is_password_label(word)).skip(1);
    let word = rest.find(|word| !["is", "=", "to", "as", "of"].contains(word))?;
    let word = word.trim_end_matches(['.', ',', ';', ')']);
    let bare = word.trim_matches(['"', '\'', '“', '”', '‘', '’', '`']);
    (is_password_like(bare) || bare != word && bare.len() > 3).then(|| bare.to_owned())
}

fn is_password_like(text: &str) -> bool {
    text.len() > 3 && !text.contains(' ') && !text.chars().all(char::is_alphabetic)
}
