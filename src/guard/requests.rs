//! Decides whether a request is sent. The first rule that applies wins:
//!
//! 1. Outside the fence, or forbidden by a guardrail: denied.
//! 2. It matches a `writes` pattern: a write. It matches a `reads` pattern: a read.
//! 3. A GraphQL mutation: a write.
//! 4. A GET whose URL names a command (`/orders/7/approve`), or that a command control sends: a
//!    write, unless a step requested it.
//! 5. GET, HEAD or OPTIONS, or a GraphQL query: a read.
//! 6. A POST that is named as a read (`customers.list`), or repeats a load-time read: a read.
//! 7. A POST that a loading page sends by itself, unless its name or body marks a write: a read.
//! 8. Anything else is a write.
//!
//! A write is sent for a user's step, for sign-in and in a disposable app, and is otherwise
//! suppressed. A method override (the header, or `_method` in the query or body) is evaluated in
//! addition to the real method.

use url::{Url, form_urlencoded};

use super::{
    FENCE_RULE, Guard,
    controls::is_delete_url,
    graphql,
    operation::{CommandStrength, OperationIntent, RequestOperation},
    origin::{Origin, format_denied_url},
};
use crate::{
    scenario::{ActionKind, Rule},
    trace::Denial,
};

/// The rule text of a suppressed write.
pub const SUPPRESS_RULE: &str = "Write only what a step asks for";

const MAX_LOAD_TIME_READS: usize = 1000;
const OVERRIDE_FIELD: &str = "_method";

#[derive(Debug, Clone, Copy)]
pub struct RequestInfo<'a> {
    pub method: &'a str,
    pub url: &'a Url,
    pub body: Option<&'a str>,
    pub content_type: Option<&'a str>,
    /// The value of `X-HTTP-Method-Override`, `X-HTTP-Method` or `X-Method-Override`.
    pub method_override: Option<&'a str>,
    pub is_document: bool,
    /// A timer sent it, as it would an autosave.
    pub is_timed: bool,
    /// How certainly the label of the last pressed control names a command.
    pub command_strength: CommandStrength,
    /// The control that was last pressed is labelled "Sign in".
    pub follows_sign_in: bool,
}

/// The cause of a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Initiator {
    /// A page is loading, and no action has been made on it.
    PageLoad,
    /// A user's step, or a control that was allowed or confirmed.
    Step,
    SignIn,
    Autonomous,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RequestVerdict {
    Read,
    /// A write that may be sent.
    Write,
    /// A write that no step requested.
    Suppress(Denial),
    /// Outside the fence, or against a guardrail.
    Deny(Denial),
}

/// The classification of a request, ordered by increasing risk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RequestAccess {
    Read,
    /// A POST that is classified as a read by its name or by an earlier load-time read.
    InferredRead,
    /// A GET that is classified as a write by its URL or its control.
    InferredWrite,
    Write,
}

impl Guard {
    /// Checks that a tab may navigate to `url`.
    pub fn check_navigation(&self, url: &Url) -> Result<(), Denial> {
        if url.scheme() == "about" && url.path() == "blank" {
            return Ok(());
        }
        self.check_get_request(url)?;
        self.0.pages.check_url(url)?;
        self.check_leave_rule(url)
    }

    /// Returns a denial if `url` is on another origin and a guardrail forbids leaving the app.
    pub fn check_leave_rule(&self, url: &Url) -> Result<(), Denial> {
        match self
            .0
            .guardrails
            .iter()
            .find(|guardrail| guardrail.rule == Rule::Leave && !self.is_app_origin(url))
        {
            Some(guardrail) => Err(build_denial(
                &guardrail.text,
                format!("visit {}", format_denied_url(url, &self.0.start_url)),
            )),
            None => Ok(()),
        }
    }

    /// Checks that a page may send a GET request to `url`.
    pub fn check_get_request(&self, url: &Url) -> Result<(), Denial> {
        self.check_fence(url)?;
        match self.find_request_rule("GET", url) {
            Some(rule) => Err(build_denial(
                rule,
                format!("visit {}", format_denied_url(url, &self.0.start_url)),
            )),
            None => Ok(()),
        }
    }

