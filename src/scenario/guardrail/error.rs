//! The reasons why a guardrail cannot be enforced.

/// Each message says what to write instead, and never quotes the guardrail, which may hold a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum GuardrailError {
    #[error(
        "Write `Do not click \"Name\"`, `Do not type into \"Label\"`, `Do not visit /path`, `Do \
         not send DELETE /path`, `Do not delete anything`, `Do not pay`, `Read only` or `Stay \
         on this site`."
    )]
    UnsupportedForm,
    #[error(
        "Give just the name that the page shows, in quotes: `Do not click \"Place order\"`. A \
         guardrail takes no description, place or condition."
    )]
    InexactControlName,
    #[error(
        "qa cannot tell which form is meant. Name its button: `Do not click \"Send\"` also \
         holds for Enter in a field. `Read only` forbids every write."
    )]
    AmbiguousForm,
    #[error(
        "qa cannot tell what a control or request acts on. Forbid the whole action or the way \
         there: `Do not delete anything`, `Read only` or `Do not send POST or DELETE /users/*`."
    )]
    ScopedAction,
    #[error(
        "A key cannot be forbidden. Name the control that it activates: \
         `Do not click \"Send\"` also holds for Enter and shortcuts."
    )]
    KeyboardKey,
    #[error("Close the quote.")]
    UnclosedQuote,
}
