//! Recognises a URL or a path in a step.

use crate::text::token_slice::TokenSlice;

/// Parses a single URL or path token. Adds the scheme to a bare host.
pub fn parse_url(words: TokenSlice) -> Option<String> {
    let [only] = &*words else { return None };
    let text = only.get_content();
    let text = text.strip_prefix('<').and_then(|inner| inner.strip_suffix('>')).unwrap_or(&text);
    let text = text.split_once("](").and_then(|(_, link)| link.strip_suffix(')')).unwrap_or(text);
    if text.contains("://")
        || ["/", "./", "#/", "about:"].iter().any(|start| text.starts_with(start))
    {
        return Some(text.to_owned());
    }
    let authority = text.split(['/', '?', '#']).next()?;
    let host = authority.split(':').next()?;
    let ends = |endings: &[&str]| endings.iter().any(|ending| host.ends_with(ending));
    if text.contains(['@', ' ']) {
        None
    } else if host == "localhost" || host.parse::<std::net::Ipv4Addr>().is_ok() {
        Some(format!("http://{text}"))
    } else if host.starts_with("www.")
        || (!only.is_quoted() && ends(&[".com", ".org", ".net", ".io", ".dev", ".test"]))
    {
        Some(format!("https://{text}"))
    } else {
        let is_variable = text.starts_with("${") && (text.contains("URL") || text.contains("}/"));
        (is_variable || (!only.is_quoted() && ends(&[".html", ".htm", ".php", ".aspx"])))
            .then(|| text.to_owned())
    }
}
