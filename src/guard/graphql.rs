//! Distinguishes GraphQL queries from mutations by parsing them.
//!
//! Supports JSON bodies, batches, `application/graphql`, forms and query strings. A persisted
//! query that is sent as a hash, or a document that does not parse, cannot be classified. A query
//! whose resolver changes data is still classified as a query.

use graphql_parser::query::{Definition, OperationDefinition, parse_query};
use serde_json::Value;
use url::form_urlencoded;

/// The fields of a GraphQL request. With any other field, `query` is probably data to be saved.
const FIELDS: [&str; 6] = ["query", "variables", "operationName", "extensions", "id", "documentId"];

/// Ordered by increasing risk. A batch is classified as the maximum of its members.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum GraphqlOperationKind {
    Query,
    Unknown,
    Mutation,
}

pub(super) fn classify_body(body: &str, content_type: &str) -> GraphqlOperationKind {
    match serde_json::from_str(body) {
        Ok(Value::Array(batch)) => {
            batch.iter().map(classify_json).max().unwrap_or(GraphqlOperationKind::Unknown)
        }
        Ok(single) => classify_json(&single),
        Err(_) if content_type.starts_with("application/graphql") => classify_document(body, None),
        Err(_) => classify_form(body),
    }
}

pub(super) fn classify_form(form: &str) -> GraphqlOperationKind {
    if !form.contains("query=") {
        return GraphqlOperationKind::Unknown;
    }
    classify_json(&form_urlencoded::parse(form.as_bytes()).collect())
}

fn classify_json(request: &Value) -> GraphqlOperationKind {
    let (Some(fields), Some(document)) = (request.as_object(), request["query"].as_str()) else {
        return GraphqlOperationKind::Unknown;
    };
    let is_plain = fields.keys().all(|field| FIELDS.contains(&field.as_str()));
    let minimum =
        if is_plain { GraphqlOperationKind::Query } else { GraphqlOperationKind::Unknown };
    classify_document(document, request["operationName"].as_str()).max(minimum)
}

fn classify_document(document: &str, operation_name: Option<&str>) -> GraphqlOperationKind {
    let Ok(parsed) = parse_query::<&str>(document) else {
        let mutates = document.trim_start().starts_with("mutation") && document.contains('{');
        return if mutates {
            GraphqlOperationKind::Mutation
        } else {
            GraphqlOperationKind::Unknown
        };
    };
    let operations = parsed.definitions.iter().filter_map(|definition| match definition {
        Definition::Fragment(_) => None,
        Definition::Operation(operation) => Some(match operation {
            OperationDefinition::SelectionSet(_) => (None, GraphqlOperationKind::Query),
            OperationDefinition::Query(query) => (query.name, GraphqlOperationKind::Query),
            OperationDefinition::Subscription(subscription) => {
                (subscription.name, GraphqlOperationKind::Query)
            }
            OperationDefinition::Mutation(mutation) => {
                (mutation.name, GraphqlOperationKind::Mutation)
            }
        }),
    });
    let named =
        operations.clone().filter(|(name, _)| operation_name.is_some() && *name == operation_name);
    let named = named.map(|(_, operation)| operation).max();
    named
        .or(operations.map(|(_, operation)| operation).max())
        .unwrap_or(GraphqlOperationKind::Unknown)
}
