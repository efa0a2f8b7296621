//! Explains why a navigation failed.

use url::Url;

use crate::session::error::StepError;

/// Converts Chromium's network `error` for `url` to a step error, with a suggestion if one applies.
pub fn explain_navigation_error(url: &Url, error: &str) -> StepError {
    let suggestion = match error {
        // The server responded with an error status and an empty body.
        "net::ERR_HTTP_RESPONSE_CODE_FAILURE" => {
            return StepError::Failed(format!("{url} answered with an error status"));
        }
        "net::ERR_ABORTED" => {
            return StepError::Failed(format!(
                "{url} loaded no document: the navigation was aborted"
            ));
        }
        "net::ERR_CONNECTION_REFUSED" => ". Is the app running? `serve:` can start it",
        "net::ERR_INVALID_AUTH_CREDENTIALS" => {
            ". It asks for a user name and password: set `basic_auth`"
        }
        error if error.contains("ERR_CERT") => {
            ". For a self-signed certificate, set `ignore_https_errors: true`"
        }
        _ => "",
    };
    StepError::Internal(anyhow::anyhow!("cannot open {url}: {error}{suggestion}"))
}
