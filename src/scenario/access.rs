//! Parses the keys that may be secret: `secrets`, `data` and the app's credentials.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use url::Url;

use super::{
    AccessSettings, Secret,
    fields::MappingFields,
    keys,
    passwords::is_password_label,
    sensitive::{find_in_text, find_url_tokens, is_sensitive_entry},
    source::ParseError,
    values,
    variables::{Variables, join_segments},
    yaml::{MappingEntry, NodeContent, YamlNode, build_duplicate_key_error},
};

/// Returns the entries of a map, or of a list of `- Label: value` items.
fn collect_labelled_entries(node: Option<&YamlNode>) -> Result<Vec<&MappingEntry>, ParseError> {
    let mut all: Vec<&MappingEntry> = Vec::new();
    let mut seen = HashSet::new();
    for item in node.map(YamlNode::items).unwrap_or_default() {
        let NodeContent::Map(entries) = &item.content else {
            let help = "Write lines of `Label: value`, with a space after the colon.";
            return Err(ParseError::new(&item.span, "Labels and values were expected here", help));
        };
        if let Some(entry) = entries.iter().find(|entry| !seen.insert(entry.key.to_lowercase())) {
            return Err(build_duplicate_key_error(&entry.span));
        }
        all.extend(entries);
    }
    Ok(all)
}

impl Variables<'_> {
    fn parse_secret(
        &mut self,
        label: &str,
        description: &str,
        node: &YamlNode,
    ) -> Result<Secret, ParseError> {
        let parts = self.expand_node(node.check_not_truncated(self.source)?)?;
        if join_segments(&parts).is_empty() {
            let help = "Give it a value, or set its environment variable.";
            return Err(ParseError::new(&node.span, "This secret is empty", help));
        }
        Ok(self.register_segments(label, description, &parts))
    }

    pub fn declare_secrets(&mut self, fields: &MappingFields) -> Result<(), ParseError> {
        for MappingEntry { key, value, .. } in collect_labelled_entries(fields.get("secrets"))? {
            self.parse_secret(key, key, value)?;
        }
        Ok(())
    }

    /// Passwords move from `data` to the secrets. Card data and one-time codes are in both.
    pub fn parse_data(
        &mut self,
        fields: &MappingFields,
    ) -> Result<Vec<(String, String)>, ParseError> {
        let mut data = Vec::new();
        for MappingEntry { key, value, .. } in collect_labelled_entries(fields.get("data"))? {
            let parts = self.expand_node(value.check_not_truncated(self.source)?)?;
            let text = join_segments(&parts);
            let is_secret = is_password_label(key) || parts.iter().any(|part| self.is_secret(part));
            if is_secret && !text.is_empty() {
                self.register_segments(key, key, &parts);
            } else {
                if is_sensitive_entry(key, &text) {
                    self.register_unconfined(key, &parts);
                }
                self.register_sensitive(find_in_text(&text));
                data.push((key.clone(), text));
            }
        }
        Ok(data)
    }

    pub fn parse_access(&mut self, fields: &MappingFields) -> Result<AccessSettings, ParseError> {
        let directory = self.source.path().parent().unwrap_or("".as_ref());
        let proxy = self.parse_field(fields, "proxy", values::parse_proxy_url)?;
        if let Some(password) = proxy.as_ref().and_then(Url::password) {
            self.register_value("proxy password", &percent_decode(password));
        }
        Ok(AccessSettings {
            own_browser: false,
            storage_state: self
                .parse_field(fields, "storage_state", |path| Ok(directory.join(path)))?,
            basic_auth: fields
                .get("basic_auth")
                .map(|node| self.parse_basic_auth(node))
                .transpose()?,
            headers: (collect_labelled_entries(fields.get("headers"))?.into_iter())
                .map(|entry| self.parse_header(entry))
                .collect::<Result<_, _>>()?,
            proxy,
            ignore_https_errors: self.parse_field(
                fields,
                "ignore_https_errors",
                values::parse_flag,
            )? == Some(true),
        })
    }

    fn parse_basic_auth(&mut self, node: &YamlNode) -> Result<(String, Secret), ParseError> {
        const DESCRIPTION: &str = "basic auth password";
        let incomplete = || {
            let help =
                "Give `user` and `password` on the lines under it, or write `user:password`.";
            ParseError::new(&node.span, "`basic_auth` needs a user and a password", help)
        };
        if let NodeContent::Text(..) = node.content {
            let parts = self.expand_node(node)?;
            let text = join_segments(&parts);
            let (user, password) =
                text.split_once(':').filter(|pair| !pair.1.is_empty()).ok_or_else(incomplete)?;
            parts
                .iter()
                .filter(|part| part.value == password)
                .for_each(|part| self.register_variable(part));
            return Ok((user.to_owned(), self.register_value(DESCRIPTION, password)));
        }
        let fields = MappingFields::from_node(node, keys::LOGIN)?;
        let user = fields.get("user").or(fields.get("username"));
        let (user, password) = user.zip(fields.get("password")).ok_or_else(incomplete)?;
        Ok((self.expand_to_string(user)?, self.parse_secret("", DESCRIPTION, password)?))
    }

    fn parse_header(
        &mut self,
        MappingEntry { key, span, value }: &MappingEntry,
    ) -> Result<(String, Secret), ParseError> {
        let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
        if key.is_empty() || !key.chars().all(is_token) {
            let help = "Use letters, digits and hyphens, such as X-Api-Key.";
            return Err(ParseError::new(span, "This is not a header's name", help));
        }
        let secret = self.parse_secret("", key, value)?;
        if secret.value.contains(char::is_control) {
            let message = "This header's value has a line break or control character";
            return Err(ParseError::new(&value.span, message, "Remove it."));
        }
        Ok((key.clone(), secret))
    }

    /// Extracts `user:password@` from `url`, because the URL appears in logs and output files.
    pub fn extract_basic_auth(&mut self, url: &mut Url, access: &mut AccessSettings) {
        if let Some(password) = url.password() {
            let password = self.register_value("basic auth password", &percent_decode(password));
            access.basic_auth = Some((percent_decode(url.username()), password));
            url.set_password(None).and(url.set_username("")).expect("the URL has a host");
        }
    }

    /// Registers the tokens in `url` as secrets. `description` names their variables.
    pub fn register_url_tokens(&mut self, description: &str, url: &Url) {
        let text = &url[url::Position::BeforePath..];
        let tokens = find_url_tokens(text)
            .into_iter()
            .map(|span| (description.to_owned(), text[span].to_owned()));
        self.register_sensitive(tokens.collect());
    }
}

fn percent_decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
