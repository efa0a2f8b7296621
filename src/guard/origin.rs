//! A web origin: scheme, host and port.

use std::{fmt, net::IpAddr};

use url::Url;

use super::glob::matches_glob;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Origin {
    pub secure: bool,
    /// Includes the brackets of an IPv6 address.
    pub host: String,
    pub port: u16,
}

impl Origin {
    /// Returns the origin of `url`, or `None` for a non-web scheme such as `file:` or `data:`.
    pub fn from_url(url: &Url) -> Option<Origin> {
        let url::Origin::Tuple(scheme, host, port) = url.origin() else { return None };
        let secure = match scheme.as_str() {
            "http" | "ws" => false,
            "https" | "wss" => true,
            _ => return None,
        };
        Some(Origin { secure, host: host.to_string(), port })
    }

    pub fn matches_origin(&self, other: &Origin) -> bool {
        self.secure == other.secure
            && self.port == other.port
            && matches_glob(&self.host, &other.host)
    }

    pub fn get_unbracketed_host(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }

    pub fn is_loopback(&self) -> bool {
        match self.get_unbracketed_host().parse::<IpAddr>() {
            Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
            Err(_) => self.host == "localhost" || self.host.ends_with(".localhost"),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, default_port) = if self.secure { ("https", 443) } else { ("http", 80) };
        write!(out, "{scheme}://{}", self.host)?;
        if self.port == default_port { Ok(()) } else { write!(out, ":{}", self.port) }
    }
}

/// Formats `url` for a denial, without the query, which may contain typed input, and without the
/// origin if it is that of `start_url`.
pub(super) fn format_denied_url(url: &Url, start_url: &Url) -> String {
    match Origin::from_url(url) {
        Some(origin) if Some(&origin) != Origin::from_url(start_url).as_ref() => {
            format!("{origin}{}", url.path())
        }
        _ => url.path().to_owned(),
    }
}
