//! Typed classes of controls and fields.

use super::data::define_word_classes;

define_word_classes! {
    /// The intent of a control, classified by its label. A label may have several intents.
    ControlIntent in "control_intents":
    /// Submits a form. In order of preference.
    Submit,
    /// Is a button of a form that does not submit it.
    NonSubmit,
    /// Abandons a form or dialog. Every other list of such labels includes this one.
    Cancel,
    /// Accepts a confirmation dialog. In order of preference.
    Accept,
    /// Accepts a confirmation that has no dialog markup.
    Affirm,
    /// Closes a confirmation without acting. In order of preference.
    Decline,
    /// Closes a banner or pop-up. In order of preference.
    Close,
    /// Answers a cookie banner. From the least consent to the most.
    AnswerConsent,
    /// Applies the value that is selected in a picker.
    ApplySelection,
    /// Moves the selection of a list to the adjacent list.
    Transfer,
    /// Shows more information and changes nothing.
    Reveal,
    /// Opens a file chooser. In order of preference.
    Upload,
    /// Submits a sign-in form. Synonyms apply.
    SignIn,
    /// Submits a password for another purpose than signing in.
    ChangeAccount,
    /// Leads to the next step of a checkout or wizard.
    Advance,
    /// Shows the next page of a list.
    NextPage,
    /// Shows the previous page of a list.
    PreviousPage,
    /// Shows that a list certainly has further rows, which "More" or an arrow does not.
    MoreRows,
    /// Scrolls to the top of the page.
    ScrollToTop,
}

define_word_classes! {
    /// The kind of a field, classified by its label and markup. A field may have several kinds.
    FieldKind in "field_kinds":
    /// A search box.
    Search,
    /// A field that narrows a list.
    Filter,
    /// A field that serves as the search box if a page has no other.
    Lookup,
    /// The account field of a sign-in form. In order of preference.
    UserName,
    /// The name of a record. In order of preference.
    RecordName,
    /// A field that repeats another, as "Confirm password" does.
    Repetition,
    /// A `Repetition`, or a field such as "Password confirmation".
    Confirmation,
    /// A file input whose label does not say which file it takes.
    File,
    Email,
    Phone,
    Url,
    Postcode,
    /// A state or province.
    Region,
    Date,
    BirthDate,
    DateOrExpiry,
    /// Any field of a payment card.
    Card,
    CardNumber,
    CardExpiry,
    CardSecurityCode,
    Number,
    Color,
    /// A field that may take a sentence.
    Prose,
    Identifier,
    /// Any field whose value has a format, so that it rejects free text.
    Formatted,
}
