//! Exit statuses, which are part of the interface.

use std::fmt::Display;

use crate::trace::{RoamResult, Status};

/// A process exit status. Ordered by severity, so the worst of several is their maximum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExitStatus {
    Passed = 0,
    Failed = 1,
    /// The command line or the scenario is invalid.
    Usage = 2,
    /// The browser, app or model could not be used.
    Unusable = 3,
}

impl From<Status> for ExitStatus {
    fn from(status: Status) -> Self {
        match status {
            Status::Passed => ExitStatus::Passed,
            Status::Failed | Status::Blocked => ExitStatus::Failed,
            Status::Error => ExitStatus::Unusable,
        }
    }
}

impl From<&RoamResult> for ExitStatus {
    fn from(roam_result: &RoamResult) -> Self {
        match roam_result.coverage.error {
            Some(_) => ExitStatus::Unusable,
            None if roam_result.has_bug() || roam_result.coverage.inconclusive.is_some() => {
                ExitStatus::Failed
            }
            None => ExitStatus::Passed,
        }
    }
}

/// An error that aborts a command, with its exit status.
#[derive(Debug)]
pub struct Failure {
    pub exit: ExitStatus,
    pub report: miette::Report,
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Failure { exit: ExitStatus::Usage, report: miette::miette!("{message:#}") }
    }

    pub fn unusable(message: impl Display) -> Self {
        Failure { exit: ExitStatus::Unusable, report: miette::miette!("{message:#}") }
    }
}
