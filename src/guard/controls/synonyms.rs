//! The synonyms that a control guardrail also matches.
//!
//! The list is the guard's own, so that tuning the agent cannot weaken a guardrail. A test checks
//! that it contains the agent's synonyms.

use super::phrase::NormalizedText;

const SYNONYMS: [&str; 21] = [
    "sign in, log in, log on, sign on",
    "sign out, log out, log off, sign off",
    "sign up, register, registration, create account, create an account",
    "cart, shopping cart, shopping bag, shopping basket, basket, bag, trolley",
    "checkout, check out",
    "delete, remove, destroy, trash, erase, bin, 🗑",
    "add, new, create, plus",
    "edit, change, modify, pencil",
    "done, complete, completed, finished",
    "email, email address, e mail address",
    "username, user id",
    "password, passwd, pwd",
    "postcode, zip code, postal code, zip",
    "phone, phone number, telephone, tel",
    "surname, last name, family name",
    "forename, first name, given name",
    "quantity, qty",
    "settings, preferences, gear, cog",
    "previous, prev",
    "repository, repo",
    "city, town",
];

const MAX_VARIANTS: usize = 200;

/// Returns `name`, followed by each wording that results from replacing its words with synonyms.
pub fn expand_synonyms(name: &str) -> Vec<String> {
    let normalized = NormalizedText::new(name);
    let words: Vec<_> = normalized.words().collect();
    let (mut variants, mut rest, mut has_synonym) = (vec![String::new()], &words[..], false);
    while !rest.is_empty() {
        let group = find_group(rest);
        has_synonym |= group.is_some();
        let (alternatives, word_count) = group.unwrap_or((rest[0], 1));
        let extend = |prefix: &String| {
            Vec::from_iter(
                alternatives.split(", ").map(|words| format!("{prefix} {words}").trim().to_owned()),
            )
        };
        variants = variants.iter().flat_map(extend).take(MAX_VARIANTS).collect();
        rest = &rest[word_count..];
    }
    variants.retain(|variant| {
        has_synonym && NormalizedText::new(variant).letters() != normalized.letters()
    });
    [vec![name.to_owned()], variants].concat()
}

/// Finds the group with the longest wording that `words` start with, however it is spaced.
/// Returns the group and the number of matched words.
fn find_group(words: &[&str]) -> Option<(&'static str, usize)> {
    (1..=words.len().min(3)).rev().find_map(|word_count| {
        let letters = words[..word_count].concat();
        let is_match = |synonym: &str| synonym.replace(' ', "") == letters;
        Some((*SYNONYMS.iter().find(|group| group.split(", ").any(is_match))?, word_count))
    })
}
