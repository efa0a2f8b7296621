//! Reduces a URL to the pattern that all pages of its type share.

use url::Url;

/// A path segment of this length is an id if it has any digit.
const MIN_TOKEN_LENGTH: usize = 16;
/// A path segment of this length is an id if it has `MIN_CODE_DIGITS`.
const MIN_CODE_LENGTH: usize = 8;
const MIN_CODE_DIGITS: usize = 3;

/// Returns `url` with `*` for each id and without its query.
pub fn build_url_pattern(url: &Url, is_app_origin: bool) -> String {
    let is_id = |segment: &str| {
        let digits = segment.bytes().filter(u8::is_ascii_digit).count();
        let ends_in_id =
            segment.rsplit_once(['-', '_']).is_some_and(|(_, end)| end.parse::<u64>().is_ok());
        digits > 0
            && (digits == segment.len()
                || ends_in_id
                || segment.len() >= MIN_TOKEN_LENGTH
                || (segment.len() >= MIN_CODE_LENGTH && digits >= MIN_CODE_DIGITS))
    };
    let mask_ids = |path: &str| {
        path.split('/')
            .map(|segment| if is_id(segment) { "*" } else { segment })
            .collect::<Vec<_>>()
            .join("/")
    };
    let origin = if is_app_origin { String::new() } else { url.origin().ascii_serialization() };
    let route =
        url.fragment().filter(|fragment| fragment.contains('/') && !fragment.contains(['?', '=']));
    format!(
        "{origin}{}{}",
        mask_ids(url.path()),
        route.map_or(String::new(), |route| format!("#{}", mask_ids(route)))
    )
}
