//! Parses the arguments of `Log in`.

use super::{
    fill::UNSPECIFIED,
    reject_clause, reject_unconsumed,
    syntax::{Instruction, Statement},
    vocabulary::APP_NOUNS,
};
use crate::text::token_slice::TokenSlice;

pub const USER_LABELS: &str = "username|user name|user|user id|login|email|e-mail|email address|\
     e-mail address|account|name";
pub const PASSWORD_LABELS: &str = "password|pass|passphrase|pwd";

const TOKEN_LABELS: &str = "token|access token|api token|api key|access key|passcode|pin";

/// Words that describe the scenario's own credentials, and name no other user.
const GENERIC_WORDS: &str = ",|the|a|an|my|your|our|his|her|their|its|own|these|those|this|same|\
    valid|correct|right|provided|given|stored|saved|configured|default|existing|registered|usual|\
    test|demo|sample|following|below|above|user|username|name|email|e-mail|address|and|login|\
    sign-in|account|credentials|details|data|password|of|for|from|in|listed|shown|scenario";

/// Parses a sign-in. Returns `None` if `words` name no user, as in `Sign in with Google`.
pub fn parse_sign_in(words: TokenSlice) -> Option<Statement> {
    let sign_in = |user: Option<TokenSlice>, password: Option<TokenSlice>| {
        Some(Statement::Do(Instruction::SignIn {
            user: user.map(TokenSlice::to_value),
            password: password.map(TokenSlice::to_value),
        }))
    };
    let destination =
        words.split_once("as|with|using|:").map_or(words, |(destination, _)| destination);
    let is_app = destination.len() <= 4
        && !destination.starts_with("as|with|using|:")
        && (destination.ends_with(APP_NOUNS)
            || destination.ends_with("account|panel|portal|dashboard|admin"));
    let in_app = is_app.then(|| words.slice_from(destination.len()));
    let words = in_app.unwrap_or(words).trim_prefix("again|successfully");
    if words.is_empty() {
        return sign_in(None, None);
    }
    let names_user = words.starts_with("as|:");
    let credentials = words
        .strip_prefix("as|with|using|:")?
        .trim_prefix(":")
        .trim_prefix("the credentials|credentials")
        .trim_prefix(":")
        .trim_suffix("provided|given|from secrets|from the secrets");
    if let Some(token) = credentials
        .strip_article()
        .strip_prefix(TOKEN_LABELS)
        .and_then(|rest| rest.trim_prefix(":|is|=").into_non_empty())
    {
        return sign_in(None, Some(token));
    }
    if let Some((user, password)) = parse_credential_pair(credentials) {
        return sign_in(user, Some(password));
    }
    if credentials.len() > 1 && credentials.contains(UNSPECIFIED) {
        return Some(reject_clause(
            "give the values to try, as in: Log in as \"ann\" with password \"wrong\"",
        ));
    }
    let from_data = credentials.is_empty()
        || credentials.ends_with("credentials|details|following|account|password|data|below|above")
        || credentials.matches(
            "a user|the user|a valid user|the test user|a registered user|an existing user",
        );
    // Only the user's name may be a literal, as in `as "ann" with her password`.
    let description =
        credentials.split_once("with|using").map_or(credentials, |(_, description)| description);
    if from_data && description.iter().all(|word| !word.is_literal() || word.key.ends_with("'s")) {
        return Some(parse_stored_credentials(credentials));
    }
    let user = extract_user_name(credentials);
    if let [only] = &*user
        && !only.is_quoted()
        && !only.as_raw_text().contains(":-")
        && let Some((user, password)) = only
            .as_raw_text()
            .split_once('/')
            .filter(|(user, password)| !user.is_empty() && !password.is_empty())
    {
        return Some(Statement::Do(Instruction::SignIn {
            user: Some(user.into()),
            password: Some(password.into()),
        }));
    }
    let is_user =
        names_user || user.len() < credentials.len() || user.iter().all(|word| word.is_literal());
    if is_user && user.len() <= 2 { sign_in(Some(user), None) } else { None }
}

/// Parses a sign-in whose password is in `secrets`: `admin with the admin password`, `the admin account`.
fn parse_stored_credentials(words: TokenSlice) -> Statement {
    let get_owner = |words: TokenSlice| {
        let specific = words.iter().filter(|word| !word.matches(GENERIC_WORDS));
        let names = specific.map(|word| {
            word.get_content().trim_end_matches("'s").trim_end_matches("’s").to_owned()
        });
        names.filter(|name| !name.eq_ignore_ascii_case("user")).collect::<Vec<_>>().join(" ")
    };
    let (user, description) =
        words.split_once("with|using").unwrap_or((TokenSlice::default(), words));
    let (user, owner) = (get_owner(user), get_owner(description));
    if !user.is_empty() && !user.to_lowercase().contains(&owner.to_lowercase()) {
        return reject_unconsumed(
            description,
            "give that password, as in: Log in as \"ann\" with password \"${ADMIN_PASSWORD}\"",
        );
    }
    let user = [user, owner].into_iter().find(|name| !name.is_empty());
    Statement::Do(Instruction::SignIn { user, password: None })
}

fn parse_credential_pair(words: TokenSlice) -> Option<(Option<TokenSlice>, TokenSlice)> {
    if let Some((user, password)) = words.split_once("/") {
        return Some((Some(extract_user_name(user)), password.trim_prefix("password :")));
    }
    let labelled = (0..words.len()).find_map(|index| {
        let password = words
            .slice_from(index)
            .strip_prefix(PASSWORD_LABELS)?
            .trim_prefix(":|is|=")
            .into_non_empty()?;
        Some((
            words
                .slice_to(index)
                .trim_suffix("the|a|his|her")
                .trim_suffix("with|and|using")
                .trim_punctuation(),
            password,
        ))
    });
    if let Some((user, password)) = labelled {
        // The user may come second.
        if let Some((password, user)) = password.split_once("and|,").filter(|_| user.is_empty()) {
            return Some((Some(extract_user_name(user)), password));
        }
        return Some((user.into_non_empty().map(extract_user_name), password));
    }
    let (user, password) = words.split_once("and|,|with")?;
    let user = extract_user_name(user);
    let only_labels = user.matches(USER_LABELS) && password.matches(PASSWORD_LABELS);
    (user.len() == 1 && password.len() == 1 && !only_labels).then_some((Some(user), password))
}

fn extract_user_name(words: TokenSlice) -> TokenSlice {
    let words = words.strip_article();
    words
        .strip_prefix(USER_LABELS)
        .and_then(|name| name.trim_prefix(":|=").into_non_empty())
        .unwrap_or(words)
}