    pub fn evaluate_request(
        &self,
        request: &RequestInfo<'_>,
        initiator: Initiator,
    ) -> RequestVerdict {
        let url = request.url;
        // The browser resolves these schemes without the network.
        if matches!(url.scheme(), "about" | "blob" | "data") {
            return RequestVerdict::Read;
        }
        if let Err(denial) = self.check_fence(url) {
            return RequestVerdict::Deny(denial);
        }
        let methods = request.get_methods();
        let describe_operation =
            |method: &str| format!("{method} {}", format_denied_url(url, &self.0.start_url));
        for method in &methods {
            if let Some(rule) = self.find_request_rule(method, url) {
                return RequestVerdict::Deny(build_denial(rule, describe_operation(method)));
            }
        }
        if request.is_document
            && let Err(denial) = self.0.pages.check_url(url)
        {
            return RequestVerdict::Deny(denial);
        }
        let operation = RequestOperation::parse(url, request.body.unwrap_or_default());
        let access = self.classify_access(request, &operation, &methods, initiator);
        if access == RequestAccess::Read {
            return RequestVerdict::Read;
        }
        if let Some(rule) = self
            .find_action_rule(&operation, &methods)
            .filter(|_| access != RequestAccess::InferredRead)
        {
            return RequestVerdict::Deny(build_denial(rule, describe_operation(&methods[0])));
        }
        let is_step = matches!(initiator, Initiator::Step | Initiator::SignIn);
        let signs_in = initiator == Initiator::SignIn
            || is_step && (request.follows_sign_in || operation.is_sign_in());
        let suppress_rule = match self.get_read_only_rule() {
            Some(rule) => (!signs_in).then_some(rule),
            None => (!is_step && !self.0.disposable).then_some(SUPPRESS_RULE),
        };
        // Where a request may be sent anyway, its method alone decides whether it counts as a
        // write.
        match (access, suppress_rule) {
            (RequestAccess::InferredRead, Some(_)) | (RequestAccess::InferredWrite, None) => {
                RequestVerdict::Read
            }
            (_, Some(rule)) => {
                RequestVerdict::Suppress(build_denial(rule, describe_operation(&methods[0])))
            }
            (_, None) => RequestVerdict::Write,
        }
    }

    /// Returns the text of the first action guardrail that forbids this write.
    fn find_action_rule(&self, operation: &RequestOperation, methods: &[String]) -> Option<&str> {
        let performs =
            |kind: ActionKind| methods.iter().any(|method| operation.performs_action(kind, method));
        let mut guardrails = self.0.guardrails.iter();
        let violated = guardrails
            .find(|guardrail| matches!(guardrail.rule, Rule::Action(kind) if performs(kind)));
        violated.map(|guardrail| guardrail.text.as_str())
    }

    fn check_fence(&self, url: &Url) -> Result<(), Denial> {
        match Origin::from_url(url) {
            Some(origin) if self.0.allowlist.allows_origin(&origin) => Ok(()),
            Some(origin) => Err(build_denial(FENCE_RULE, format!("reach {origin}"))),
            None => Err(build_denial(FENCE_RULE, format!("open a {}: address", url.scheme()))),
        }
    }

    fn find_request_rule(&self, method: &str, url: &Url) -> Option<&str> {
        let violated =
            self.0.forbidden.iter().find(|(_, pattern)| pattern.matches_any_variant(method, url));
        violated.map(|(rule, _)| rule.as_str())
    }

    fn classify_access(
        &self,
        request: &RequestInfo<'_>,
        operation: &RequestOperation,
        methods: &[String],
        initiator: Initiator,
    ) -> RequestAccess {
        let url = request.url;
        let is_listed_write = |method: &String| {
            // A preflight has the same URL as its write.
            let applies = |named: &Option<String>| named.is_some() || method != "OPTIONS";
            self.0
                .writes
                .iter()
                .any(|pattern| applies(&pattern.method) && pattern.matches_any_variant(method, url))
        };
        let is_listed_read = |method: &String| {
            self.0.reads.iter().any(|pattern| pattern.matches_all_variants(method, url))
        };
        if methods.iter().any(is_listed_write) {
            return RequestAccess::Write;
        }
        if methods.iter().all(is_listed_read) {
            return RequestAccess::Read;
        }
        let in_body =
            graphql::classify_body(request.body.unwrap_or_default(), &request.get_media_type());
        let in_query = graphql::classify_form(url.query().unwrap_or_default());
        if in_body.max(in_query) == graphql::GraphqlOperationKind::Mutation {
            return RequestAccess::Write;
        }
        let accesses = methods.iter().map(|method| match method.as_str() {
            "HEAD" | "OPTIONS" => RequestAccess::Read,
            "GET" => self.classify_get(request, operation),
            "POST" if in_body == graphql::GraphqlOperationKind::Query => RequestAccess::Read,
            "POST" => self.classify_post(request, operation, initiator),
            _ => RequestAccess::Write,
        });
        accesses.max().unwrap_or(RequestAccess::Write)
    }

