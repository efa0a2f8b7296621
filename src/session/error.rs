//! The error that ends a step.

use crate::{browser::StaleElementError, page::ElementId, trace::Denial};

/// The error that ends a step.
#[derive(Debug)]
pub enum StepError {
    /// The app or the step's text caused a failure, with this reason.
    Failed(String),
    /// This element covers the click target.
    Covered(ElementId),
    Blocked(Denial),
    /// The target became stale. The caller should resolve it again.
    Stale,
    Internal(anyhow::Error),
}

impl From<anyhow::Error> for StepError {
    fn from(error: anyhow::Error) -> Self {
        if error.is::<StaleElementError>() { StepError::Stale } else { StepError::Internal(error) }
    }
}

impl From<Denial> for StepError {
    fn from(denial: Denial) -> Self {
        StepError::Blocked(denial)
    }
}

pub type Result<T> = std::result::Result<T, StepError>;

/// Returns [`StepError::Failed`] with a formatted reason.
macro_rules! fail {
    ($($reason:tt)*) => { return Err($crate::session::StepError::Failed(format!($($reason)*))) };
}
pub(crate) use fail;
