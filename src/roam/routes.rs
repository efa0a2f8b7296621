//! Detects links to a route already visited for another record, such as `/bob/shop/labels` after
//! `/*/*/labels`.

use super::normalization::get_url_pattern;

const WILDCARD: &str = "*";

/// A path's segments, with [`WILDCARD`] for each that is known to identify a record.
#[derive(Clone, PartialEq)]
pub struct Route(Vec<String>);

impl Route {
    /// Parses `url`. A segment among `account_names` becomes a wildcard, like any other record id.
    pub fn from_url(url: &str, account_names: &[&str]) -> Self {
        let segment =
            |text: &str| if account_names.contains(&text) { WILDCARD } else { text }.to_owned();
        Route(
            get_url_pattern(url).split('/').filter(|text| !text.is_empty()).map(segment).collect(),
        )
    }

    /// Returns whether visiting this route makes `other` redundant. A pre-existing record has more
    /// content than a generated one, so `other` must have at least as many wildcards.
    pub fn covers(&self, other: &Route) -> bool {
        let count_wildcards =
            |route: &Route| route.0.iter().filter(|segment| *segment == WILDCARD).count();
        let is_match =
            |(one, other): (&String, &String)| one == other || one == WILDCARD || other == WILDCARD;
        self.0.len() == other.0.len()
            && self.0.last() == other.0.last()
            && (1..=count_wildcards(other)).contains(&count_wildcards(self))
            && self.0.iter().zip(&other.0).all(is_match)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn route_covers_same_page_of_generated_record() {
        let route = |path: &str| Route::from_url(&format!("http://app.test{path}"), &["ann"]);
        let (old, new) = (route("/ann/shop/labels"), route("/ann/qa1b2c3dxy/labels"));
        assert!(old.covers(&new));
        assert!(!new.covers(&old));
        assert!(!old.covers(&route("/ann/shop/issues")));
        assert!(!route("/users/add").covers(&route("/groups/add")));
    }
}
