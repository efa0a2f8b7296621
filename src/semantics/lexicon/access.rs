//! Words on pages that an anonymous user sees.

use super::data::define_word_lists;

define_word_lists! {
    "access":
    /// Labels of the controls that accompany a sign-in form.
    SIGN_IN_CONTROL_LABELS,
    /// Words in the URL or heading of a page that is public whether or not the app is.
    PUBLIC_PAGE_TOPICS,
    /// Phrases of a page that replaces an app which could not load.
    LOAD_FAILURES,
    /// Words with which a page addresses the signed-in user.
    GREETINGS,
    /// Phrases of a prompt for a second factor.
    SECOND_FACTOR_PROMPTS,
    /// Names of a one-time code.
    SECOND_FACTOR_CODES,
    /// Words of an offer to configure a second factor, which a signed-in page may show.
    SECOND_FACTOR_OFFERS,
    /// Words by which an expectation refers to a second factor.
    SECOND_FACTOR_TOPICS,
    /// Names of a field that takes a one-time code if the page prompts for one.
    CODE_NOUNS,
    /// Texts that report a load failure if they stand alone.
    BARE_FAILURE_TITLES,
    /// Words in the path of a settings page.
    SETTINGS_TOPICS,
    /// Stemmed words of a credential's label that do not identify its owner.
    CREDENTIAL_TERMS,
}