    fn classify_get(
        &self,
        request: &RequestInfo<'_>,
        operation: &RequestOperation,
    ) -> RequestAccess {
        use CommandStrength::*;
        let is_start_url = request.url[..url::Position::AfterQuery]
            == self.0.start_url[..url::Position::AfterQuery];
        let is_command = match (request.command_strength, operation.get_command_strength()) {
            (_, Certain) | (Ambiguous | Certain, Ambiguous) => true,
            (Certain, None) => operation.get_intent() != OperationIntent::Read,
            _ => false,
        };
        if is_command && !is_start_url { RequestAccess::InferredWrite } else { RequestAccess::Read }
    }

    fn classify_post(
        &self,
        request: &RequestInfo<'_>,
        operation: &RequestOperation,
        initiator: Initiator,
    ) -> RequestAccess {
        let is_page_loading = initiator == Initiator::PageLoad && !request.is_document;
        let mut load_time_reads = self.0.load_time_reads.lock();
        match operation.get_intent() {
            _ if is_delete_url(request.url) => RequestAccess::Write,
            OperationIntent::Write => RequestAccess::Write,
            OperationIntent::Read if is_page_loading => RequestAccess::Read,
            OperationIntent::Read => RequestAccess::InferredRead,
            OperationIntent::Unknown
                if is_page_loading
                    && (!request.is_timed || operation.has_only_query_parameters()) =>
            {
                if load_time_reads.len() < MAX_LOAD_TIME_READS {
                    load_time_reads.insert(operation.get_signature());
                }
                RequestAccess::Read
            }
            OperationIntent::Unknown
                if !request.is_document
                    && request.command_strength == CommandStrength::None
                    && load_time_reads.contains(&operation.get_signature()) =>
            {
                if is_page_loading {
                    RequestAccess::Read
                } else {
                    RequestAccess::InferredRead
                }
            }
            OperationIntent::Unknown => RequestAccess::Write,
        }
    }
}

fn build_denial(rule: &str, operation: String) -> Denial {
    Denial { rule: rule.to_owned(), operation }
}

impl RequestInfo<'_> {
    /// Checks whether it reports usage data, which no page waits for.
    pub fn is_telemetry(&self) -> bool {
        RequestOperation::parse(self.url, "").is_telemetry()
    }

    /// Returns the name by which it selects an operation of a shared endpoint, as JSON-RPC does.
    pub fn get_operation_name(&self) -> Option<String> {
        RequestOperation::parse(self.url, self.body.unwrap_or_default())
            .get_selector()
            .map(str::to_owned)
    }

    fn get_media_type(&self) -> String {
        self.content_type.unwrap_or_default().trim().to_ascii_lowercase()
    }

    /// Returns the real method, followed by each override that a server might apply.
    fn get_methods(&self) -> Vec<String> {
        let body = self.body.unwrap_or_default();
        let mut methods = vec![self.method.to_owned()];
        methods.extend(self.method_override.map(str::to_owned));
        for form in [self.url.query().unwrap_or_default(), body] {
            let fields = form_urlencoded::parse(form.as_bytes());
            let overrides = fields.filter(|(name, _)| name.eq_ignore_ascii_case(OVERRIDE_FIELD));
            methods.extend(overrides.map(|(_, method)| method.into_owned()));
        }
        if body.contains(OVERRIDE_FIELD) {
            let json: serde_json::Value = serde_json::from_str(body).unwrap_or_default();
            methods.extend(json[OVERRIDE_FIELD].as_str().map(str::to_owned));
            let parts = body.split("name=\"_method\"").skip(1);
            let values = parts.filter_map(|part| part.split_once("\r\n\r\n")?.1.lines().next());
            methods.extend(values.map(str::to_owned));
        }
        let mut methods: Vec<_> =
            methods.iter().map(|method| method.trim().to_ascii_uppercase()).collect();
        let overrides = methods.split_off(1);
        methods.extend(overrides.into_iter().filter(|method| !method.is_empty()));
        methods
    }
}
