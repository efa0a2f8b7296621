//! Renders the guard rules that block requests in a spec that the recorded run did not send.

use super::{
    ProjectSettings,
    js::{self, JsExpression, build_object, build_string},
    scope::SpecScope,
};
use crate::scenario::RequestPattern;

/// Builds the fields of `Rules` in `support/guard.ts`. `forbidden` has the goal's own guardrails.
pub fn build_guard_rules(
    scope: &mut SpecScope,
    settings: &ProjectSettings,
    forbidden: &[RequestPattern],
) -> Vec<(&'static str, JsExpression)> {
    let strings = |texts: &[String]| {
        JsExpression::Array(texts.iter().map(|text| build_string(text)).collect())
    };
    let forbid = settings.forbidden.iter().chain(forbidden).map(|pattern| {
        let method = pattern.method.as_deref().map(|method| ("method", build_string(method)));
        // A rule that names the app's origin follows the app to another `baseURL`.
        let app_path =
            pattern.path.strip_prefix(&settings.base_url).filter(|path| path.starts_with('/'));
        let path = ("path", build_string(app_path.unwrap_or(&pattern.path)));
        build_object(
            method
                .into_iter()
                .chain([path])
                .chain(app_path.map(|_| ("appOnly", js::build_atom(true)))),
        )
    });
    let hold = scope.suppressed_writes.0.clone().into_iter().map(|(method, pattern)| {
        // The fragment names the operation of an endpoint that also serves reads.
        let (path, operation) = pattern.split_once('#').unwrap_or((&pattern, ""));
        let fields =
            [("method", build_string(&method)), ("url", scope.render_url_pattern(&path.into()))];
        build_object(
            fields
                .into_iter()
                .chain((!operation.is_empty()).then(|| ("operation", build_string(operation)))),
        )
    });
    let lists: [(_, Vec<JsExpression>); 2] =
        [("forbid", forbid.collect()), ("hold", hold.collect())];
    let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
    let mut rules: Vec<_> = lists.map(|(key, items)| (key, JsExpression::Array(items))).collect();
    if !settings.headers.is_empty() {
        let headers = settings.headers.iter();
        let headers =
            headers.map(|header| (js::format_key(&header.name), build_string(&header.variable)));
        rules.push(("headersFromEnv", build_object(headers)));
        if !settings.trusted_origins.is_empty() {
            rules.push(("trustedOrigins", strings(&settings.trusted_origins)));
        }
    }
    // The config's fence is a proxy, so a configured proxy replaces it.
    if let Some(origins) = settings.origins.as_ref().filter(|_| settings.proxy) {
        rules.push(("origins", strings(origins)));
    }
    rules
}
